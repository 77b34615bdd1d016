"""The `ngram` encoder: counts the n-grams whose bound product is -1, `lanes` positions a cycle."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from hdsim.model.design import Design
from hdsim.model.encoders.ngram import Ngram
from hdsim.rtl.encoder import Encoder, Timing
from hdsim.rtl.encoders.buffer import BufferShape
from hdsim.rtl.encoders.window import within
from hdsim.rtl.hardware import Hardware, ceil_div
from hdsim.rtl.lib.generator import WORD_BITS, Generator
from hdsim.rtl.lib.operators import count_latency, count_ones, running_sum
from hdsim.rtl.lib.pipeline import Pipeline
from hdsim.rtl.lib.procedure import Procedure
from hdsim.rtl.lib.ram import RAM_LATENCY
from hdsim.rtl.logic import Logic

_OWN_STAGES = 4  # below, negative, negatives and balance


@Ngram.implemented("rtl")
class NgramEncoder(Encoder):
    """Buffers the window's levels, and reads all of them for each dimension."""

    @staticmethod
    def timing(design: Design, hardware: Hardware) -> Timing:
        latency = RAM_LATENCY + count_latency(hardware.lanes) + _OWN_STAGES
        return Timing(design.channels * hardware.words(design), latency)

    @staticmethod
    def buffers(design: Design, hardware: Hardware) -> dict[str, BufferShape]:
        spec: Any = design.encoder
        size, depth = hardware.samples_per_beat, design.channels * hardware.words(design)
        return {
            "window": BufferShape(size * spec.level_bits, hardware.lanes // size, depth, design.dim * depth)
        }

    @staticmethod
    def logic(design: Design, hardware: Hardware) -> Logic:
        spec: Any = design.encoder
        comparisons = hardware.lanes * spec.n * spec.level_bits
        return Logic(
            terms={
                "ngram lanes": hardware.lanes,
                "ngram comparisons": comparisons,
                "serialised bits": design.channels,
            }
        )

    @staticmethod
    def draw(m: Module, p: Procedure, design: Design, dim: Signal, generator: Generator) -> Value:
        switch, negate = design.memories["encoder"].fields
        word, words = generator.word, ceil_div(negate.count, WORD_BITS)
        switches = Signal(switch.bits * switch.count)
        signatures = Signal(WORD_BITS * words)
        column = Signal.like(dim)
        sample = Signal(range(switch.count))
        index = Signal(range(words + 1))
        m.d.comb += [generator.dimension.eq(column), generator.index.eq(index)]
        p.do(column.eq(dim), index.eq(0))
        with p.each(sample, switch.count):  # from the n-gram's last sample back
            p.call(generator)
            level = Mux(word[0], word[1 : 1 + switch.bits], 0)
            p.do(switches.eq(Cat(level, switches)), column.eq(Mux(column == 0, design.dim - 1, column - 1)))
        p.do(column.eq(dim))
        with p.each(index, words + 1, 1):
            p.call(generator)
            p.do(signatures.eq(Cat(signatures[WORD_BITS:], word)))
        return Cat(switches, signatures)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        design, tick, lanes = self.design, self.tick, self.hardware.lanes
        n, bits = self.spec.n, self.spec.level_bits

        window = self.sample_buffer(m, "window", Cat(Cat(x[-bits:-1], ~x[-1]) for x in self.beat.samples))
        pipe = self.pipeline(m)
        levels = window.read(pipe, tick.step, tick.valid)
        place, negate = self._follow(pipe)
        # A lane handles the n-gram that ends at its sample, so the earlier samples' bits are moved up to it.
        odd = negate.replicate(lanes)
        for i, switch in enumerate(self.numbers("switch")):
            below = pipe.register(
                f"below{i}", Cat(levels.word_select(k, bits) < switch for k in range(lanes))
            )
            carried = Signal(n - 1 - i, name=f"carried{i}", reset_less=True)
            m.d.sync += carried.eq(Cat(carried, below)[lanes:])
            pipe.inputs(carried, stage=pipe.stage(below))
            odd ^= Cat(carried, below)[:lanes]
        place = pipe.at(pipe.stage(levels), place)
        whole = pipe.register("whole", within(place, lanes, range(n - 1, design.samples)))
        count = count_ones(pipe, "count", pipe.register("negative", odd & whole))

        terms = design.channels * self.spec.positions(design)
        negatives = running_sum(pipe, "negatives", count, tick.first, range(terms + 1))
        self.deliver(pipe, pipe.register("balance", terms - negatives.shift_left(1)))
        return m

    def _follow(self, pipe: Pipeline) -> tuple[Value, Value]:
        """Which word of its channel a tick reads, and whether that channel's n-grams are negated."""
        m, words = pipe.m, self.hardware.words(self.design)
        place = Signal(range(words), reset_less=True)
        signs = Signal(self.design.channels, reset_less=True)
        m.d.sync += place.eq(place + 1)
        with m.If(self.tick.first):
            m.d.sync += [place.eq(0), signs.eq(Cat(self.numbers("negate")))]
        with m.Elif(place == words - 1):
            m.d.sync += [place.eq(0), signs.eq(signs[1:])]
        return pipe.enter("place", place, stage=1), pipe.enter("negated", signs[0], stage=1)
