"""Dot products of one hypervector with many stored ones, a dimension at a time."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdsim.rtl.hardware import ceil_div
from hdsim.rtl.lib.arithmetic import saturated
from hdsim.rtl.lib.operators import serialised
from hdsim.rtl.lib.pipeline import Pipeline


def share(count: int, period: int) -> tuple[int, int]:
    """The fewest multipliers that form `count` products in `period` cycles, and the cycles that they need."""
    multipliers = ceil_div(count, period)
    return multipliers, ceil_div(count, multipliers)


def sum_bits(element_bits: int, code_bits: int, dim: int) -> int:
    """The signed width of a dot product with codes of `code_bits`, whose values have one bit more."""
    return ((dim << element_bits) * ((1 << code_bits) - 1)).bit_length() + 1


def _times(value: Value, factor: Value) -> Value:
    """A factor of two bits, as binary hypervectors have, needs only an adder."""
    if len(factor) > 2:
        return value * factor
    once, twice = Mux(factor[0], value, 0), Mux(factor[1], value.shift_left(1), 0)
    return once - twice if factor.shape().signed else once + twice


class Accumulators(wiring.Component):
    """At `load`, at most once in `period` cycles, adds `element` times each of `values` to its own sum.

    Each multiplier's sums circle past it in a ring, so nothing is addressed. They are complete
    `settling` cycles after `load`. `front` is then the first; `drain` moves the next one there, and leaves
    all of them 0 in the end. Sums have `bits`. If that can be too few, each addition `saturates`, and
    `clamped` pulses as a sum drains that has.
    """

    def __init__(
        self, element: Shape, *, code_bits: int, count: int, period: int, bits: int, saturates: bool = False
    ) -> None:
        self._saturates = saturates
        self.multipliers, self.steps = share(count, period)
        super().__init__(
            {
                "load": In(1),
                "element": In(element),
                "values": In(data.ArrayLayout(signed(code_bits + 1), count)),
                "drain": In(1),
                "front": Out(signed(bits)),
                "clamped": Out(1),
            }
        )

    @staticmethod
    def settling(count: int, period: int) -> int:
        return share(count, period)[1] + 2  # a cycle to load, and one to multiply

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        width, values = len(self.front), list(self.values)
        factor = Signal.like(self.element, reset_less=True)
        left = Signal(range(self.steps + 1))
        with m.If(self.load):
            m.d.sync += [factor.eq(self.element), left.eq(self.steps)]
        with m.Elif(left.any()):
            m.d.sync += left.eq(left - 1)

        pipe = Pipeline(m)
        pipe.inputs(self.load, self.values)
        groups = [values[step :: self.steps] for step in range(self.steps)]
        chosen = serialised(pipe, "waiting", self.load, groups)
        pipe.inputs(factor, stage=pipe.stage(*chosen))
        working = pipe.enter("working", left.any(), pipe.stage(factor), reset=True)
        terms = [pipe.register(f"term{i}", _times(value, factor)) for i, value in enumerate(chosen)]
        adding = pipe.at(pipe.stage(*terms), working)

        slot = width + self._saturates  # A sum that can saturate is followed by a bit that says it has.
        rings = [Signal(self.steps * slot, name=f"ring{i}") for i in range(len(terms))]
        for term, ring, behind in zip(terms, rings, [*rings[1:], Const(0, slot)], strict=True):
            total = ring[:width].as_signed() + term
            if self._saturates:
                kept, overflowed = saturated(total, width)
                total = Cat(kept, overflowed | ring[width])
            entering = Mux(adding, total[:slot], behind[:slot])
            with m.If(adding | self.drain):
                m.d.sync += ring.eq(Cat(ring[slot:], entering) if self.steps > 1 else entering)
        if self._saturates:
            m.d.sync += self.clamped.eq(self.drain & rings[0][width])
        m.d.comb += self.front.eq(rings[0][:width])
        return m
