"""A class's score is its dot product with the hypervector."""

import numpy as np

from hdsim.model.arithmetic import BaseHead, Inference
from hdsim.model.heads.plain import Plain


@Plain.implemented("golden")
class GoldenPlain(BaseHead):
    def score(self, H: np.ndarray, dots: np.ndarray) -> Inference:
        return Inference(dots.astype(np.int64), {})
