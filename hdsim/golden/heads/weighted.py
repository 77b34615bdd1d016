"""SMORE's weighing of its domain models."""

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.fixed import divide, isqrt
from hdsim.golden.similarity import code_values
from hdsim.model.arithmetic import BaseHead, Inference
from hdsim.model.design import Design
from hdsim.model.heads.spec import COSINE_BITS
from hdsim.model.heads.weighted import Weighted
from hdsim.model.memory import Table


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
            weight = similarities[window, k] * (ood[window] or similarities[window, k] >= threshold)
            for m in range(classes):
                scores[window, m] += weight * dots[window, domains + k * classes + m]
    return scores, similarities, ood


@Weighted.implemented("golden")
class GoldenWeighted(BaseHead):
    def __init__(self, design: Design, tables: dict[str, Table]) -> None:
        super().__init__(design, tables)
        self._offset = design.scale.peak
        self._offset_dots = self._offset * np.einsum(
            "jk->k", code_values(tables["descriptor"]), dtype=np.int64
        )
        self._threshold = 0 if tables["threshold"].erased else int(tables["threshold"]["threshold"][0, 0])

    def score(self, H: np.ndarray, dots: np.ndarray) -> Inference:
        scores, similarity, ood = _weighed(H, dots, self._offset, self._offset_dots, self._threshold)
        return Inference(scores, {"similarity": similarity, "ood": ood})
