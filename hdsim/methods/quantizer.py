"""Fitting the class memory through the quantizer."""

from hdsim.core.estimator import Training
from hdsim.core.model import Model


def trained_quantizer(model: Model, training: Training, seed: int) -> Model:
    return model
