"""The dot products of hypervectors with stored codes, from which a head makes its scores."""

from collections.abc import Callable

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.fixed import saturate
from hdsim.golden.products import multiplier
from hdsim.model.arithmetic import Saturations
from hdsim.model.decision import LEVEL_BITS
from hdsim.model.design import Design
from hdsim.model.memory import Table

Products = Callable[[np.ndarray], np.ndarray]


def code_values(table: Table) -> np.ndarray:
    """2q + 1 for each stored code q, and 0 where its word is bad."""
    values = 2 * table["code"] + 1
    return np.where(table.erased["code"], 0, values) if table.erased else values


@kernel()
def _saturating_products(H: np.ndarray, values: np.ndarray, bits: int) -> tuple[np.ndarray, int]:
    """H @ values with every partial sum clamped to `bits`, and how many of the sums that happened to."""
    sums, clamped = np.zeros((len(H), values.shape[1]), np.int64), 0
    for window in range(len(H)):
        row, lost = sums[window], np.zeros(values.shape[1], np.int64)
        for j in range(len(values)):
            element = np.int64(H[window, j])
            for m in range(len(row)):
                exact = row[m] + element * values[j, m]
                row[m] = kept = saturate(exact, bits)
                lost[m] |= kept ^ exact
        clamped += int(np.count_nonzero(lost))
    return sums, clamped


def bind(design: Design, tables: dict[str, Table], saturations: Saturations) -> Products:
    """A function from hypervectors to their products with the head's `multiplied` memories."""
    *others, classes = (code_values(tables[name]) for name in design.head.multiplied)
    if not design.scoring.saturates:
        return multiplier(np.hstack([*others, classes]))
    by_others = list(map(multiplier, others))

    def products(H: np.ndarray) -> np.ndarray:
        sums, clamped = _saturating_products(H, classes, design.scoring.sum_bits)
        saturations.add("score", clamped)
        return np.hstack([*(multiply(H) for multiply in by_others), sums])

    return products


def narrowed(design: Design, scores: np.ndarray) -> np.ndarray:
    """A head's scores without the low bits that `score_bits` has no room for."""
    return scores >> design.scoring.shift if design.scoring.shift else scores


@kernel()
def _levels(scores: np.ndarray, H: np.ndarray, shift: int) -> np.ndarray:
    levels, limit = np.empty(scores.shape, np.int32), (1 << (LEVEL_BITS - 1)) - 1
    for window in range(len(H)):
        size = np.int32(0)
        for j in range(H.shape[1]):
            size = np.int32(size + abs(np.int32(H[window, j])))
        divisor = max(1, int(size)) << max(0, -shift)
        for m in range(scores.shape[1]):
            magnitude = min((abs(scores[window, m]) << max(0, shift)) // divisor, limit)
            levels[window, m] = -magnitude if scores[window, m] < 0 else magnitude
    return levels


def levels(design: Design, tables: dict[str, Table], scores: np.ndarray, H: np.ndarray) -> np.ndarray:
    """The scores over the sizes of their hypervectors, in a unit that is the same at every width."""
    return _levels(np.ascontiguousarray(scores), H, design.level_shift)


class HeldHypervectors:
    """The same products the other way round, for when it is the class memory that keeps changing."""

    def __init__(self, H: np.ndarray) -> None:
        self._multiply = multiplier(H.T)

    @staticmethod
    def suit(design: Design) -> bool:
        """Whether the codes are narrow enough to be the rows of a `multiplier`, and are summed exactly."""
        return design.class_bits <= 8 and not design.scoring.saturates

    def products(self, table: Table) -> np.ndarray:
        return self._multiply(code_values(table).T.astype(np.int16, order="C")).T
