"""Watching a window's readings for a dead channel, and narrowing them to samples."""

from collections.abc import Callable
from functools import partial
from operator import gt, lt
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.design import Design
from hdsim.rtl.encoders.window import beat_layout, port_layout, sample_layout
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.lib.arithmetic import saturated
from hdsim.rtl.lib.memory import Store
from hdsim.rtl.lib.operators import tree
from hdsim.rtl.lib.pipeline import Pipeline, registered

#: What any channel of a window may show: it is flat; flat where it cannot rest; stirred; not frozen.
_SIGNS = data.StructLayout({"flat": 1, "stuck": 1, "stirred": 1, "moving": 1})


def _farther(beyond: Callable[[Value, Value], Value], a: Value, b: Value) -> Value:
    return Mux(beyond(a, b), a, b)


class SensorWatch(wiring.Component):
    """`samples` are the `readings` of the same cycle, and `beat` is the loader's, a cycle later.

    `dead` is valid within 16 cycles of a window's last beat, and holds until `release`.
    """

    def __init__(self, design: Design, hardware: Hardware, store: Store) -> None:
        self._design, self._hardware, self._store = design, hardware, store
        super().__init__(
            {
                "readings": In(port_layout(design, hardware)),
                "samples": Out(sample_layout(design, hardware)),
                "beat": In(beat_layout(design, hardware)),
                "release": In(1),
                "dead": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        design, store = self._design, self._store
        for sample, reading in zip(self.samples, self.readings, strict=True):
            m.d.comb += sample.eq(saturated(reading.shift_right(design.port_shift), design.input_bits)[0])

        pipe = Pipeline(m)
        ending = pipe.enter("ending", self.beat.last, reset=True)
        low, high = self._extremes(pipe, ending)
        channel = Signal(range(design.inputs))
        closed = pipe.at(pipe.stage(low), ending)
        with m.If(closed):
            m.d.sync += channel.eq(Mux(channel == design.inputs - 1, 0, channel + 1))
        store.read(pipe, pipe.enter("channel", channel, pipe.stage(low)), ending)

        flat, stirred, rest_low, rest_high = (
            pipe.register(f"{field.name}_limit", store.sound(field.name)) for field in store.layout.fields
        )
        swing = pipe.register("swing", high - low)
        is_flat = pipe.register("is_flat", swing <= flat)
        restless = pipe.register("restless", (low < rest_low) | (low > rest_high))
        is_stirred = pipe.register("is_stirred", swing > stirred)
        is_moving = pipe.register("is_moving", (swing > flat) & swing.any())
        shown, judged = pipe.align(Cat(is_flat, is_flat & restless, is_stirred, is_moving), ending)
        signs = Signal(_SIGNS)
        with m.If(self.release):
            m.d.sync += signs.eq(0)
        with m.Elif(judged):
            m.d.sync += signs.eq(signs.as_value() | shown)
        m.d.sync += self.dead.eq(signs.stuck | (signs.flat & (signs.stirred | ~signs.moving)))
        return m

    def _extremes(self, pipe: Pipeline, last: Value) -> tuple[Value, Value]:
        """The lowest and the highest reading of the channel so far."""
        m, beat = pipe.m, self.beat
        held = [
            pipe.enter(f"reading{i}", registered(m, f"reading{i}", each))
            for i, each in enumerate(self.readings)
        ]
        valid = pipe.enter("valid", beat.valid, reset=True)
        first = pipe.enter("first", beat.index == 0)
        # Lanes past the end of a channel repeat the beat's first reading.
        filled = (self._design.samples - 1) % len(held) + 1
        lanes = [
            pipe.register(f"lane{i}", each if i < filled else Mux(last, held[0], each))
            for i, each in enumerate(held)
        ]
        extremes = []
        for name, beyond in (("low", lt), ("high", gt)):
            of_beat = tree(pipe, f"beat_{name}", lanes, partial(_farther, beyond))
            value, taken, opening = pipe.align(of_beat, valid, first)
            extreme = Signal(signed(self._design.port_bits), name=name, reset_less=True)
            with m.If(taken & (opening | beyond(value, extreme))):
                m.d.sync += extreme.eq(value)
            extremes.append(pipe.enter(name, extreme, pipe.stage(of_beat) + 1))
        return extremes[0], extremes[1]
