"""Scores against the class memory, and SMORE's weighing of its domain models."""

from collections.abc import Callable

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.fixed import divide, isqrt
from hdsim.golden.products import multiplier
from hdsim.model.arithmetic import Inference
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
def _weighed(H: np.ndarray, dots: np.ndarray, offset: int, offset_dots: np.ndarray, threshold: int) -> tuple:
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
    return scores, similarities, ood


@kernel()
def weigh(similarity: np.ndarray, ood: np.ndarray, threshold: int) -> np.ndarray:
    """The weight of a domain model, or of many."""
    return similarity * (ood | (similarity >= threshold))


def bind(config: Config, tables: dict[str, Table]) -> Callable[[np.ndarray], Inference]:
    """A function that scores hypervectors."""
    values = code_values(tables["class"])
    if not config.adaptive:
        by_classes = multiplier(values)
        return lambda H: Inference(by_classes(H).astype(np.int64))

    descriptors, offset = code_values(tables["descriptor"]), 1 << (config.element_bits - 1)
    by_both = multiplier(np.hstack([descriptors, values]))
    offset_dots = offset * descriptors.sum(axis=0, dtype=np.int64)
    threshold = 0 if tables["threshold"].erased else int(tables["threshold"]["threshold"][0, 0])
    return lambda H: Inference(*_weighed(H, by_both(H), offset, offset_dots, threshold))
