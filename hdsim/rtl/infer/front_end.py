"""The front end: it passes a window's beats on, and follows them with the channels that it derives."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.design import Design
from hdsim.model.front_end import AXES, centres, reciprocal
from hdsim.rtl.encoders.buffer import BufferShape
from hdsim.rtl.encoders.window import beat_layout, within
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.lib.arithmetic import saturated
from hdsim.rtl.lib.operators import PRODUCT_LATENCY, lookup, running_sum, times, tree, tree_latency
from hdsim.rtl.lib.pipeline import Pipeline, registered
from hdsim.rtl.lib.ram import RAM_LATENCY, fetch, ram
from hdsim.rtl.logic import Logic

_HYPOTENUSE_STAGES = 3
#: From a step to its beat: an address, the RAM, the offset, magnitudes, two hypotenuses, centring and output.
_STEP_LATENCY = 1 + RAM_LATENCY + 2 + 2 * _HYPOTENUSE_STAGES + 2


def _steps(design: Design, hardware: Hardware) -> int:
    """A step takes the lengths of one beat. A part along gravity is the difference of two."""
    return hardware.beats(design) * sum(2 if triple.leads else 3 for triple in design.front_end.triples)


def _mean_latency(hardware: Hardware) -> int:
    """From a channel's last beat to its mean: masking, the two sums and the division."""
    return 1 + tree_latency(hardware.samples_per_beat) + 1 + PRODUCT_LATENCY


def cycles(design: Design, hardware: Hardware) -> int:
    """How much later the encoder gets its final beat than it would with no front end."""
    return _mean_latency(hardware) + _steps(design, hardware) + _STEP_LATENCY if design.front_end.units else 0


def buffers(design: Design, hardware: Hardware) -> dict[str, BufferShape]:
    """For each axis, a RAM of the triples and one of the units' means."""
    if not (units := len(design.front_end.units)):
        return {}
    bits, steps = design.input_bits, _steps(design, hardware)
    depth = len(design.front_end.triples) * hardware.beats(design)
    # Rounded up, the means of a few units are large enough for synthesis to keep them out of flip-flops.
    rows = max(2, 1 << (units - 1).bit_length())
    return {
        "axes": BufferShape(hardware.samples_per_beat * bits, 1, depth, steps, copies=AXES),
        "gravity": BufferShape(bits, 1, rows, steps, copies=AXES, unused=rows - units),
    }


def logic(design: Design, hardware: Hardware) -> Logic:
    bits = hardware.samples_per_beat * design.input_bits
    return Logic(terms={"front end": 1, "front end bits": bits} if design.front_end.units else {})


def _hypotenuse(pipe: Pipeline, a: Value, b: Value, bits: int) -> Value:
    longer, shorter = pipe.register("longer", Mux(a > b, a, b)), pipe.register("shorter", Mux(a > b, b, a))
    gain = pipe.register("gain", shorter[1:] - longer[3:])
    return pipe.register("hypotenuse", (longer + Mux(gain[-1], 0, gain[:-1]))[:bits])


class FrontEndStage(wiring.Component):
    """Each kept beat of `given` is `made` two cycles later. After the final one come the derived channels.

    Those take a cycle a beat, or two for a part along gravity. `cycles` gives the total.
    """

    def __init__(self, design: Design, hardware: Hardware) -> None:
        self.design, self.hardware = design, hardware
        self.triples, self.beats = design.front_end.triples, hardware.beats(design)
        layout = beat_layout(design, hardware)
        super().__init__({"given": In(layout), "made": Out(layout)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        banks, gravity = (
            [ram(m, f"{name}_{axis}", shape.bits, shape.depth, axes=1) for axis in "xyz"]
            for name, shape in buffers(self.design, self.hardware).items()
        )
        arriving = Pipeline(m).scope("given")
        for name, _ in self.given.shape():
            arriving.enter(name, self.given[name], reset=name in ("valid", "last", "final"))
        channel = Signal(range(self.design.inputs))
        with m.If(self.given.last):
            m.d.sync += channel.eq(Mux(self.given.final, 0, channel + 1))
        arriving.inputs(channel)

        self._store(arriving, channel, [write for write, _ in banks])
        self._store_means(arriving, channel, [write for write, _ in gravity])
        kept = set(self.design.front_end.kept(self.design.inputs))
        passes = arriving.register("kept", lookup(channel, [c in kept for c in range(self.design.inputs)]))
        passed = {name: arriving.at(1, self.given[name]) for name in ("samples", "valid", "last")}
        start = arriving.at(_mean_latency(self.hardware), self.given.final)
        derived = self._derive(m, start, [read for _, read in banks], [read for _, read in gravity])

        made = {
            "samples": Mux(derived["valid"], derived["samples"], passed["samples"]),
            "valid": derived["valid"] | (passed["valid"] & passes),
            "last": derived["last"] | (passed["last"] & passes),
            "final": derived["final"],
        }
        for name, value in made.items():
            m.d.comb += self.made[name].eq(registered(m, f"made_{name}", value, reset=name != "samples"))
        index = Signal(range(self.beats), name="made_index")
        m.d.comb += self.made.index.eq(index)
        with m.If(self.made.valid):
            m.d.sync += index.eq(Mux(self.made.last, 0, index + 1))
        return m

    def _store(self, pipe: Pipeline, channel: Value, ports: list[Any]) -> None:
        """Each axis of a triple goes to that axis's RAM."""
        starts, banks = [0] * self.design.inputs, [0] * self.design.inputs
        for number, triple in enumerate(self.triples):
            for axis, own in enumerate(triple.axes):
                starts[own], banks[own] = number * self.beats, 1 << axis
        row = pipe.register("row", lookup(channel, starts) + self.given.index)
        chosen = pipe.register("bank", Mux(self.given.valid, lookup(channel, banks), 0), reset=True)
        for port, enable in zip(ports, chosen, strict=True):
            pipe.m.d.comb += [
                port.addr.eq(row),
                port.data.eq(pipe.at(1, self.given.samples)),
                port.en.eq(enable),
            ]

    def _store_means(self, pipe: Pipeline, channel: Value, ports: list[Any]) -> None:
        """The means of each unit's accelerometer are written `_mean_latency` after its last beats."""
        design, given = self.design, self.given
        real = within(given.index, self.hardware.samples_per_beat, range(design.samples))
        terms = [
            pipe.register(f"term{lane}", Mux(given.valid & counts, sample, 0))
            for lane, (sample, counts) in enumerate(zip(given.samples, real, strict=True))
        ]
        first = pipe.wire("first", given.valid & (given.index == 0))
        width = signed(design.input_bits + (design.samples - 1).bit_length())
        total = running_sum(pipe, "total", tree(pipe, "terms", terms), first, width)
        factor, shift = reciprocal(design.samples)
        mean = times(pipe, "mean", total, factor).shift_right(shift)
        units, axes = [0] * design.inputs, [0] * design.inputs
        for number, unit in enumerate(design.front_end.units):
            for axis, own in enumerate(unit[:AXES]):
                units[own], axes[own] = number, 1 << axis
        row = pipe.register("unit", lookup(channel, units))
        chosen = pipe.register("averaged", Mux(given.last, lookup(channel, axes), 0), reset=True)
        mean, row, chosen = pipe.align(mean, row, chosen)
        for port, enable in zip(ports, chosen, strict=True):
            pipe.m.d.comb += [port.addr.eq(row), port.data.eq(mean), port.en.eq(enable)]

    def _derive(self, m: Module, start: Value, banks: list[Any], gravity: list[Any]) -> dict[str, Value]:
        """The fields of the derived beats, a cycle before they are `made`."""
        running = Signal()
        triple = Signal(range(len(self.triples)))
        second = Signal()  # whether this is the triple's second channel
        index = Signal(range(self.beats))
        adding = Signal()  # whether this is the later step of a part along gravity
        pipe = Pipeline(m).scope("derived")
        pipe.inputs(triple, second, index, adding)
        pipe.inputs(running, reset=True)
        along = pipe.wire("along", second & ~lookup(triple, [each.leads for each in self.triples]))
        valid = pipe.wire("valid", running & (adding | ~along), reset=True)
        last = pipe.wire("last", valid & (index == self.beats - 1), reset=True)
        final = pipe.wire("final", last & second & (triple == len(self.triples) - 1), reset=True)
        m.d.sync += [running.eq(start | (running & ~final)), adding.eq(running & ~valid)]
        with m.If(valid):
            m.d.sync += index.eq(Mux(last, 0, index + 1))
        with m.If(last):
            m.d.sync += [second.eq(~second), triple.eq(Mux(final, 0, triple + second))]

        row = pipe.register(
            "row", lookup(triple, range(0, len(self.triples) * self.beats, self.beats)) + index
        )
        unit = pipe.wire("unit", lookup(triple, [each.unit for each in self.triples]))
        words, offsets, bits = [], [], self.design.input_bits
        for axis, bank, means in zip("xyz", banks, gravity, strict=True):
            words.append(fetch(pipe, f"word_{axis}", bank, row[: len(bank.addr)], running))
            mean = fetch(pipe, f"mean_{axis}", means, unit, running).as_signed()
            offsets.append(pipe.register(f"offset_{axis}", Mux(second, Mux(adding, mean, -mean), 0)))
        lanes = range(self.hardware.samples_per_beat)
        lengths = [self._length(pipe.scope(f"lane{lane}"), words, lane, offsets) for lane in lanes]

        usual_length, usual_motion = centres(bits)
        samples = []
        for lane, length in enumerate(lengths):
            # The step before a beat of a part along gravity was that beat's other length.
            before = pipe.at(pipe.stage(length) + 1, length)
            before = pipe.enter(f"lane{lane}_before", before, pipe.stage(length))
            taken = Mux(along, before, Mux(second, usual_motion, usual_length))
            samples.append(saturated(pipe.register(f"lane{lane}_centred", length - taken), bits)[0])
        fields = {"samples": Cat(samples), "valid": valid, "last": last, "final": final}
        return {name: pipe.at(_STEP_LATENCY - 1, value) for name, value in fields.items()}

    def _length(self, pipe: Pipeline, words: list[Value], lane: int, offsets: list[Value]) -> Value:
        """Of one instant's vector plus `offsets`."""
        bits, sizes = self.design.input_bits, []
        for axis, word, offset in zip("xyz", words, offsets, strict=True):
            moved = pipe.register(
                axis, (word.word_select(lane, bits).as_signed() + offset)[: bits + 1].as_signed()
            )
            sizes.append(pipe.register(f"{axis}_size", abs(moved)))
        x, y, z = sizes
        return _hypotenuse(pipe.scope("xyz"), _hypotenuse(pipe.scope("xy"), x, y, bits + 1), z, bits + 1)
