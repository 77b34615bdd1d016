"""Scores against the class memory, and SMORE's weighing of its domain models."""

from collections.abc import Callable

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.fixed import divide, isqrt, saturate
from hdsim.golden.products import multiplier
from hdsim.model.arithmetic import Inference, Saturations
from hdsim.model.config import COSINE_BITS, Config
from hdsim.model.memory import Table


def code_values(table: Table) -> np.ndarray:
    """2q + 1 for each stored code q, and 0 where its word is bad."""
    values = 2 * table["code"] + 1
    return np.where(table.erased["code"], 0, values) if table.erased else values


@kernel()
def _length(h: np.ndarray, offset: int) -> int:
    """The length of the unsigned hypervector, times the root of the dimension."""
    squares = np.uint32(0)
    for j in range(len(h)):
        unsigned = np.uint8(h[j] + offset)
        squares = np.uint32(squares + unsigned * unsigned)
    return max(1, isqrt(len(h) * int(squares)))


@kernel()
def _weighed(
    H: np.ndarray, dots: np.ndarray, offset: int, offset_dots: np.ndarray, threshold: int, shift: int
) -> tuple:
    """`dots` holds the products with each descriptor, and then with each class of each domain model."""
    domains = len(offset_dots)
    classes = dots.shape[1] // domains - 1
    similarities, scores = np.empty((len(H), domains), np.int64), np.zeros((len(H), classes), np.int64)
    ood = np.empty(len(H), np.bool_)
    for window in range(len(H)):
        length = _length(H[window], offset)
        for k in range(domains):
            cosine = divide(2 * (dots[window, k] + offset_dots[k]), length)
            similarities[window, k] = min(max(cosine, 0), (1 << COSINE_BITS) - 1)
        ood[window] = similarities[window].max() < threshold
        for k in range(domains):
            weight = weigh(similarities[window, k], ood[window], threshold)
            for m in range(classes):
                scores[window, m] += weight * dots[window, domains + k * classes + m]
    scores >>= shift
    return scores, similarities, ood


@kernel()
def weigh(similarity: np.ndarray, ood: np.ndarray, threshold: int) -> np.ndarray:
    """The weight of a domain model, or of many."""
    return similarity * (ood | (similarity >= threshold))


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


def _products(
    config: Config, descriptors: np.ndarray, values: np.ndarray, saturations: Saturations
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from hypervectors to their products with each descriptor, and then with each class."""
    if not config.scoring.saturates:
        return multiplier(np.hstack([descriptors, values]))
    by_descriptors = multiplier(descriptors) if descriptors.size else lambda H: H[:, :0]

    def products(H: np.ndarray) -> np.ndarray:
        sums, clamped = _saturating_products(H, values, config.scoring.sum_bits)
        saturations.add("score", clamped)
        return np.hstack([by_descriptors(H), sums])

    return products


def bind(
    config: Config, tables: dict[str, Table], saturations: Saturations
) -> Callable[[np.ndarray], Inference]:
    """A function that scores hypervectors."""
    values = code_values(tables["class"])
    if not config.adaptive:
        by_classes = _products(config, values[:, :0], values, saturations)
        return lambda H: Inference(by_classes(H).astype(np.int64))

    descriptors, offset = code_values(tables["descriptor"]), config.scale.peak
    by_both, shift = _products(config, descriptors, values, saturations), config.scoring.shift
    offset_dots = offset * descriptors.sum(axis=0, dtype=np.int64)
    threshold = 0 if tables["threshold"].erased else int(tables["threshold"]["threshold"][0, 0])
    return lambda H: Inference(*_weighed(H, by_both(H), offset, offset_dots, threshold, shift))
