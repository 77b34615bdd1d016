"""Expands a `taps` dimension's number and key into what it computes."""

from typing import Any, cast

from amaranth import Cat, Const, Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.design import Design
from hdsim.model.encoders.taps import Kind, Taps
from hdsim.rtl.lib.operators import lookup, times
from hdsim.rtl.lib.pipeline import Pipeline

MAX_WIDTH = 13
EXCESS_BITS = 15  #: A sum of taps, less `foot`, fits this signed width.
_LEVEL_OCTAVES = 5  # A threshold on levels is at least 2^5 times the smallest on differences.
_MAGNITUDE_BITS = 11  # The largest threshold is 7 << 8.


class PatternDecoder(wiring.Component):
    """Takes a `word` every cycle; its pattern, as `golden/ACCORD.md` names it, follows after `LATENCY`."""

    LATENCY = 5

    def __init__(self, design: Design) -> None:
        self.design = design
        self.spec = cast(Taps, design.encoder)
        super().__init__(
            {
                "word": In(range(design.dim << self.spec.key_bits)),
                "channels": Out(range(design.channels)).array(2),
                "offsets": Out(range(self.spec.reach(design))).array(3),
                "levels": Out(1).array(2),
                "negate": Out(1),
                "gated": Out(1),
                "ratio": Out(1),
                "width": Out(range(MAX_WIDTH + 1)),
                "foot": Out(signed(EXCESS_BITS)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        design, used = self.design, (1 << len(self.word)) - 1
        pipe = Pipeline(m)
        pipe.inputs(self.word)
        choice = {
            name: pipe.register(f"choice_{name}", Cat((self.word & (mask & used)).xor() for mask in masks))
            for name, masks in self.spec.masks(design).items()
        }

        def among(name: str, count: int) -> Value:
            scaled = times(pipe, f"scaled_{name}", choice[name], count)
            return pipe.wire(name, scaled[len(choice[name]) :], range(count))

        first, second = among("first", design.channels), among("second", design.channels)
        octave, reach = among("octave", self.spec.octaves(design)), self.spec.reach(design)
        offsets = [pipe.register(f"near{tap}", among(f"offset{tap}", reach) >> octave) for tap in (1, 2, 3)]
        if design.samples > 1:
            offsets[0] = pipe.register("nonzero1", offsets[0] | (offsets[0] == 0))
        level = choice["level"] | (design.samples == 1)
        gated, ratio, scale_free, q_level = (
            pipe.register(f"is_{name}", lookup(choice["kind"], column)) if any(column) else Const(0)
            for name, column in zip(Kind._fields, zip(*self.spec.kinds, strict=True), strict=True)
        )
        p_level = level & (~scale_free | (design.samples == 1))

        # `octaves` is e - 2, so `steepness` - 1 is e + 2 ramp - 3.
        exponent = choice["exponent"]
        octaves = pipe.register("octaves", Mux(level, _LEVEL_OCTAVES + exponent[:2], exponent))
        magnitude = pipe.register("magnitude", (Cat(choice["mantissa"], 1) << octaves)[:_MAGNITUDE_BITS])
        steepness = pipe.wire("steepness", octaves + choice["ramp"].shift_left(1))
        widths = 1 + choice["ramp"] + choice["below"], Mux(steepness > 2, steepness - 1, 1)
        width = pipe.register("ramp_width", Mux(scale_free, *widths)[: len(self.width)])
        middle = pipe.register("middle", Mux(scale_free, 1, Mux(choice["below"], -magnitude, magnitude)))
        half_ramp = pipe.register("half_ramp", (Const(1) << width)[1 : MAX_WIDTH + 1])

        outputs = [
            *zip(self.offsets, offsets, strict=True),
            (self.channels[0], first),
            (self.channels[1], pipe.register("other", Mux(choice["apart"], second, first))),
            (self.levels[0], pipe.register("p_level", p_level)),
            (self.levels[1], pipe.register("q_level", p_level | q_level)),
            (self.negate, choice["negate"]),
            (self.gated, gated),
            (self.ratio, ratio),
            (self.width, width),
            (self.foot, pipe.register("ramp_foot", middle - half_ramp)),
        ]
        m.d.comb += [port.eq(pipe.at(self.LATENCY, value)) for port, value in outputs]
        return m
