"""The blocks of the float reference. Importing its encoders and heads attaches them to their declarations."""

from hdsim.reference import (
    descriptor,
    ensemble,
    front_end,
    input,
    learner,
    quantizer,
    ranking,
    regression,
    scale,
    similarity,
)
from hdsim.reference.encoders import ngram, rbf, taps
from hdsim.reference.heads import plain, weighted

__all__ = [
    "descriptor",
    "ensemble",
    "front_end",
    "input",
    "learner",
    "ngram",
    "plain",
    "quantizer",
    "ranking",
    "rbf",
    "regression",
    "scale",
    "similarity",
    "taps",
    "weighted",
]
