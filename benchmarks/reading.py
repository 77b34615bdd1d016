"""Time `load_data` on a large CSV log against pandas, and a cached load of DSADS if HDSIM_DATA is set."""

import os
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from hdsim import load_data

ROWS = 500_000


def seconds(job: Callable[[], object]) -> float:
    return min(timeit.repeat(job, number=1, repeat=5))


def main() -> None:
    rows = np.arange(ROWS)
    log = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 9)).round(4)).add_prefix("c")
    log["timestamp"] = pd.date_range("2024-01-01", periods=ROWS, freq="20ms")
    log["subject"], log["label"] = rows // 50_000, np.array(["walk", "sit", "run"])[rows // 5_000 % 3]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        for sep, decimal in (",.", ";,"):
            log.to_csv(path, index=False, sep=sep, decimal=decimal)
            ours = seconds(partial(load_data, path))
            theirs = seconds(partial(pd.read_csv, path, sep=sep, decimal=decimal, parse_dates=["timestamp"]))
            print(f"1{decimal}5: load_data {ours:.2f} s, read_csv {theirs:.2f} s, {theirs / ours:.1f}x")
    if real := os.environ.get("HDSIM_DATA"):
        print(f"DSADS, cached: {seconds(partial(load_data, f'dsads:{real}/dsads')):.2f} s")


if __name__ == "__main__":
    main()
