"""The RTL forms of a design's parts. Importing the built-in ones attaches them to their declarations."""

from hdsim.model.design import Design
from hdsim.rtl.encoder import Encoder
from hdsim.rtl.encoders import ngram, rbf, taps
from hdsim.rtl.head import Head
from hdsim.rtl.heads import plain, weighted

__all__ = ["encoder_class", "head_class", "ngram", "plain", "rbf", "taps", "weighted"]


def encoder_class(design: Design) -> type[Encoder]:
    return design.encoder.form("rtl")


def head_class(design: Design) -> type[Head]:
    return design.head.form("rtl")
