"""Inference: the dot product with normalised classes and, for SMORE, the ensemble made for each query."""

from collections.abc import Callable

import numpy as np

from hdsim.model.arithmetic import Inference, Saturations
from hdsim.model.config import COSINE_BITS, Config
from hdsim.model.memory import Table
from hdsim.reference.descriptor import unsigned


def bind(
    config: Config, tables: dict[str, Table], saturations: Saturations
) -> Callable[[np.ndarray], Inference]:
    """A function that scores hypervectors. Float scores have no width, so none saturates."""
    classes = tables["class"]["code"].astype(np.float64)
    if not config.adaptive:
        return lambda H: Inference(H @ classes)

    U = tables["descriptor"]["code"].astype(np.float64)
    threshold = tables["threshold"]["threshold"][0, 0]

    def score(H: np.ndarray) -> Inference:
        Q = unsigned(config, H)
        lengths = np.linalg.norm(Q, axis=1, keepdims=True) * np.linalg.norm(U, axis=0)
        delta = (2**COSINE_BITS * (Q @ U) / np.maximum(lengths, 1e-30)).astype(np.float32)
        ood = delta.max(axis=1) < threshold
        weights = np.where(ood[:, None] | (delta >= threshold), delta, 0)
        # Q . (sum of w_k M_k) equals the sum of w_k (Q . M_k), so no model is built for the query.
        dots = (H @ classes).reshape(len(H), config.domains, config.classes)
        return Inference(np.einsum("wk,wkm->wm", weights, dots), delta, ood)

    return score
