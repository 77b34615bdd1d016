"""Every feature, for every method and encoder, through Python and the command line.

The generated shapes are ones on which nothing was tuned. A cold command starts with no compiled kernels,
builds or stored results; a warm one is its second run.
"""

import copy
import itertools
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import duration, race, timed
from hdsim import cosimulate, export_model, load_data, make_model, run_campaign
from hdsim.core.cache import cache_dir
from hdsim.core.jobs import Runner
from hdsim.cosim.simulators import find_simulator
from hdsim.data import Dataset
from hdsim.methods.base import HDClassifier
from hdsim.methods.registry import HDC_METHODS
from hdsim.model.encoders import ENCODERS
from hdsim.report.tables import TextTable, print_table

COSIM_CYCLES = 200_000


def generated(path: Path, windows: int, channels: int, samples: int, classes: int) -> Path:
    """Noise whose level and loudness depend on the class."""
    rng, y = np.random.default_rng(0), np.arange(windows) % classes
    level, loudness = rng.uniform(0.5, 2, (2, classes, channels, 1)).astype(np.float32)[:, y]
    X = level + loudness * rng.standard_normal((windows, channels, samples), np.float32)
    np.savez(path, X=X, y=y, domains=np.arange(windows) // classes % 3)
    return path


def once(job: partial) -> str:
    return duration(race({"": job}, turns=2)[""])


def adapt_afresh(model: HDClassifier, X: np.ndarray) -> None:
    copy.copy(model).adapt(X)


def engines(name: str, data: Dataset, pairs: list[tuple[str, str]]) -> TextTable:
    rows = []
    for method, encoder in pairs:
        model = make_model(method, encoder=encoder)
        jobs = [
            partial(model.fit, data.X, data.y, data.domains),
            partial(model.transform, data.X),
            partial(model.predict, data.X),
            partial(model.predict, data.X[:1]),
            partial(adapt_afresh, model, data.X[:: len(data) // 500][:500]),
        ]
        rows.append([method, encoder, *map(once, jobs)])
    shape = " x ".join(f"{size:,}" for size in data.X.shape)
    return TextTable(
        ["method", "encoder", "fit", "encode", "predict", "one window", "adapt 500"], rows, f"{name}: {shape}"
    )


def hardware(data: Dataset, folder: Path) -> TextTable:
    rows = []
    for method, encoder in itertools.product(HDC_METHODS, ENCODERS):
        model = make_model(method, encoder=encoder, dim=512).fit(data.X, data.y, data.domains)
        windows = max(1, COSIM_CYCLES // cosimulate(model, data, windows=1).cycles_per_window)
        jobs = [
            partial(run_campaign, model, data, holdout=5, runner=Runner(resume=False)),
            partial(cosimulate, model, data, windows=windows),
            *(partial(export_model, model, folder / form, form) for form in ("verilog", "hls")),
        ]
        rows.append([method, encoder, *map(once, jobs)])
    columns = [
        "method",
        "encoder",
        "campaign",
        f"cosim, {COSIM_CYCLES:,} cycles",
        "export Verilog",
        "export HLS",
    ]
    return TextTable(columns, rows, "watch, D=512")


def commands(folder: Path, large: Path) -> TextTable:
    find_simulator("verilator")
    lines = [
        "--help",
        "info watch",
        *(f"train watch -o {method}.hdsim --method {method}" for method in HDC_METHODS),
        f"train {large.name} -o large.hdsim",
        "evaluate watch",
        "predict accord.hdsim watch",
        f"predict large.hdsim {large.name}",
        "faults watch --model accord.hdsim --holdout 5 --no-resume",
        "cosim accord.hdsim watch --windows 50",
        "export accord.hdsim -o verilog --format verilog",
        "export accord.hdsim -o hls --format hls",
    ]
    rows = []
    for line in lines:
        with tempfile.TemporaryDirectory() as empty:
            Path(empty, "simulators").symlink_to(cache_dir("simulators"))
            settings = os.environ | {"NUMBA_CACHE_DIR": empty, "HDSIM_CACHE": empty}
            command = [sys.executable, "-m", "hdsim", *line.split()]
            run = partial(subprocess.run, command, cwd=folder, env=settings, check=True, capture_output=True)
            cold = timed(run)
            kernels = set(Path(empty).rglob("*.nbc"))
            rows.append([line, duration(cold), once(run), len(set(Path(empty).rglob("*.nbc")) - kernels)])
    return TextTable(["hdsim", "cold", "warm", "kernels compiled when warm"], rows, "Command line")


def main() -> None:
    every = list(itertools.product(HDC_METHODS, ENCODERS))
    with tempfile.TemporaryDirectory() as scratch:
        folder, watch = Path(scratch), load_data("watch")
        large = generated(folder / "large.npz", 36_000, 6, 128, 7)
        sources = {
            "watch": "watch",
            "ten times as many": large,
            "many short channels": generated(folder / "wide.npz", 2000, 100, 20, 40),
            "one long channel": generated(folder / "long.npz", 2000, 1, 1500, 3),
        }
        for name, source in sources.items():
            print(f"load {name}: {once(partial(load_data, source))}")
            print_table(engines(name, load_data(source), every))
        print_table(hardware(watch, folder))
        print_table(commands(folder, large))


if __name__ == "__main__":
    main()
