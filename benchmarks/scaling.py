"""What a second thread buys, what ten times the windows cost, and how much memory prediction takes."""

import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numba
import numpy as np

from benchmarks.common import race
from hdsim import load_data, make_model, run_campaign, train
from hdsim.core.config import METHODS
from hdsim.core.jobs import Runner
from hdsim.report.tables import Table, print_table


def on_threads(count: int, job: Callable[[], object]) -> None:
    before = numba.get_num_threads()
    numba.set_num_threads(count)
    job()
    numba.set_num_threads(before)


def ratio(slow: Callable[[], object], fast: Callable[[], object], turns: int = 5) -> str:
    times = race({"slow": slow, "fast": fast}, turns)
    return f"{times['slow'] / times['fast']:.2f}x"


def peak_megabytes(job: Callable[[], object]) -> str:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.0f} MB"


def main() -> None:
    data, rows = load_data("watch"), []
    tenfold = data.subset(np.tile(np.arange(len(data)), 10))
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder) / "X.npy", tenfold.X)
        mapped = np.load(Path(folder) / "X.npy", mmap_mode="r")
        for method in METHODS:
            untrained = make_model(method)
            model = train(untrained, data)
            encode = partial(model.transform, tenfold.X)
            campaign = partial(run_campaign, model, data, rates=(0.001, 0.01), runner=Runner(resume=False))
            rows.append(
                [
                    method,
                    *(
                        ratio(partial(on_threads, 1, job), partial(on_threads, 2, job), 3)
                        for job in (encode, campaign)
                    ),
                    ratio(partial(train, untrained, tenfold), partial(train, untrained, data), 2),
                    ratio(partial(model.predict, tenfold.X), partial(model.predict, data.X)),
                    peak_megabytes(partial(model.predict, mapped)),
                ]
            )
    columns = ["method", "2 threads: encode", "campaign", "10x windows: fit", "predict", "memory to predict"]
    note = f"On watch; the memory is the peak on a mapped file of {tenfold.X.nbytes / 1e6:.0f} MB."
    print_table(Table(columns, rows, "Scaling", note))


if __name__ == "__main__":
    main()
