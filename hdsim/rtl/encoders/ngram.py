"""The `ngram` encoder: counts the n-grams whose bound product is -1, `lanes` positions a cycle."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from hdsim.model.config import Config
from hdsim.rtl.encoder import Encoder, Timing
from hdsim.rtl.encoders.buffer import BufferShape
from hdsim.rtl.encoders.window import within
from hdsim.rtl.hardware import Hardware, ceil_div
from hdsim.rtl.lib.generator import Generator
from hdsim.rtl.lib.pipeline import RAM_LATENCY, count_latency, count_ones, registered, running_sum
from hdsim.rtl.lib.procedure import Procedure


class Ngram(Encoder):
    """Buffers the window's levels, and reads all of them for each dimension."""

    @staticmethod
    def timing(config: Config, hardware: Hardware) -> Timing:
        latency = RAM_LATENCY + 2 + count_latency(hardware.lanes) + 2
        return Timing(config.channels * hardware.words(config), latency)

    @staticmethod
    def buffers(config: Config, hardware: Hardware) -> dict[str, BufferShape]:
        spec: Any = config.encoder
        size, depth = hardware.samples_per_beat, config.channels * hardware.words(config)
        return {
            "window": BufferShape(size * spec.level_bits, hardware.lanes // size, depth, config.dim * depth)
        }

    @staticmethod
    def draw(m: Module, p: Procedure, config: Config, dim: Signal, generator: Generator) -> Value:
        switch, negate = config.memories["encoder"].fields
        word, words = generator.word, ceil_div(negate.count, 32)
        switches = Signal(switch.bits * switch.count)
        signatures = Signal(32 * words)
        column = Signal.like(dim)
        sample = Signal(range(switch.count))
        index = Signal(range(words + 1))
        m.d.comb += [generator.dimension.eq(column), generator.index.eq(index)]
        p.do(column.eq(dim), index.eq(0))
        with p.each(sample, switch.count):  # from the n-gram's last sample back
            p.call(generator)
            level = Mux(word[0], word[1 : 1 + switch.bits], 0)
            p.do(switches.eq(Cat(level, switches)), column.eq(Mux(column == 0, config.dim - 1, column - 1)))
        p.do(column.eq(dim))
        with p.each(index, words + 1, 1):
            p.call(generator)
            p.do(signatures.eq(Cat(signatures[32:], word)))
        return Cat(switches, signatures)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, tick, lanes = self.config, self.tick, self.hardware.lanes
        n, bits, words = self.spec.n, self.spec.level_bits, self.hardware.words(config)
        timing = self.timing(config, self.hardware)

        levels = Cat(Cat(sample[-bits:-1], ~sample[-1]) for sample in self.beat.samples)
        window = self.buffer(m, "window")
        m.d.comb += [
            window.part.eq(levels),
            window.valid.eq(self.beat.valid),
            window.last.eq(self.beat.last),
            window.reading.eq(tick.valid),
            window.addresses[0].eq(tick.step),
            self.loaded.eq(self.beat.final),
        ]

        # These two follow the ticks by a cycle.
        word = Signal(range(words), reset_less=True)
        negate = Signal(config.channels, reset_less=True)
        m.d.sync += word.eq(word + 1)
        with m.If(tick.first):
            m.d.sync += [word.eq(0), negate.eq(Cat(self.numbers("negate")))]
        with m.Elif(word == words - 1):
            m.d.sync += [word.eq(0), negate.eq(negate[1:])]

        # A lane handles the n-gram that ends at its sample, so the earlier samples' bits are moved up to it.
        odd = registered(m, negate[0], RAM_LATENCY).replicate(lanes)
        for i, switch in enumerate(self.numbers("switch")):
            switch = registered(m, switch, RAM_LATENCY)
            below = registered(m, Cat(window.words[0].word_select(k, bits) < switch for k in range(lanes)))
            carried = Signal(n - 1 - i, reset_less=True)
            m.d.sync += carried.eq(Cat(carried, below)[lanes:])
            odd ^= Cat(carried, below)[:lanes]
        whole = registered(m, within(registered(m, word), lanes, range(n - 1, config.samples)))
        count = count_ones(m, registered(m, odd & whole))

        terms = config.channels * self.spec.positions(config)
        negative = running_sum(m, count, registered(m, tick.first, timing.latency - 2), range(terms + 1))
        m.d.comb += self.raw.eq(registered(m, terms - negative.shift_left(1)))
        return m
