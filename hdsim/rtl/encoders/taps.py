"""The `taps` encoder: a soft count of the positions at which four samples pass a threshold."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed

from hdsim.model.design import Design
from hdsim.model.encoders.taps import RAW_BITS, SAMPLE_BITS, Taps
from hdsim.rtl.encoder import Encoder, Timing
from hdsim.rtl.encoders.buffer import Buffer, BufferShape
from hdsim.rtl.encoders.pattern import EXCESS_BITS, MAX_WIDTH, PatternDecoder
from hdsim.rtl.hardware import Hardware, ceil_div
from hdsim.rtl.lib.generator import Generator
from hdsim.rtl.lib.operators import PRODUCT_LATENCY, running_sum, times, tree, tree_latency
from hdsim.rtl.lib.pipeline import Pipeline
from hdsim.rtl.lib.procedure import Procedure
from hdsim.rtl.lib.ram import RAM_LATENCY
from hdsim.rtl.logic import Logic

_TAPS = 4
_DIGIT_BITS = 2  # The shifter takes this many bits of an offset in each stage.
_OWN_STAGES = 11  # two for an address, one to invert, six in a lane, total and share


def _shift_bits(design: Design, hardware: Hardware) -> int:
    """Bits in the part of an offset that is less than a word."""
    spec: Any = design.encoder
    return (min(hardware.lanes, spec.reach(design)) - 1).bit_length()


def _shifter_latency(design: Design, hardware: Hardware) -> int:
    """A stage to wait for a second word, and one for each digit of the shift."""
    return 1 + ceil_div(_shift_bits(design, hardware), _DIGIT_BITS)


def _choose(pipe: Pipeline, digit: Value, options: list[Value]) -> Value:
    """One of two to four words. Four take two 4-input look-up tables a bit this way, and three as a tree."""
    lower = Mux(digit[0], options[1], options[0])
    if len(options) < 4:
        return Mux(digit[1], options[2], lower) if len(options) == 3 else lower
    either = pipe.wire("either", Mux(digit[1], digit[0].replicate(len(lower)), lower))
    return Mux(digit[1], (either & options[3]) | (~either & options[2]), either)


@Taps.implemented("rtl")
class TapsEncoder(Encoder):
    """Each tap reads its own copy of the window, `lanes` positions a cycle."""

    @staticmethod
    def timing(design: Design, hardware: Hardware) -> Timing:
        fetched = PatternDecoder.LATENCY + PRODUCT_LATENCY + RAM_LATENCY + _shifter_latency(design, hardware)
        return Timing(hardware.words(design), fetched + tree_latency(hardware.lanes) + _OWN_STAGES)

    @staticmethod
    def buffers(design: Design, hardware: Hardware) -> dict[str, BufferShape]:
        size, words = hardware.samples_per_beat, hardware.words(design)
        bits, parts = size * min(design.input_bits, SAMPLE_BITS), hardware.lanes // size
        return {"window": BufferShape(bits, parts, design.channels * words, design.dim * words, copies=_TAPS)}

    @staticmethod
    def logic(design: Design, hardware: Hardware) -> Logic:
        lanes = hardware.lanes
        shifter = 3 * lanes * min(design.input_bits, SAMPLE_BITS) * (lanes - 1).bit_length()
        return Logic(terms={"taps": 1, "taps lanes": lanes, "taps shifter": shifter})

    @staticmethod
    def draw(m: Module, p: Procedure, design: Design, dim: Signal, generator: Generator) -> Value:
        m.d.comb += generator.dimension.eq(dim)
        p.call(generator)
        return generator.word

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        design, tick = self.design, self.tick
        m.submodules.pattern = pattern = PatternDecoder(design)
        kept = Cat(sample[-min(len(sample), SAMPLE_BITS) :] for sample in self.beat.samples)
        window = self.sample_buffer(m, "window", kept)
        m.d.comb += pattern.word.eq(Cat(self.row, tick.index))

        pipe = self.pipeline(m)
        choices = (pattern.level, pattern.negate, pattern.gated, pattern.width, pattern.foot)
        pipe.inputs(*pattern.channels, *pattern.offsets, *choices, stage=pattern.LATENCY)
        subtract = pipe.wire("subtract", ~pattern.level)
        taps = self._taps(pipe, window, pattern, subtract)

        # A lane inverts q in place of negating it, and the foot makes up the 1.
        foot = pipe.wire("lane_foot", pattern.foot - (pattern.negate & ~pattern.gated), EXCESS_BITS)
        lanes = [pipe.scope(f"lane{i}") for i in range(self.hardware.lanes)]
        excesses = []
        for i, lane in enumerate(lanes):
            z = [tap.word_select(i, SAMPLE_BITS).as_signed() for tap in taps]
            total = self._combine(lane, z, subtract, pattern)
            excesses.append(lane.register("excess", (total - foot)[:EXCESS_BITS]))
        terms = self._ramps(pipe, lanes, excesses, pattern)

        time_bits = self.spec.time_bits(design)
        shape = range(1 << (MAX_WIDTH + time_bits))
        total = running_sum(pipe, "total", tree(pipe, "terms", terms), tick.first, shape)
        share = pipe.register("share", (total.shift_left(RAW_BITS - time_bits) >> pattern.width)[:RAW_BITS])
        self.deliver(pipe, Cat(share[:-1], ~share[-1]))
        return m

    def _taps(self, pipe: Pipeline, window: Buffer, pattern: PatternDecoder, subtract: Value) -> list[Value]:
        """Each tap's samples at the lanes' positions. The second of a pair is inverted, to `subtract` it."""
        design, lanes, words = self.design, self.hardware.lanes, self.hardware.words(self.design)
        starts = [
            times(pipe, f"channel{i}_start", channel, words) for i, channel in enumerate(pattern.channels)
        ]
        taps = []
        for tap, offset in enumerate([None, *pattern.offsets]):
            part, start, second = pipe.scope(f"tap{tap}"), starts[tap // 2], tap % 2
            if offset is not None:
                skipped, rest = self._split(part, offset)
                start += skipped
            start = part.register("start", start)
            address = part.register("address", (start + self.tick.step)[: len(window.addresses[tap])])
            # An address is cheaper to delay than samples, so a tap with fewer stages ahead of it reads later.
            spare = (0 if second else 1) + (_shifter_latency(design, self.hardware) if offset is None else 0)
            samples = window.read(part, part.at(part.stage(address) + spare, address), self.tick.valid, tap)
            if offset is not None:
                samples = self._shift(part, samples, rest)
            bits = min(design.input_bits, SAMPLE_BITS)
            padding = Const(0, SAMPLE_BITS - bits)
            samples = part.wire(
                "samples", Cat(Cat(padding, samples.word_select(i, bits)) for i in range(lanes))
            )
            taps.append(
                part.register("inverted", samples ^ subtract.replicate(len(samples))) if second else samples
            )
        return taps

    def _split(self, pipe: Pipeline, offset: Value) -> tuple[Value, Value]:
        """The whole words in `offset`, found by multiplying with a reciprocal, and the samples left over."""
        lanes, words = self.hardware.lanes, self.hardware.words(self.design)
        precision = len(offset) + lanes.bit_length()
        quotient = times(pipe, "quotient", offset, ceil_div(1 << precision, lanes))
        skipped = quotient[precision:][: (words - 1).bit_length()]
        rest = offset - times(pipe, "skipped", skipped, lanes)
        return skipped, pipe.wire("rest", rest, _shift_bits(self.design, self.hardware))

    def _shift(self, pipe: Pipeline, word: Value, rest: Value) -> Value:
        """The samples that begin `rest` places into `word`, `_shifter_latency` stages later.

        They straddle two words. The second is the one read for the next step; where the window or the
        dimension ends first, what is read in its place reaches only positions that are not counted.
        """
        lanes, bits = self.hardware.lanes, min(self.design.input_bits, SAMPLE_BITS)
        furthest = min(lanes, self.spec.reach(self.design)) - 1
        samples = Cat(word, pipe.enter("next_word", word, pipe.stage(word) + 1))
        for top in range(len(rest), 0, -_DIGIT_BITS):
            low = max(top - _DIGIT_BITS, 0)
            part, kept = pipe.scope(f"shift{low}"), (lanes + (1 << low) - 1) * bits
            moves = range(0, min(furthest + 1, 1 << top), 1 << low)
            samples = pipe.at(pipe.stage(samples), samples)
            options = [part.wire(f"by{move}", samples[move * bits :], kept) for move in moves]
            samples = part.register("samples", _choose(part, rest[low:top], options))
        return samples

    @staticmethod
    def _combine(pipe: Pipeline, z: list[Value], subtract: Value, pattern: PatternDecoder) -> Value:
        """One position's pairs p and q, added, or else p with the sign that q gives it."""
        negate, gated = pattern.negate, pattern.gated
        p = pipe.register("p", (z[0] + z[1] + subtract)[: SAMPLE_BITS + 1].as_signed())
        q = pipe.register("q", (z[2] + z[3] + subtract)[: SAMPLE_BITS + 1].as_signed())
        flip = pipe.register("flip", gated & Mux(negate, ~q[-1] & q.any(), q[-1]))
        addend = pipe.register("addend", Mux(gated, 0, q.as_unsigned() ^ negate.replicate(len(q))))
        flipped = p.as_unsigned() ^ flip.replicate(len(p))
        return pipe.register("sum", (flipped.as_signed() + addend.as_signed() + flip)[:EXCESS_BITS])

    def _ramps(
        self, pipe: Pipeline, lanes: list[Pipeline], excesses: list[Value], pattern: PatternDecoder
    ) -> list[Value]:
        """Each lane's excess clamped to the ramp, or 0 if one of its taps lies beyond the window."""
        # The lanes share these masks. They are made just in time, as numbers are cheaper to delay.
        width, count = (
            pipe.at(pipe.stage(*excesses) - 1, x) for x in (pattern.width, self._count(pipe, pattern))
        )
        counted = pipe.register("counted", ~(Const(-1, len(lanes)) << count)[: len(lanes)])
        above = pipe.register("above", (Const(-1, MAX_WIDTH + 1) << width)[: MAX_WIDTH + 1])
        ceiling = pipe.register("ceiling", ~above[:MAX_WIDTH])
        terms = []
        for lane, excess, counts in zip(lanes, excesses, counted, strict=True):
            full = lane.register("full", (excess[:-1] & above).any())
            kept = lane.register("kept", counts & ~excess[-1])
            terms.append(lane.register("term", Mux(kept, Mux(full, ceiling, excess[:MAX_WIDTH]), 0)))
        return terms

    def _count(self, pipe: Pipeline, pattern: PatternDecoder) -> Value:
        """How many of a step's lanes have all their taps in the window."""
        samples, lanes = self.design.samples, self.hardware.lanes
        one, two, three = pattern.offsets
        longer = pipe.register("longer", Mux(one > two, one, two))
        longest = pipe.register("longest", Mux(longer > three, longer, three))
        left = Signal(signed((samples + lanes).bit_length() + 1), reset_less=True)
        first = pipe.at(pipe.stage(longest), self.tick.first)
        pipe.m.d.sync += left.eq(Mux(first, samples - longest, left - lanes))
        pipe.inputs(left, stage=pipe.stage(longest) + 1)
        return pipe.wire("count", Mux(left[-1], 0, Mux(left > lanes, lanes, left)), range(lanes + 1))
