"""Scores against the class memory, and SMORE's weighing of its domain models."""

from collections.abc import Callable

import numpy as np
from numba import njit

from hdsim.core.config import COSINE_BITS, Config
from hdsim.core.engine import Inference
from hdsim.core.memory import Table
from hdsim.golden.fixed import divide, isqrt
from hdsim.golden.products import multiplier


def code_values(table: Table) -> np.ndarray:
    """2q + 1 for each stored code q, and 0 where its word is bad."""
    values = 2 * table["code"] + 1
    return np.where(table.erased["code"], 0, values) if table.erased else values


@njit(cache=True, nogil=True)
def _similarities(H: np.ndarray, dots: np.ndarray, offset: int) -> np.ndarray:
    similarities = np.empty_like(dots)
    for window in range(len(H)):
        squares = np.uint32(0)
        for j in range(H.shape[1]):
            unsigned = np.uint8(H[window, j] + offset)
            squares = np.uint32(squares + unsigned * unsigned)
        length = max(1, isqrt(H.shape[1] * np.int64(squares)))
        for k in range(dots.shape[1]):
            similarities[window, k] = min(max(divide(2 * dots[window, k], length), 0), (1 << COSINE_BITS) - 1)
    return similarities


def weigh(similarities: np.ndarray, threshold: int) -> tuple[np.ndarray, np.ndarray]:
    """The weight of each domain model, and the OOD flag."""
    near = similarities >= threshold
    ood = similarities.max(axis=1) < threshold
    return similarities * (near | ood[:, None]), ood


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

    def score(H: np.ndarray) -> Inference:
        both = by_both(H)
        similarities = _similarities(H, both[:, : config.domains] + offset_dots, offset)
        weights, ood = weigh(similarities, threshold)
        dots = both[:, config.domains :].reshape(len(H), config.domains, config.classes)
        return Inference(np.einsum("wk,wkm->wm", weights, dots), similarities, ood)

    return score
