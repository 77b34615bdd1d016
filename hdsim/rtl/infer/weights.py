"""SMORE's test of a query against each domain's descriptor."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Shape, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import COSINE_BITS, DESCRIPTOR_BITS, Config
from hdsim.rtl.infer.accumulators import Accumulators
from hdsim.rtl.learn.descriptor import unsigned
from hdsim.rtl.lib.arithmetic import Divider, SquareRoot
from hdsim.rtl.lib.memory import Store
from hdsim.rtl.lib.pipeline import PRODUCT_LATENCY, product, registered


def _energy_limit(config: Config) -> int:
    """The largest sum of squares of unsigned elements."""
    return config.dim * ((1 << config.element_bits) - 1) ** 2


def _radicand_bits(config: Config) -> int:
    return (config.dim * _energy_limit(config)).bit_length()


class Weights(wiring.Component):
    """Reads `element` and the row of `descriptor` at each `load`.

    `done` pulses `cycles` after the load that is `last`. The outputs then hold until the next query ends.
    """

    def __init__(self, config: Config, descriptor: Store, threshold: Store, *, period: int) -> None:
        self.config, self.descriptor, self.threshold, self.period = config, descriptor, threshold, period
        cosines = data.ArrayLayout(COSINE_BITS, config.domains)
        super().__init__(
            {
                "load": In(1),
                "last": In(1),
                "element": In(signed(config.element_bits)),
                "done": Out(1),
                "similarities": Out(cosines),
                "ood": Out(1),
                "weights": Out(cosines),
            }
        )

    @staticmethod
    def cycles(config: Config, period: int) -> int:
        rooted = PRODUCT_LATENCY + SquareRoot.cycles(_radicand_bits(config))
        divided = config.domains * (1 + Divider.cycles(COSINE_BITS))
        return Accumulators.settling(config.domains, period) + rooted + divided + 3

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config = self.config
        m.submodules.sums = sums = Accumulators(
            Shape(config.element_bits),
            code_bits=DESCRIPTOR_BITS,
            count=config.domains,
            dim=config.dim,
            period=self.period,
        )
        m.submodules.root = root = SquareRoot(_radicand_bits(config))
        m.submodules.divider = divider = Divider(len(sums.head), len(root.root), COSINE_BITS)
        m.d.comb += [
            sums.load.eq(self.load),
            sums.element.eq(unsigned(self.element)),
            sums.values.eq(Cat(self.descriptor.values())),
        ]

        energy = Signal(range(_energy_limit(config) + 1))
        element = registered(m, Mux(self.load, sums.element, 0), reset=True)
        m.d.sync += energy.eq(Mux(self.done, 0, energy + registered(m, element * element, reset=True)))
        settling = Accumulators.settling(config.domains, self.period)
        m.d.comb += [
            root.radicand.eq(product(m, energy, Const(config.dim))),
            root.start.eq(registered(m, self.load & self.last, settling + PRODUCT_LATENCY, reset=True)),
            self.threshold.enable.eq(root.start),
        ]

        # The divider saturates, which is the clamp from above.
        domain = Signal(range(config.domains))
        final = domain == config.domains - 1
        m.d.comb += [
            divider.start.eq(registered(m, root.done | divider.done & ~final, reset=True)),
            divider.dividend.eq(Mux(sums.head[-1], 0, sums.head.shift_left(1))),
            divider.divisor.eq(registered(m, root.root | (root.root == 0))),
            sums.drain.eq(divider.start),
        ]
        with m.If(divider.done):
            m.d.sync += [
                self.similarities.eq(Cat(self.similarities.as_value()[COSINE_BITS:], divider.quotient)),
                domain.eq(Mux(final, 0, domain + 1)),
            ]

        threshold = registered(m, Mux(self.threshold.erased, 0, self.threshold.row))
        near = registered(m, Cat(similarity >= threshold for similarity in self.similarities))
        m.d.sync += self.ood.eq(~near.any())
        for k, similarity in enumerate(self.similarities):
            m.d.sync += self.weights[k].eq(Mux(near[k] | ~near.any(), similarity, 0))
        m.d.comb += self.done.eq(registered(m, divider.done & final, 3, reset=True))
        return m
