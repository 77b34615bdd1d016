"""A class's score is its dot product with the hypervector."""

from typing import Any

from amaranth import Value

from hdsim.model.design import Design
from hdsim.model.heads.plain import Plain
from hdsim.rtl.head import Head
from hdsim.rtl.lib.pipeline import Pipeline


@Plain.implemented("rtl")
class PlainHead(Head):
    @staticmethod
    def latency(design: Design) -> int:
        return 0

    def score(self, pipe: Pipeline, tick: Any, dot: Value) -> Value:
        return dot
