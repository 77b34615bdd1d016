"""The decision stage: how far to trust each window, and one path of classes through consecutive ones."""

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.model.decision import BINS, LAG


@kernel()
def evidence(levels: np.ndarray, best: np.ndarray, usual: np.ndarray, cap: int) -> np.ndarray:
    """How far each window's `best` class lies above its usual level and, up to `cap`, above the others."""
    result = np.empty(len(levels), np.int64)
    for window in range(len(levels)):
        own, margin = levels[window, best[window]], cap
        for m in range(levels.shape[1]):
            if m != best[window]:
                margin = min(margin, own - levels[window, m])
        result[window] = own - usual[best[window]] + margin
    return result


def bins(strengths: np.ndarray, origin: int, shift: int) -> np.ndarray:
    """The row of the confidence table for each window's evidence."""
    return np.minimum(np.maximum(strengths - origin, 0) >> shift, BINS - 1)


@kernel()
def _decode(
    levels: np.ndarray,
    best: np.ndarray,
    declined: np.ndarray,
    restarts: np.ndarray,
    bias: np.ndarray,
    price: int,
    totals: np.ndarray,
    paths: np.ndarray,
) -> np.ndarray:
    classes = len(totals)
    answers, leading = np.empty((len(levels), LAG + 1), np.int64), np.empty(LAG + 1, np.int64)
    for window in range(len(levels)):
        if restarts[window]:
            totals[:], paths[:] = 0, classes
        leader = totals.argmax()
        top = totals[leader]
        for age in range(LAG + 1):
            leading[age] = paths[leader, age]
        for m in range(classes):
            stays = top - totals[m] < price
            for age in range(LAG):
                paths[m, age] = paths[m, age + 1] if stays else leading[age + 1]
            paths[m, LAG] = classes if declined[window] else m
            gain = levels[window, m] + bias[m] + (m == best[window])
            totals[m] = gain - min(top - totals[m], price)
        leader = totals.argmax()
        for age in range(LAG + 1):
            answers[window, age] = paths[leader, age]
    return answers


class Decoder:
    """Viterbi's algorithm, with one `price` for any change of class. Each call goes on from the last."""

    def __init__(self, bias: np.ndarray, price: int) -> None:
        self.bias, self.price = bias.astype(np.int64), price
        self._totals = np.zeros(len(bias), np.int64)
        self._paths = np.full((len(bias), LAG + 1), len(bias))

    def answers(
        self, levels: np.ndarray, best: np.ndarray, declined: np.ndarray, restarts: np.ndarray
    ) -> np.ndarray:
        """After each window, the leading path's classes for it and the `LAG` before it, oldest first."""
        return _decode(levels, best, declined, restarts, self.bias, self.price, self._totals, self._paths)


def settled(answers: np.ndarray, restarts: np.ndarray) -> np.ndarray:
    """Each window's final answer: the one given `LAG` windows later, or else at the end of its stretch."""
    places = np.arange(len(answers))
    ends = np.flatnonzero(np.r_[restarts[1:], True])
    ahead = np.minimum(ends.repeat(np.diff(ends, prepend=-1)) - places, LAG)
    return answers[places + ahead, LAG - ahead]
