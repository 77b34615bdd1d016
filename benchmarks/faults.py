"""Class-memory fault trials against a careful NumPy and BLAS loop, and the cost of encoder faults.

Both sides start from cached hypervectors, draw their own flips, and count correct windows, on one thread.
The data are DSADS if HDSIM_DATA is set, and otherwise `watch`.
"""

from collections.abc import Callable
from functools import partial

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import data_sets, race
from hdsim import BaselineHD
from hdsim.data import splits
from hdsim.faults.deployment import train_widths
from hdsim.faults.models import Fault
from hdsim.faults.trials import Bench, Build, Strike, run_trials
from hdsim.report.tables import TextTable, print_table

TRIALS = 10


def numpy_trials(
    H: np.ndarray, codes: np.ndarray, truth: np.ndarray, bits: int, rate: float, stacked: int
) -> list[int]:
    """Draws only the flipped positions, and multiplies `stacked` trials at once, which suits BLAS."""
    rng, correct, size = np.random.default_rng(0), [], codes.size * bits
    for _ in range(TRIALS // stacked):
        struck = np.tile(codes.ravel(), (stacked, 1))
        for memory in struck:
            hits = rng.choice(size, rng.binomial(size, rate), replace=False, shuffle=False)
            np.add.at(mask := np.zeros_like(memory), hits // bits, (1 << hits % bits).astype(np.uint8))
            memory ^= mask
        signed = (struck << 8 - bits).view(np.int8) >> 8 - bits
        values = 2 * signed.reshape(-1, H.shape[1]).astype(np.float32) + 1
        best = (H @ values.T).reshape(len(H), stacked, -1).argmax(axis=2)
        correct += np.count_nonzero(best == truth[:, None], axis=0).tolist()
    return correct


def milliseconds(*runs: Callable[[], object]) -> list[float]:
    """What each run takes for a trial."""
    return [1e3 * seconds / TRIALS for seconds in race(dict(enumerate(runs)), turns=7).values()]


def main() -> None:
    data = next(iter(data_sets().values()))
    fold, flip = splits.folds(data)[0], Fault("flip")
    archives = {dim: train_widths(BaselineHD(dim=dim), data, fold, (1, 8), False) for dim in (512, 4096)}
    bench, truth = Bench(data, fold, archives, False), np.unique(data.y, return_inverse=True)[1][fold.test]
    numba.set_num_threads(1)
    threadpool_limits(1)

    def ours(design: Build, memory: str, rate: float) -> Callable[[], object]:
        return partial(run_trials, bench, (design,), Strike(memory, flip, rate), 0, tuple(range(TRIALS)))

    rows = []
    for design in (Build(bits, dim, "none") for dim in archives for bits in (1, 8)):
        subject = bench.subject(design)
        H = subject.hypervectors.astype(np.float32)
        codes = np.ascontiguousarray(subject.model.tables["class"]["code"].T).astype(np.uint8)
        peer = partial(numpy_trials, H, codes, truth, design.bits)
        assert abs(peer(0, 1)[0] - bench.correct(subject.answers({}))) <= 1, "the two loops disagree"
        for rate in (0.001, 0.15):
            own, *peers = milliseconds(
                ours(design, "class", rate), partial(peer, rate, 1), partial(peer, rate, TRIALS)
            )
            times = [f"{each:.2f}" for each in (own, *peers)]
            rows.append([design.dim, design.bits, rate, *times, f"{min(peers) / own:.1f}x"])
    columns = ["dim", "bits", "rate", "hdsim", "NumPy", "NumPy, stacked", "against the faster"]
    print_table(TextTable(columns, rows, f"Class memory: ms a trial on {len(truth)} windows of {data.name}"))

    design, rates = Build(8, 4096, "none"), (1e-4, 1e-3, 1e-2, 0.15)
    times = milliseconds(*(ours(design, "encoder", rate) for rate in rates))
    row_bits = bench.struck(design, "encoder")["encoder"].row_bits
    rows = [
        [rate, f"{1 - (1 - rate) ** row_bits:.1%}", f"{ms:.1f}"]
        for rate, ms in zip(rates, times, strict=True)
    ]
    print_table(TextTable(["rate", "dimensions touched", "ms a trial"], rows, "Encoder memory, D=4096"))


if __name__ == "__main__":
    main()
