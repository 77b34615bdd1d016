"""The data sets and the stopwatch that the benchmarks share."""

import math
import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from hdsim import Dataset, load_data

TURN_SECONDS = 0.1


def data_sets() -> dict[str, Dataset]:
    """`watch`, and DSADS and USC-HAD if HDSIM_DATA names the folder that holds them."""
    sources = {"watch": "watch"}
    if folder := os.environ.get("HDSIM_DATA"):
        sources = {"DSADS": f"dsads:{folder}/dsads", "USC-HAD": f"uschad:{folder}/USC-HAD.zip"} | sources
    return {name: load_data(source) for name, source in sources.items()}


def all_data_sets() -> dict[str, Dataset]:
    """`data_sets`, and every .npz of windows in the folder `windows` of HDSIM_DATA."""
    files = sorted(Path(os.environ.get("HDSIM_DATA", ""), "windows").glob("*.npz"))
    return data_sets() | {path.stem: load_data(path) for path in files}


def timed(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def race[Key](jobs: Mapping[Key, Callable[[], object]], turns: int = 5) -> dict[Key, float]:
    """Each job's shortest time in seconds. Jobs take turns, so that they meet the same disturbances.

    A short job repeats within its turn, which outlasts the spinning threads of the job before.
    """
    best = dict.fromkeys(jobs, math.inf)
    for _ in range(turns):
        for name, job in jobs.items():
            end = time.perf_counter() + TURN_SECONDS
            while time.perf_counter() < end:
                best[name] = min(best[name], timed(job))
    return best


def duration(seconds: float) -> str:
    """Three figures in a unit that suits."""
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "us")
    return f"{seconds * scale:.3g} {unit}"
