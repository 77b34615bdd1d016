"""Expands a `taps` dimension's number and key into what it computes."""

from typing import Any, cast

from amaranth import Cat, Const, Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import Config
from hdsim.model.encoders.taps import Taps
from hdsim.rtl.lib.pipeline import named, registered, times

MAX_WIDTH = 13
EXCESS_BITS = 15  #: A sum of taps, less `foot`, fits this signed width.


class Pattern(wiring.Component):
    """Takes a `word` every cycle; its pattern, as `golden/ACCORD.md` names it, follows after `LATENCY`."""

    LATENCY = 5

    def __init__(self, config: Config) -> None:
        self.config = config
        self.spec = cast(Taps, config.encoder)
        super().__init__(
            {
                "word": In(range(config.dim << self.spec.key_bits)),
                "channels": Out(range(config.channels)).array(2),
                "offsets": Out(range(self.spec.reach(config))).array(3),
                "level": Out(1),
                "negate": Out(1),
                "gated": Out(1),
                "width": Out(range(MAX_WIDTH + 1)),
                "foot": Out(signed(EXCESS_BITS)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, used = self.config, (1 << len(self.word)) - 1
        early = {
            name: registered(m, Cat((self.word & (mask & used)).xor() for mask in masks))
            for name, masks in self.spec.masks(config).items()
        }

        def among(name: str, count: int) -> Value:
            """A cycle behind the choices that are left."""
            bits = early.pop(name)
            return times(m, bits, count)[len(bits) :][: (count - 1).bit_length()]

        first, second = among("first", config.channels), among("second", config.channels)
        octave = among("octave", self.spec.octaves(config))
        offsets = [registered(m, among(f"offset{i}", self.spec.reach(config)) >> octave) for i in (1, 2, 3)]
        if config.samples > 1:
            offsets[0] |= offsets[0] == 0
        choice = {name: registered(m, bits) for name, bits in early.items()}
        level = choice["level"] | (config.samples == 1)
        m.d.comb += [
            self.channels[0].eq(registered(m, first, 2)),
            self.channels[1].eq(registered(m, Mux(registered(m, choice["apart"]), second, first), 2)),
            *(port.eq(registered(m, offset)) for port, offset in zip(self.offsets, offsets, strict=True)),
            self.level.eq(registered(m, level, 3)),
            self.negate.eq(registered(m, choice["negate"], 3)),
            self.gated.eq(registered(m, choice["gate"] < 3, 3)),
        ]

        # `octaves` is e - 2.
        octaves = registered(m, named(m, Mux(level, 5 + choice["exponent"][:2], choice["exponent"]), "e", 4))
        magnitude = registered(m, Cat(registered(m, choice["mantissa"]), 1) << octaves)[:11]
        steepness = named(m, octaves + registered(m, choice["ramp"]).shift_left(1), "steepness")
        width = registered(m, Mux(steepness > 2, steepness - 1, 1)[:4])
        middle = Mux(registered(m, choice["below"], 2), -magnitude, magnitude)
        m.d.comb += [
            self.width.eq(registered(m, width)),
            self.foot.eq(registered(m, middle) - registered(m, (Const(1) << width)[1:14])),
        ]
        return m
