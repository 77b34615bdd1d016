"""What a second thread buys, what ten times the windows cost, and how much memory prediction takes."""

import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numba
import numpy as np

from benchmarks.common import data_sets, duration, race
from hdsim import Dataset, load_data, make_model, run_campaign, train
from hdsim.core.jobs import Runner
from hdsim.methods.registry import HDC_METHODS
from hdsim.report.tables import TextTable, print_table


def on_threads(count: int, job: Callable[[], object]) -> None:
    before = numba.get_num_threads()
    numba.set_num_threads(count)
    job()
    numba.set_num_threads(before)


def ratio(slow: Callable[[], object], fast: Callable[[], object], turns: int = 5) -> str:
    """The two jobs' ratio, and the time of the second."""
    times = race({"slow": slow, "fast": fast}, turns)
    return f"{times['slow'] / times['fast']:.2f}x ({duration(times['fast'])})"


def peak_megabytes(job: Callable[[], object]) -> str:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.0f} MB"


def second_thread(name: str, data: Dataset) -> TextTable:
    rows = []
    for method in HDC_METHODS:
        encode = partial(train(make_model(method), data).transform, data.X)
        campaign = partial(run_campaign, make_model(method), data, runner=Runner(resume=False))
        campaign(trials=1, holdout=1)
        jobs = [(partial(on_threads, 1, job), partial(on_threads, 2, job)) for job in (encode, campaign)]
        rows.append([method, ratio(*jobs[0]), ratio(*jobs[1], turns=1)])
    note = "A campaign has the default settings, and includes training on every fold."
    return TextTable(["method", "encode", "campaign"], rows, f"Two threads against one, on {name}", note)


def ten_times(data: Dataset) -> TextTable:
    tenfold, rows = data.subset(np.tile(np.arange(len(data)), 10)), []
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder) / "X.npy", tenfold.X)
        mapped = np.load(Path(folder) / "X.npy", mmap_mode="r")
        for method in HDC_METHODS:
            fit = partial(train, make_model(method))
            predict = fit(data).predict
            rows.append(
                [
                    method,
                    ratio(partial(fit, tenfold), partial(fit, data), 3),
                    ratio(partial(predict, tenfold.X), partial(predict, data.X)),
                    peak_megabytes(partial(predict, mapped)),
                ]
            )
    note = f"The memory is the peak on a mapped file of {tenfold.X.nbytes / 1e6:.0f} MB."
    return TextTable(
        ["method", "fit", "predict", "memory to predict"], rows, "Ten times watch against watch", note
    )


def main() -> None:
    for name, data in data_sets().items():
        if name != "USC-HAD":  # Its campaigns are too long to run twice.
            print_table(second_thread(name, data))
    print_table(ten_times(load_data("watch")))


if __name__ == "__main__":
    main()
