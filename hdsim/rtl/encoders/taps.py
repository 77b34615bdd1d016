"""The `taps` encoder: a soft count of the positions at which four samples pass a threshold."""

from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed

from hdsim.model.config import Config
from hdsim.model.encoders.taps import RAW_BITS, SAMPLE_BITS
from hdsim.rtl.encoder import Encoder, Timing
from hdsim.rtl.encoders.buffer import Buffer, BufferShape
from hdsim.rtl.encoders.pattern import EXCESS_BITS, MAX_WIDTH, Pattern
from hdsim.rtl.hardware import Hardware, ceil_div
from hdsim.rtl.lib.generator import Generator
from hdsim.rtl.lib.pipeline import (
    PRODUCT_LATENCY,
    RAM_LATENCY,
    adder_tree,
    named,
    registered,
    running_sum,
    times,
    tree_latency,
)
from hdsim.rtl.lib.procedure import Procedure

_ADDRESS_LATENCY = PRODUCT_LATENCY + 2
_LANE_LATENCY = 6


class _Controls(NamedTuple):
    """What all lanes share, each delayed to the stage that reads it."""

    subtract: Value
    negate: Value
    gated: Value
    foot: Value
    ceiling: Value
    above: Value


def _shift_bits(config: Config, hardware: Hardware) -> int:
    """Bits in the part of an offset that is less than a word."""
    spec: Any = config.encoder
    return (min(hardware.lanes, spec.reach(config)) - 1).bit_length()


def _fetch_latency(config: Config, hardware: Hardware) -> int:
    """From a pattern to a tap's samples: its address, two words, and two bits of the shift a stage."""
    return _ADDRESS_LATENCY + RAM_LATENCY + 1 + ceil_div(_shift_bits(config, hardware), 2)


def _choose(m: Module, digit: Value, options: list[Value]) -> Value:
    """One of two to four words. Four take two 4-input look-up tables a bit this way, and three as a tree."""
    lower = Mux(digit[0], options[1], options[0])
    if len(options) < 4:
        return Mux(digit[1], options[2], lower) if len(options) == 3 else lower
    either = named(m, Mux(digit[1], digit[0].replicate(len(lower)), lower), "either")
    return Mux(digit[1], either & options[3] | ~either & options[2], either)


class Taps(Encoder):
    """Each tap reads its own copy of the window, `lanes` positions a cycle."""

    @staticmethod
    def timing(config: Config, hardware: Hardware) -> Timing:
        fetched = Pattern.LATENCY + _fetch_latency(config, hardware) + 1
        return Timing(hardware.words(config), fetched + _LANE_LATENCY + tree_latency(hardware.lanes) + 2)

    @staticmethod
    def buffers(config: Config, hardware: Hardware) -> dict[str, BufferShape]:
        size, words = hardware.samples_per_beat, hardware.words(config)
        bits, parts = size * min(config.input_bits, SAMPLE_BITS), hardware.lanes // size
        return {"window": BufferShape(bits, parts, config.channels * words, config.dim * words, copies=4)}

    @staticmethod
    def draw(m: Module, p: Procedure, config: Config, dim: Signal, generator: Generator) -> Value:
        m.d.comb += generator.dimension.eq(dim)
        p.call(generator)
        return generator.word

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, tick = self.config, self.tick
        m.submodules.pattern = pattern = Pattern(config)
        window = self.buffer(m, "window")
        m.d.comb += [
            window.part.eq(Cat(sample[-min(len(sample), SAMPLE_BITS) :] for sample in self.beat.samples)),
            window.valid.eq(self.beat.valid),
            window.last.eq(self.beat.last),
            self.loaded.eq(self.beat.final),
            pattern.word.eq(Cat(self.row, tick.index)),
        ]

        # Times from here on count from the pattern. The second tap of a pair comes early, to be inverted.
        fetched = _fetch_latency(config, self.hardware)
        subtract = registered(m, ~pattern.level, fetched)
        taps = [self._fetch(m, window, pattern, tap) for tap in range(4)]
        for tap in (1, 3):
            taps[tap] = registered(m, taps[tap] ^ subtract.replicate(len(taps[tap])))

        # A lane inverts q in place of negating it, and the foot makes up the 1.
        foot = registered(m, (pattern.foot - (pattern.negate & ~pattern.gated))[:EXCESS_BITS], fetched + 4)
        width = registered(m, pattern.width, fetched + 4)
        above = registered(m, (Const(-1, MAX_WIDTH + 1) << width)[: MAX_WIDTH + 1])
        controls = _Controls(
            subtract=registered(m, subtract),
            negate=registered(m, pattern.negate, fetched + 2),
            gated=registered(m, pattern.gated, fetched + 2),
            foot=foot,
            above=above,
            ceiling=registered(m, ~above[:MAX_WIDTH]),
        )
        counted = self._counted(m, pattern, fetched + 5)
        terms = [
            self._lane(m, [tap.word_select(lane, SAMPLE_BITS).as_signed() for tap in taps], controls, counts)
            for lane, counts in enumerate(counted)
        ]

        latency, time_bits = self.timing(config, self.hardware).latency, (config.samples - 1).bit_length()
        first = registered(m, tick.first, latency - 2)
        total = running_sum(m, adder_tree(m, terms), first, range(1 << (MAX_WIDTH + time_bits)))
        width = registered(m, width, latency - 1 - (Pattern.LATENCY + fetched + 4))
        share = registered(m, (total.shift_left(RAW_BITS - time_bits) >> width)[:RAW_BITS])
        m.d.comb += self.raw.eq(Cat(share[:-1], ~share[-1]))
        return m

    def _fetch(self, m: Module, window: Buffer, pattern: Pattern, tap: int) -> Value:
        """A tap's samples at the lanes' positions, `_fetch_latency` after the pattern, or 1 more if even.

        They straddle two words. The second is the one read for the next step; where the window or the
        dimension ends first, what is read in its place reaches only positions that are not counted.
        """
        config, lanes, words = self.config, self.hardware.lanes, self.hardware.words(self.config)
        shift_bits, bits = _shift_bits(config, self.hardware), min(config.input_bits, SAMPLE_BITS)
        offset = pattern.offsets[tap - 1] if tap else Const(0)
        lag = 1 - tap % 2 + (0 if tap else 1 + ceil_div(shift_bits, 2))

        precision = len(offset) + lanes.bit_length()
        skipped = times(m, offset, ceil_div(1 << precision, lanes))[precision:][: (words - 1).bit_length()]
        start = registered(m, times(m, pattern.channels[tap // 2], words) + skipped)
        step = registered(m, self.tick.step, Pattern.LATENCY + _ADDRESS_LATENCY - 1)
        m.d.comb += [
            window.addresses[tap].eq(registered(m, (start + step)[: len(window.addresses[tap])], 1 + lag)),
            window.reading[tap].eq(
                registered(m, self.tick.valid, Pattern.LATENCY + _ADDRESS_LATENCY + lag, reset=True)
            ),
        ]
        samples = window.words[tap]
        if tap:
            rest = registered(m, offset, 2 * PRODUCT_LATENCY) - times(m, skipped, lanes)
            rest = registered(m, rest[:shift_bits], RAM_LATENCY + 1 + lag)
            samples, furthest = Cat(registered(m, samples), samples), min(lanes, self.spec.reach(config)) - 1
            for top in range(shift_bits, 0, -2):
                low = max(top - 2, 0)
                kept = (lanes + (1 << low) - 1) * bits
                moves = range(0, min(furthest + 1, 1 << top), 1 << low)
                options = [named(m, samples[move * bits :], "moved", kept) for move in moves]
                samples = registered(m, _choose(m, rest[low:top], options))
                rest = registered(m, rest[:low])
        padding = Const(0, SAMPLE_BITS - bits)
        return named(m, Cat(Cat(padding, samples.word_select(lane, bits)) for lane in range(lanes)), "tap")

    def _counted(self, m: Module, pattern: Pattern, latency: int) -> Value:
        """For each lane, whether all its taps lie in the window, `latency` cycles after the pattern."""
        config, lanes = self.config, self.hardware.lanes
        one, two, three = pattern.offsets
        longest, three = registered(m, Mux(one > two, one, two)), registered(m, three)
        longest = registered(m, Mux(longest > three, longest, three))
        left = Signal(signed((config.samples + lanes).bit_length() + 1), reset_less=True)
        first = registered(m, self.tick.first, Pattern.LATENCY + 2)
        m.d.sync += left.eq(Mux(first, config.samples - longest, left - lanes))
        count = Mux(left[-1], 0, Mux(left > lanes, lanes, left))[: lanes.bit_length()]
        return registered(m, ~(Const(-1, lanes) << registered(m, count, latency - 4))[:lanes])

    @staticmethod
    def _lane(m: Module, z: list[Value], controls: _Controls, counted: Value) -> Value:
        """One position's part of the total, `_LANE_LATENCY` cycles after its samples."""
        p, q = (
            registered(m, (z[i] + z[i + 1] + controls.subtract)[: SAMPLE_BITS + 1].as_signed())
            for i in (0, 2)
        )
        flip = registered(m, controls.gated & Mux(controls.negate, ~q[-1] & q.any(), q[-1]))
        addend = registered(
            m, Mux(controls.gated, 0, q.as_unsigned() ^ controls.negate.replicate(len(q)))
        ).as_signed()
        s = (registered(m, p.as_unsigned()) ^ flip.replicate(len(p))).as_signed() + addend + flip
        excess = registered(m, (registered(m, s[:EXCESS_BITS]) - controls.foot)[:EXCESS_BITS])
        full = registered(m, (excess[:-1] & controls.above).any())
        kept = registered(m, counted & ~excess[-1])
        return registered(m, Mux(kept, Mux(full, controls.ceiling, registered(m, excess[:MAX_WIDTH])), 0))
