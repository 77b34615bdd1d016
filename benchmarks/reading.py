"""Time `load_data` on each format, at a usual size and ten times that, against other libraries.

Every peer does the whole job: it reads the file, ends a run at each change of label or subject and at each
gap in time, and cuts the same float32 windows. Only `load_data` also finds the layout and checks the cells.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from aeon.datasets import load_from_ts_file
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.common import duration, race
from hdsim import load_data

ROWS, CASES = 500_000, 2_000
CHANNELS = [f"c{number}" for number in range(9)]
Peers = dict[str, Callable[[], np.ndarray]]


def windows(read: Callable[[], Any]) -> np.ndarray:
    frame = read()
    ends = np.diff(frame["timestamp"].to_numpy()) > np.timedelta64(30, "ms")
    for name in ("subject", "label"):
        ends |= (frame[name] != frame[name].shift()).to_numpy()[1:].astype(bool)
    values = np.array([frame[name].to_numpy() for name in CHANNELS], np.float32).T
    runs = np.split(values, np.flatnonzero(ends) + 1)
    return np.concatenate([sliding_window_view(run, 128, axis=0)[::64] for run in runs])


def logs(folder: Path, count: int) -> Iterator[tuple[str, Path, Peers]]:
    rows, values = np.arange(count), np.random.default_rng(0).normal(size=(count, 9)).round(4)
    log = pl.DataFrame(values, CHANNELS).with_columns(
        timestamp=np.datetime64("2024-01-01", "ms") + 20 * rows,
        subject=rows // 50_000,
        label=np.array(["walk", "sit", "run"])[rows // 5_000 % 3],
    )
    path = folder / "log.csv"
    for name, sep, mark in (("CSV", ",", "."), ("CSV, decimal commas", ";", ",")):
        log.write_csv(path, separator=sep, decimal_comma=mark == ",")
        pandas = partial(pd.read_csv, path, sep=sep, decimal=mark)
        dates = {"timestamp": pl.Datetime}
        readers = {
            "pandas": partial(pandas, parse_dates=["timestamp"]),
            "pandas with Arrow": partial(pandas, engine="pyarrow"),
            "Polars": partial(
                pl.read_csv, path, separator=sep, decimal_comma=mark == ",", schema_overrides=dates
            ),
        }
        yield name, path, {peer: partial(windows, read) for peer, read in readers.items()}
    log.write_parquet(path := folder / "log.parquet")
    readers = {"pandas": partial(pd.read_parquet, path), "Polars": partial(pl.read_parquet, path)}
    yield "Parquet", path, {peer: partial(windows, read) for peer, read in readers.items()}


def cut_windows(folder: Path, count: int) -> Iterator[tuple[str, Path, Peers]]:
    X = np.random.default_rng(0).normal(size=(count, 6, 128)).round(4)
    np.savez(packed := folder / "cut.npz", X=X.astype(np.float32), y=np.arange(count) % 2)
    yield ".npz", packed, {"NumPy": lambda: dict(np.load(packed))["X"]}
    cases = (":".join(",".join(map(str, channel)) for channel in case.tolist()) + ":a\n" for case in X)
    (text := folder / "cut.ts").write_text("@univariate false\n@classLabel true a\n@data\n" + "".join(cases))
    yield ".ts", text, {"aeon": lambda: load_from_ts_file(str(text))[0].astype(np.float32)}


def main(scales: tuple[int, ...] = (1, 10)) -> None:
    for scale in scales:
        with tempfile.TemporaryDirectory() as folder:
            for files, count in ((logs, ROWS * scale), (cut_windows, CASES * scale)):
                for name, path, peers in files(Path(folder), count):
                    ours = load_data(path).X
                    assert all(np.array_equal(ours, peer()) for peer in peers.values())
                    times = race({"load_data": partial(load_data, path), **peers}, 7 if scale == 1 else 2)
                    ratio = min(times[peer] for peer in peers) / times["load_data"]
                    shown = ", ".join(f"{who} {duration(seconds)}" for who, seconds in times.items())
                    print(f"{name}, {count:,}: {shown}; {ratio:.1f}x the fastest peer", flush=True)


if __name__ == "__main__":
    main(tuple(map(int, sys.argv[1:])) or (1, 10))
