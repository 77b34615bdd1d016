"""SMORE's head: the weighted sum of the domain models' dot products."""

from collections import Counter
from typing import Any

from amaranth import Value, signed

from hdsim.model.design import Design
from hdsim.model.heads.weighted import DESCRIPTOR_BITS, Weighted
from hdsim.rtl.head import Head, bank_logic
from hdsim.rtl.heads.weights import Weights
from hdsim.rtl.infer.accumulators import Accumulators, sum_bits
from hdsim.rtl.lib.operators import PRODUCT_LATENCY, product, running_sum
from hdsim.rtl.lib.pipeline import Pipeline
from hdsim.rtl.logic import Logic

_OWN_STAGES = 2  # the operands and the sum
_OWN_MULTIPLIERS = 3  # an element's square, the energy's scaling, and the weighing


@Weighted.implemented("rtl")
class WeightedHead(Head):
    @staticmethod
    def latency(design: Design) -> int:
        return PRODUCT_LATENCY + _OWN_STAGES

    @staticmethod
    def preparation(design: Design, period: int) -> int:
        return Weights.cycles(design, period)

    @classmethod
    def logic(cls, design: Design, period: int) -> Logic:
        overlap_bits = sum_bits(design.element_bits - 1, DESCRIPTOR_BITS, design.dim)
        classes = super().logic(design, period)
        descriptors = bank_logic(design, design.head.models, DESCRIPTOR_BITS, overlap_bits, period)
        return Logic(
            multipliers=classes.multipliers + descriptors.multipliers + _OWN_MULTIPLIERS,
            terms=Counter(classes.terms) + Counter(descriptors.terms) + Counter(weighing=1),
        )

    def prepare(self, pipe: Pipeline, sums: Accumulators, last: Value) -> Value:
        m, result = pipe.m, self.result.payload
        m.submodules.weigher = self._weigher = weigher = Weights(
            self.design, self.stores["descriptor"], self.stores["threshold"], period=self.period
        )
        m.d.comb += [
            weigher.load.eq(sums.load),
            weigher.last.eq(last),
            weigher.element.eq(sums.element),
            result.ood.eq(weigher.ood),
            result.similarity.eq(weigher.similarities),
        ]
        ready = pipe.stage(last) + self.preparation(self.design, self.period)
        return pipe.enter("weighed", weigher.done, ready, reset=True)

    def score(self, pipe: Pipeline, tick: Any, dot: Value) -> Value:
        weights, scoring = self._weigher.weights, self.design.scoring
        pipe.steady(weights)
        operands = pipe.register("dot", dot), pipe.register("weight", weights[tick.step])
        term = product(pipe, "weighted", *operands)
        return running_sum(pipe, "score", term, tick.first, signed(scoring.bits + scoring.shift))
