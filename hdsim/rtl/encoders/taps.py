"""The `taps` encoder: a soft count of the positions at which four samples pass a threshold."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed

from hdsim.model.design import Design
from hdsim.model.encoders.taps import MAX_STRIDE, RAW_BITS, SAMPLE_BITS, Taps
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


def _furthest(design: Design, hardware: Hardware) -> int:
    """The largest part of an offset that is less than a word, in positions visited."""
    spec: Any = design.encoder
    return min(hardware.lanes, ceil_div(spec.reach(design), spec.stride)) - 1


def _shift_bits(design: Design, hardware: Hardware) -> int:
    return _furthest(design, hardware).bit_length()


def _stride_latency(design: Design) -> int:
    """The stages that divide an offset by the stride, and one that picks the samples of its phase."""
    spec: Any = design.encoder
    return PRODUCT_LATENCY + 1 if spec.stride > 1 else 0


def _divide(pipe: Pipeline, name: str, value: Value, divisor: int, bits: int) -> Value:
    """The quotient, of `bits` bits, found by multiplying with a reciprocal."""
    precision = len(value) + divisor.bit_length()
    return times(pipe, name, value, ceil_div(1 << precision, divisor))[precision:][:bits]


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
    """Each tap reads its own copy of the window, `lanes` positions a cycle.

    A word holds `stride` times as many samples as there are lanes.
    """

    @staticmethod
    def timing(design: Design, hardware: Hardware) -> Timing:
        fetched = PatternDecoder.LATENCY + PRODUCT_LATENCY + RAM_LATENCY + _shifter_latency(design, hardware)
        fetched += _stride_latency(design)
        return Timing(hardware.words(design), fetched + tree_latency(hardware.lanes) + _OWN_STAGES)

    @staticmethod
    def buffers(design: Design, hardware: Hardware) -> dict[str, BufferShape]:
        spec: Any = design.encoder
        size, words = hardware.samples_per_beat, hardware.words(design)
        bits, parts = size * min(design.input_bits, SAMPLE_BITS), spec.stride * hardware.lanes // size
        return {"window": BufferShape(bits, parts, design.channels * words, design.dim * words, copies=_TAPS)}

    @staticmethod
    def logic(design: Design, hardware: Hardware) -> Logic:
        spec: Any = design.encoder
        lanes, moves = hardware.lanes, (hardware.lanes - 1).bit_length() + spec.stride - 1
        terms = {
            "taps": 1,
            "taps lanes": lanes,
            "ratio lanes": lanes * any(kind.ratio for kind in spec.kinds),
        }
        return Logic(terms=terms | {"taps shifter": 3 * lanes * min(design.input_bits, SAMPLE_BITS) * moves})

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
        choices = (*pattern.levels, pattern.negate, pattern.gated, pattern.ratio, pattern.width, pattern.foot)
        pipe.inputs(*pattern.channels, *pattern.offsets, *choices, stage=pattern.LATENCY)
        subtract = [pipe.wire(f"subtract{pair}", ~level) for pair, level in enumerate(pattern.levels)]
        taps = self._taps(pipe, window, pattern, subtract)

        # In a sum a lane inverts q in place of negating it, and the foot makes up the 1.
        ratio = pattern.ratio if any(kind.ratio for kind in self.spec.kinds) else Const(0)
        inverted = pattern.negate & ~pattern.gated & ~ratio
        lift = pipe.register("lift", (inverted - pattern.foot)[:EXCESS_BITS])
        lanes = [pipe.scope(f"lane{i}") for i in range(self.hardware.lanes)]
        excesses = []
        for i, lane in enumerate(lanes):
            z = [tap.word_select(i, SAMPLE_BITS).as_signed() for tap in taps]
            total, carry = self._combine(lane, z, subtract, pattern, ratio)
            excesses.append(lane.register("excess", (total + lift + carry)[:EXCESS_BITS]))
        terms = self._ramps(pipe, lanes, excesses, pattern)

        time_bits = self.spec.time_bits(design)
        shape = range(1 << (MAX_WIDTH + time_bits))
        total = running_sum(pipe, "total", tree(pipe, "terms", terms), tick.first, shape)
        share = pipe.register("share", (total.shift_left(RAW_BITS - time_bits) >> pattern.width)[:RAW_BITS])
        self.deliver(pipe, Cat(share[:-1], ~share[-1]))
        return m

    def _taps(
        self, pipe: Pipeline, window: Buffer, pattern: PatternDecoder, subtract: list[Value]
    ) -> list[Value]:
        """Each tap's samples at the lanes' positions. The second of a pair is inverted, to `subtract` it."""
        design, lanes, words = self.design, self.hardware.lanes, self.hardware.words(self.design)
        starts = [
            times(pipe, f"channel{i}_start", channel, words) for i, channel in enumerate(pattern.channels)
        ]
        taps = []
        for tap, offset in enumerate([None, *pattern.offsets]):
            part, start, second = pipe.scope(f"tap{tap}"), starts[tap // 2], tap % 2
            phase: Value = Const(0)
            if offset is not None:
                visited, phase = self._strides(part, offset)
                skipped, rest = self._split(part, visited)
                start += skipped
            start = part.register("start", start)
            address = part.register("address", (start + self.tick.step)[: len(window.addresses[tap])])
            # An address is cheaper to delay than samples, so a tap with fewer stages ahead of it reads later.
            spare = (0 if second else 1) + (_shifter_latency(design, self.hardware) if offset is None else 0)
            spare += PRODUCT_LATENCY if offset is None and self.spec.stride > 1 else 0
            word = window.read(part, part.at(part.stage(address) + spare, address), self.tick.valid, tap)
            samples = self._of_phase(part, word, phase)
            if offset is not None:
                samples = self._shift(part, samples, rest)
            bits = min(design.input_bits, SAMPLE_BITS)
            padding = Const(0, SAMPLE_BITS - bits)
            samples = part.wire(
                "samples", Cat(Cat(padding, samples.word_select(i, bits)) for i in range(lanes))
            )
            if second:
                samples = part.register("inverted", samples ^ subtract[tap // 2].replicate(len(samples)))
            taps.append(samples)
        return taps

    def _strides(self, pipe: Pipeline, offset: Value) -> tuple[Value, Value]:
        """The whole strides in `offset`, and the samples left over."""
        stride = self.spec.stride
        if stride == 1:
            return offset, Const(0)
        whole = _divide(pipe, "strides", offset, stride, len(offset))
        return whole, pipe.wire("phase", offset - times(pipe, "stridden", whole, stride), range(stride))

    def _of_phase(self, pipe: Pipeline, word: Value, phase: Value) -> Value:
        """Every `stride`th sample of `word`, from number `phase` on."""
        stride, lanes, bits = self.spec.stride, self.hardware.lanes, min(self.design.input_bits, SAMPLE_BITS)
        if stride == 1:
            return word
        chosen = [word.word_select(lane, stride * bits).word_select(phase, bits) for lane in range(lanes)]
        return pipe.register("visited", Cat(chosen))

    def _split(self, pipe: Pipeline, offset: Value) -> tuple[Value, Value]:
        """The whole words in `offset`, and the positions left over."""
        lanes, words = self.hardware.lanes, self.hardware.words(self.design)
        skipped = _divide(pipe, "quotient", offset, lanes, (words - 1).bit_length())
        rest = offset - times(pipe, "skipped", skipped, lanes)
        return skipped, pipe.wire("rest", rest, _shift_bits(self.design, self.hardware))

    def _shift(self, pipe: Pipeline, word: Value, rest: Value) -> Value:
        """The samples that begin `rest` places into `word`, `_shifter_latency` stages later.

        They straddle two words. The second is the one read for the next step; where the window or the
        dimension ends first, what is read in its place reaches only positions that are not counted.
        """
        lanes, bits = self.hardware.lanes, min(self.design.input_bits, SAMPLE_BITS)
        furthest = _furthest(self.design, self.hardware)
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
    def _combine(
        pipe: Pipeline, z: list[Value], subtract: list[Value], pattern: PatternDecoder, ratio: Value
    ) -> tuple[Value, Value]:
        """What one position's pairs p and q come to, and a 1 that is still to be added in a ratio."""
        negate, gated = pattern.negate, pattern.gated
        p = pipe.register("p", (z[0] + z[1] + subtract[0])[: SAMPLE_BITS + 1].as_signed())
        q = pipe.register("q", (z[2] + z[3] + subtract[1])[: SAMPLE_BITS + 1].as_signed())
        flip = pipe.register("flip", (gated & Mux(negate, ~q[-1] & q.any(), q[-1])) | (ratio & p[-1]))
        weighed, invert = Mux(ratio & negate, q.shift_left(1), q), Mux(ratio, ~q[-1], negate)
        addend = pipe.register(
            "addend", Mux(gated, 0, weighed.as_unsigned() ^ invert.replicate(len(weighed)))
        )
        flipped = p.as_unsigned() ^ flip.replicate(len(p))
        total = pipe.register("sum", (flipped.as_signed() + addend.as_signed() + flip)[:EXCESS_BITS])
        return total, pipe.register("carry", ratio & ~q[-1])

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
        positions, stride, bits = samples - longest, self.spec.stride, (samples + MAX_STRIDE).bit_length()
        if stride > 1:
            positions = _divide(
                pipe, "positions", pipe.register("spanned", (positions + stride - 1)[:bits]), stride, bits
            )
        first = pipe.at(pipe.stage(positions), self.tick.first)
        pipe.m.d.sync += left.eq(Mux(first, positions, left - lanes))
        pipe.inputs(left, stage=pipe.stage(positions) + 1)
        return pipe.wire("count", Mux(left[-1], 0, Mux(left > lanes, lanes, left)), range(lanes + 1))
