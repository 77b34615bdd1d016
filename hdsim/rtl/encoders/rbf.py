"""The `rbf` encoder: n-gram features as samples arrive, then a projection and a sine for each dimension."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import Out

from hdsim.model.config import Config
from hdsim.model.encoders.rbf import GAIN_SHIFT, PHASE_BITS, SINE
from hdsim.rtl.encoder import Encoder, Timing
from hdsim.rtl.encoders.buffer import BufferShape
from hdsim.rtl.encoders.window import within
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.infer.scale import ScaledSweep, scaled_layout
from hdsim.rtl.lib.arithmetic import rounded
from hdsim.rtl.lib.generator import Generator
from hdsim.rtl.lib.memory import read_latency
from hdsim.rtl.lib.pipeline import (
    PRODUCT_LATENCY,
    RAM_LATENCY,
    adder_tree,
    count_latency,
    count_ones,
    named,
    product,
    registered,
    running_sum,
    serialised,
    tree_latency,
)
from hdsim.rtl.lib.procedure import Procedure

#: Reading a raw feature takes as long as reading its calibration ever does.
_FETCH_LATENCY = read_latency("secded")


class Rbf(Encoder):
    """Keeps the window's features rather than its samples. They leave on `features` as they are scaled."""

    @staticmethod
    def timing(config: Config, hardware: Hardware) -> Timing:
        spec: Any = config.encoder
        summed = spec.n + tree_latency(hardware.samples_per_beat) + 1
        projected = RAM_LATENCY + 1 + tree_latency(hardware.lanes) + 1
        return Timing(
            steps=hardware.words(config),
            latency=projected + PRODUCT_LATENCY + 1 + RAM_LATENCY,
            preparation=summed + ScaledSweep.cycles(spec.features(config), 1, _FETCH_LATENCY),
        )

    @staticmethod
    def buffers(config: Config, hardware: Hardware) -> dict[str, BufferShape]:
        spec: Any = config.encoder
        scale, words = spec.feature_scale(config), hardware.words(config)
        return {
            "sums": BufferShape(scale.raw_bits << (spec.n - 1), 1, config.channels, spec.features(config)),
            "scaled": BufferShape(scale.bits, hardware.lanes, words, config.dim * words),
        }

    @staticmethod
    def extra_ports(config: Config) -> dict[str, wiring.Member]:
        spec: Any = config.encoder
        layout = scaled_layout(spec.feature_scale(config), spec.features(config))
        return {"features": Out(stream.Signature(layout))}

    @staticmethod
    def draw(m: Module, p: Procedure, config: Config, dim: Signal, generator: Generator) -> Value:
        base, phase = config.memories["encoder"].fields
        bases = Signal(base.bits * base.count)
        turn = Signal(phase.bits)
        index = Signal(range(base.count + 1))
        m.d.comb += [generator.dimension.eq(dim), generator.index.eq(index)]
        tosses = (1 << base.bits) - 1
        code = count_ones(m, generator.word[:tosses]) - (1 << base.bits - 1)
        p.do(index.eq(0))
        p.call(generator)
        p.do(turn.eq(generator.word))
        with p.each(index, base.count + 1, 1):
            p.call(generator)
            p.wait(count_latency(tosses))
            p.do(bases.eq(Cat(bases[base.bits :], code)))
        return Cat(bases, turn)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self._scale_features(m, *self._sum_products(m))
        self._project(m)
        return m

    def _sum_products(self, m: Module) -> tuple[list[Signal], Value, Value]:
        """A channel's raw features, a pulse when they are complete, and a pulse if it is the final one."""
        config, beat, n = self.config, self.beat, self.spec.n
        size, bits = self.hardware.samples_per_beat, config.input_bits
        history = [Signal(signed(bits), name="history", reset_less=True) for _ in range(n - 1)]
        samples = [*history, *beat.samples]
        with m.If(beat.valid):
            m.d.sync += [old.eq(new) for old, new in zip(history, samples[size:], strict=True)]

        # Every product has the first sample as a factor, so zeroing it drops an n-gram that is not whole.
        whole = named(m, within(beat.index, size, range(n - 1, config.samples)), "whole")
        lanes = []
        for lane in range(size):
            terms = [registered(m, Mux(beat.valid & whole[lane], samples[lane], 0))]
            for i in range(1, n):
                sample = registered(m, samples[lane + i], i)
                terms += [(term * sample)[bits - 1 : 2 * bits].as_signed() for term in terms]
                terms = [registered(m, term) for term in terms]
            lanes.append(terms)

        latency = n + tree_latency(size)
        first = registered(m, beat.valid & (beat.index == 0), latency)
        shape = signed(self.spec.feature_scale(config).raw_bits)
        sums = [running_sum(m, adder_tree(m, terms), first, shape) for terms in zip(*lanes, strict=True)]
        ends = registered(m, Cat(beat.last, beat.final), latency + 1, reset=True)
        return sums, ends[0], ends[1]

    def _scale_features(self, m: Module, sums: list[Signal], complete: Value, final: Value) -> None:
        """Hold the raw features until the window ends, then send them through their scale stage."""
        scale, place_bits = self.spec.feature_scale(self.config), self.spec.n - 1
        held = self.buffer(m, "sums")
        m.submodules.scale = sweep = ScaledSweep(
            scale, self.stores["features"], steps=1, latency=_FETCH_LATENCY
        )
        channel = Array(held.words[0].word_select(k, scale.raw_bits) for k in range(len(sums)))
        raw = channel[registered(m, sweep.tick.index[:place_bits], RAM_LATENCY)].as_value()
        wiring.connect(m, sweep.results, wiring.flipped(self.features))
        m.d.comb += [
            held.part.eq(Cat(sums)),
            held.valid.eq(complete),
            held.reading.eq(sweep.tick.valid),
            held.addresses[0].eq(sweep.tick.index[place_bits:]),
            sweep.start.eq(final),
            sweep.raw.eq(registered(m, raw, _FETCH_LATENCY - RAM_LATENCY)),
            self.saturated.eq(sweep.saturated),
        ]

    def _project(self, m: Module) -> None:
        """Keep the scaled features, and look up the sine of each dimension's projection of them."""
        config, tick, lanes, feature = self.config, self.tick, self.hardware.lanes, self.features.payload
        bits = len(feature.element)
        held = self.buffer(m, "scaled")
        m.d.comb += [
            held.part.eq(feature.element),
            held.valid.eq(self.features.valid & self.features.ready),
            held.last.eq(feature.last),
            held.reading.eq(tick.valid),
            held.addresses[0].eq(tick.step),
            self.loaded.eq(held.valid & feature.last),
        ]

        values = [Cat(1, code).as_signed() for code in self.numbers("base")]
        bases = serialised(m, tick.first, [values[i : i + lanes] for i in range(0, len(values), lanes)])
        terms = [
            registered(m, registered(m, base) * held.words[0].word_select(lane, bits).as_signed())
            for lane, base in enumerate(bases)
        ]
        summed = RAM_LATENCY + 1 + tree_latency(len(terms))
        padding = tree_latency(lanes) - tree_latency(len(terms))
        shape = signed(len(terms[0]) + (len(values) - 1).bit_length())
        projection = running_sum(m, adder_tree(m, terms), registered(m, tick.first, summed), shape)

        turned = product(m, registered(m, projection, padding), Const(self.spec.gain(config)))
        phase = registered(m, self.numbers("phase")[0], summed + padding + 1 + PRODUCT_LATENCY)
        angle = (rounded(turned, GAIN_SHIFT, config.element_rounding) + phase)[:PHASE_BITS]
        m.submodules.sine = sine = Memory(shape=self.raw.shape(), depth=len(SINE), init=SINE.tolist())
        table = sine.read_port()
        m.d.comb += table.en.eq(
            registered(m, tick.last, self.timing(config, self.hardware).latency - RAM_LATENCY)
        )
        m.d.comb += [table.addr.eq(registered(m, angle)), self.raw.eq(registered(m, table.data))]
