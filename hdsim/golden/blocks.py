"""The blocks of the golden model. Importing its encoders and heads attaches them to their declarations."""

from hdsim.golden import (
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
from hdsim.golden.encoders import ngram, rbf, taps
from hdsim.golden.heads import plain, weighted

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
