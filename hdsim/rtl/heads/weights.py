"""SMORE's test of a query against each domain's descriptor."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.design import Design
from hdsim.model.heads.spec import COSINE_BITS
from hdsim.model.heads.weighted import DESCRIPTOR_BITS
from hdsim.rtl.infer.accumulators import Accumulators, sum_bits
from hdsim.rtl.learn.descriptor import unsigned
from hdsim.rtl.lib.arithmetic import Divider, SquareRoot
from hdsim.rtl.lib.memory import Store
from hdsim.rtl.lib.operators import PRODUCT_LATENCY, product
from hdsim.rtl.lib.pipeline import Pipeline, registered

_TEST_LATENCY = 3  # To store the last similarity, compare all with the threshold, and choose the weights.


def _energy_limit(design: Design) -> int:
    """The largest sum of squares of unsigned elements."""
    return design.dim * ((1 << design.scale.width) - 1) ** 2


def _radicand_bits(design: Design) -> int:
    return (design.dim * _energy_limit(design)).bit_length()


class Weights(wiring.Component):
    """Reads `element` and the row of `descriptor` at each `load`.

    `done` pulses `cycles` after the load that is `last`. The outputs then hold until the next query ends.
    """

    def __init__(self, design: Design, descriptor: Store, threshold: Store, *, period: int) -> None:
        self.design, self.descriptor, self.threshold, self.period = design, descriptor, threshold, period
        cosines = data.ArrayLayout(COSINE_BITS, design.head.models)
        super().__init__(
            {
                "load": In(1),
                "last": In(1),
                "element": In(signed(design.scale.width)),
                "done": Out(1),
                "similarities": Out(cosines),
                "ood": Out(1),
                "weights": Out(cosines),
            }
        )

    @staticmethod
    def cycles(design: Design, period: int) -> int:
        rooted = PRODUCT_LATENCY + SquareRoot.cycles(_radicand_bits(design))
        divided = design.head.models * (1 + Divider.cycles(COSINE_BITS))
        return Accumulators.settling(design.head.models, period) + rooted + divided + _TEST_LATENCY

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        design = self.design
        m.submodules.sums = sums = Accumulators(
            Shape(design.scale.width),
            code_bits=DESCRIPTOR_BITS,
            count=design.head.models,
            bits=sum_bits(design.scale.width, DESCRIPTOR_BITS, design.dim),
            period=self.period,
        )
        m.submodules.square_root = root = SquareRoot(_radicand_bits(design))
        m.submodules.divider = divider = Divider(len(sums.front), len(root.root), COSINE_BITS)
        m.d.comb += [
            sums.load.eq(self.load),
            sums.element.eq(unsigned(design, self.element)),
            sums.values.eq(Cat(self.descriptor.values())),
        ]

        pipe = Pipeline(m)
        pipe.inputs(self.load, sums.element)
        last = pipe.enter("last_load", self.load & self.last, reset=True)
        loaded = pipe.register("loaded", Mux(self.load, sums.element, 0), reset=True)
        square = pipe.register("square", loaded * loaded, reset=True)
        energy = Signal(range(_energy_limit(design) + 1))
        m.d.sync += energy.eq(Mux(self.done, 0, energy + square))
        # The energy is complete no later than the sums.
        pipe.inputs(energy, stage=Accumulators.settling(design.head.models, self.period))
        radicand, start = pipe.align(product(pipe, "scaled_energy", energy, Const(design.dim)), last)
        m.d.comb += [root.radicand.eq(radicand), root.start.eq(start), self.threshold.enable.eq(start)]

        # The divider saturates, which is the clamp from above.
        domain = Signal(range(design.head.models))
        final = domain == design.head.models - 1
        m.d.comb += [
            divider.start.eq(registered(m, "dividing", root.done | (divider.done & ~final), reset=True)),
            divider.dividend.eq(Mux(sums.front[-1], 0, sums.front.shift_left(1))),
            divider.divisor.eq(registered(m, "length", root.root | (root.root == 0))),
            sums.drain.eq(divider.start),
        ]
        with m.If(divider.done):
            m.d.sync += [
                self.similarities.eq(Cat(self.similarities.as_value()[COSINE_BITS:], divider.quotient)),
                domain.eq(Mux(final, 0, domain + 1)),
            ]
        self._test(m, divider.done & final)
        return m

    def _test(self, m: Module, divided: Value) -> None:
        """Hold the similarities against the threshold. The last of them is stored at `divided`."""
        pipe = Pipeline(m)
        divided = pipe.enter("divided", divided, reset=True)
        threshold = registered(m, "threshold", Mux(self.threshold.erased, 0, self.threshold.row))
        pipe.steady(threshold)
        pipe.inputs(self.similarities, stage=1)
        near = pipe.register("near", Cat(similarity >= threshold for similarity in self.similarities))
        m.d.sync += self.ood.eq(~near.any())
        for k, similarity in enumerate(self.similarities):
            m.d.sync += self.weights[k].eq(Mux(near[k] | ~near.any(), similarity, 0))
        m.d.comb += self.done.eq(pipe.at(pipe.stage(near) + 1, divided))
