"""SMORE: an ensemble of the domain models, made for each query."""

import numpy as np

from hdsim.model.arithmetic import BaseHead, Inference
from hdsim.model.heads.spec import COSINE_BITS
from hdsim.model.heads.weighted import Weighted
from hdsim.reference.descriptor import unsigned


@Weighted.implemented("float")
class FloatWeighted(BaseHead):
    def score(self, H: np.ndarray, dots: np.ndarray) -> Inference:
        Q, U = unsigned(self.design, H), self.tables["descriptor"]["code"].astype(np.float64)
        threshold, domains = self.tables["threshold"]["threshold"][0, 0], U.shape[1]
        lengths = np.linalg.norm(Q, axis=1, keepdims=True) * np.linalg.norm(U, axis=0)
        delta = (2**COSINE_BITS * (Q @ U) / np.maximum(lengths, 1e-30)).astype(np.float32)
        ood = delta.max(axis=1) < threshold
        weights = np.where(ood[:, None] | (delta >= threshold), delta, 0)
        # Q . (sum of w_k M_k) equals the sum of w_k (Q . M_k), so no model is built for the query.
        by_domain = dots[:, domains:].reshape(len(H), domains, self.design.classes)
        return Inference(np.einsum("wk,wkm->wm", weights, by_domain), {"similarity": delta, "ood": ood})
