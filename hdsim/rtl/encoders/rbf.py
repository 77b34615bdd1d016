"""The `rbf` encoder: n-gram features as samples arrive, then a projection and a sine for each dimension."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.memory import Memory

from hdsim.model.design import Design
from hdsim.model.encoders.rbf import BASE_BITS, GAIN_SHIFT, PHASE_BITS, SINE, Rbf
from hdsim.rtl.encoder import Encoder, Timing
from hdsim.rtl.encoders.buffer import BufferShape
from hdsim.rtl.encoders.window import within
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.infer.scale import ScaledSweep
from hdsim.rtl.lib.arithmetic import rounded
from hdsim.rtl.lib.generator import Generator
from hdsim.rtl.lib.memory import read_latency
from hdsim.rtl.lib.operators import (
    PRODUCT_LATENCY,
    count_ones,
    product,
    running_sum,
    serialised,
    tree,
    tree_latency,
)
from hdsim.rtl.lib.pipeline import Pipeline
from hdsim.rtl.lib.procedure import Procedure
from hdsim.rtl.lib.ram import RAM_LATENCY, fetch
from hdsim.rtl.logic import Logic, Rom

#: Reading a raw feature takes as long as reading its calibration ever does.
_FETCH_LATENCY = read_latency("secded")
_OWN_STAGES = 3  # term, projection and angle


@Rbf.implemented("rtl")
class RbfEncoder(Encoder):
    """Keeps the window's features rather than its samples. They leave on `features` as they are scaled."""

    @staticmethod
    def timing(design: Design, hardware: Hardware) -> Timing:
        spec: Any = design.encoder
        summed = spec.n + tree_latency(hardware.samples_per_beat) + 1
        return Timing(
            steps=hardware.words(design),
            latency=RAM_LATENCY + tree_latency(hardware.lanes) + PRODUCT_LATENCY + RAM_LATENCY + _OWN_STAGES,
            preparation=summed + ScaledSweep.cycles(spec.features(design), 1, _FETCH_LATENCY),
        )

    @staticmethod
    def buffers(design: Design, hardware: Hardware) -> dict[str, BufferShape]:
        spec: Any = design.encoder
        scale, words = spec.feature_scale(design), hardware.words(design)
        return {
            "sums": BufferShape(scale.raw_bits << (spec.n - 1), 1, design.channels, spec.features(design)),
            "scaled": BufferShape(scale.bits, hardware.lanes, words, design.dim * words),
        }

    @staticmethod
    def logic(design: Design, hardware: Hardware) -> Logic:
        spec: Any = design.encoder
        lanes, size, products = hardware.lanes, hardware.samples_per_beat, 1 << (spec.n - 1)
        terms = {
            "rbf": 1,
            "rbf lanes": lanes,
            "rbf products": (size + 1) * design.input_bits * products,
            "serialised bits": (hardware.words(design) - 1) * lanes * (BASE_BITS + 1),
        }
        sine = Rom(len(SINE), design.scale.raw_bits, reads=design.dim)
        return Logic(multipliers=lanes + size * (products - 1) + 2, terms=terms, roms={"sine": sine})

    @staticmethod
    def draw(m: Module, p: Procedure, design: Design, dim: Signal, generator: Generator) -> Value:
        base, phase = design.memories["encoder"].fields
        bases = Signal(base.bits * base.count)
        turn = Signal(phase.bits)
        index = Signal(range(base.count + 1))
        m.d.comb += [generator.dimension.eq(dim), generator.index.eq(index)]
        pipe = Pipeline(m)
        tosses = pipe.enter("tosses", generator.word[: (1 << base.bits) - 1])
        code = count_ones(pipe, "heads", tosses) - (1 << (base.bits - 1))
        p.do(index.eq(0))
        p.call(generator)
        p.do(turn.eq(generator.word))
        with p.each(index, base.count + 1, 1):
            p.call(generator)
            p.wait(pipe.stage(code))
            p.do(bases.eq(Cat(bases[base.bits :], code)))
        return Cat(bases, turn)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self._scale_features(m, *self._sum_products(m))
        self._project(m)
        return m

    def _sum_products(self, m: Module) -> tuple[list[Signal], Value, Value]:
        """A channel's raw features, a pulse when they are complete, and a pulse if it is the final one."""
        design, beat, n = self.design, self.beat, self.spec.n
        size, bits = self.hardware.samples_per_beat, design.input_bits
        history = [Signal(signed(bits), name=f"history{i}", reset_less=True) for i in range(n - 1)]
        pipe = Pipeline(m)
        pipe.inputs(*history)
        samples = [*history, *(pipe.enter(f"sample{i}", sample) for i, sample in enumerate(beat.samples))]
        with m.If(beat.valid):
            m.d.sync += [old.eq(new) for old, new in zip(history, samples[size:], strict=True)]

        # Every product has the first sample as a factor, so zeroing it drops an n-gram that is not whole.
        whole = pipe.enter(
            "whole", Mux(beat.valid, within(beat.index, size, range(n - 1, design.samples)), 0)
        )
        lanes = []
        for lane in range(size):
            terms = [pipe.register(f"lane{lane}_term0", Mux(whole[lane], samples[lane], 0))]
            for sample in samples[lane + 1 : lane + n]:
                products = [(term * sample)[bits - 1 : 2 * bits].as_signed() for term in terms]
                products = [
                    pipe.register(f"lane{lane}_term{k}", x) for k, x in enumerate(products, len(terms))
                ]
                terms = pipe.align(*terms, *products)
            lanes.append(terms)

        first = pipe.enter("first_beat", beat.valid & (beat.index == 0))
        shape = signed(self.spec.feature_scale(design).raw_bits)
        sums = [
            running_sum(pipe, f"feature{k}", tree(pipe, f"feature{k}_terms", terms), first, shape)
            for k, terms in enumerate(zip(*lanes, strict=True))
        ]
        last = pipe.enter("last_beat", beat.last, reset=True)
        final = pipe.enter("final_beat", beat.final, reset=True)
        return sums, pipe.at(pipe.stage(*sums), last), pipe.at(pipe.stage(*sums), final)

    def _scale_features(self, m: Module, sums: list[Signal], complete: Value, final: Value) -> None:
        """Hold the raw features until the window ends, then send them through their scale stage."""
        scale, place_bits = self.spec.feature_scale(self.design), self.spec.n - 1
        held = self.buffer(m, "sums")
        m.submodules.scale = sweep = ScaledSweep(
            scale, self.stores["features"], steps=1, latency=_FETCH_LATENCY
        )
        pipe = Pipeline(m).scope("sums")
        pipe.inputs(sweep.tick)
        place = pipe.wire("place", sweep.tick.index[:place_bits])
        word = held.read(pipe, sweep.tick.index[place_bits:], sweep.tick.valid)
        raw = pipe.wire("raw", Array(word.word_select(k, scale.raw_bits) for k in range(len(sums)))[place])
        wiring.connect(m, sweep.results, wiring.flipped(self.features))
        m.d.comb += [
            held.part.eq(Cat(sums)),
            held.valid.eq(complete),
            sweep.start.eq(final),
            sweep.raw.eq(pipe.at(sweep.latency, raw)),
            self.saturated.eq(sweep.saturated),
        ]

    def _project(self, m: Module) -> None:
        """Keep the scaled features, and look up the sine of each dimension's projection of them."""
        design, tick, lanes, feature = self.design, self.tick, self.hardware.lanes, self.features.payload
        bits = len(feature.element)
        held = self.buffer(m, "scaled")
        m.d.comb += [
            held.part.eq(feature.element),
            held.valid.eq(self.features.valid & self.features.ready),
            held.last.eq(feature.last),
            self.loaded.eq(held.valid & feature.last),
        ]

        pipe = self.pipeline(m)
        features = held.read(pipe, tick.step, tick.valid)
        values = [Cat(1, code).as_signed() for code in self.numbers("base")]
        bases = serialised(
            pipe, "bases", tick.first, [values[i : i + lanes] for i in range(0, len(values), lanes)]
        )
        terms = [
            pipe.register(f"term{lane}", base * features.word_select(lane, bits).as_signed())
            for lane, base in enumerate(bases)
        ]
        shape = signed(len(terms[0]) + (len(values) - 1).bit_length())
        projection = running_sum(pipe, "projection", tree(pipe, "terms", terms), tick.first, shape)

        turned = product(pipe, "turned", projection, Const(self.spec.gain(design)))
        (phase,) = self.numbers("phase")
        angle = pipe.register(
            "angle", (rounded(turned, GAIN_SHIFT, design.element_rounding) + phase)[:PHASE_BITS]
        )
        m.submodules.sine_table = table = Memory(shape=self.raw.shape(), depth=len(SINE), init=SINE.tolist())
        sines = table.read_port()
        self.deliver(pipe, fetch(pipe, "sine", sines, angle, tick.last))
