"""A class's score is its dot product with the hypervector."""

import numpy as np

from hdsim.model.arithmetic import BaseHead, Inference
from hdsim.model.heads.plain import Plain


@Plain.implemented("float")
class FloatPlain(BaseHead):
    def score(self, H: np.ndarray, dots: np.ndarray) -> Inference:
        return Inference(dots, {})
