"""The scale stage: centre, shift, round and saturate."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.scale import Scale
from hdsim.rtl.lib.arithmetic import rounded, saturated
from hdsim.rtl.lib.memory import Store
from hdsim.rtl.lib.pipeline import Pipeline
from hdsim.rtl.lib.sweep import Sweep, tick_layout

_FINE_BITS = 2  # The shift's low bits, which get a stage of their own.


def scaled_layout(scale: Scale, count: int) -> data.StructLayout:
    """One of `count` values, before and after the scale stage."""
    return data.StructLayout(
        {"index": range(count), "raw": signed(scale.raw_bits), "element": signed(scale.width), "last": 1}
    )


class Scaler(wiring.Component):
    """Takes a value every cycle and gives its `element` `LATENCY` cycles later; 0 if it was `erased`."""

    LATENCY = 5

    def __init__(self, scale: Scale) -> None:
        self.scale = scale
        super().__init__(
            {
                "raw": In(signed(scale.raw_bits)),
                "centre": In(signed(scale.raw_bits)),
                "shift": In(range(scale.max_shift + 1)),
                "erased": In(1),
                "element": Out(signed(scale.width)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipe = Pipeline(m)
        pipe.inputs(self.raw, self.centre, self.shift, self.erased)
        centred = pipe.register("centred", self.raw - self.centre)
        whole = Mux(centred[-1], -1, 1) if self.scale.binary else self._shifted(pipe, centred)
        clamped, overflowed = saturated(pipe.register("whole", whole), self.scale.width)
        element = pipe.register("scaled", Mux(self.erased, 0, clamped))
        clipped = pipe.register("clipped", overflowed & ~self.erased)
        m.d.comb += [
            self.element.eq(pipe.at(self.LATENCY, element)),
            self.saturated.eq(pipe.at(self.LATENCY, clipped)),
        ]
        return m

    def _shifted(self, pipe: Pipeline, centred: Value) -> Value:
        # One fraction bit is kept, so that rounding does not depend on the shift.
        doubled = centred.shift_left(self.scale.bits)
        coarse_shift = Cat(Const(0, _FINE_BITS), self.shift[_FINE_BITS:])
        coarse = pipe.register("coarse", doubled >> coarse_shift)
        halves = pipe.register("halves", coarse >> self.shift[:_FINE_BITS])
        if self.scale.rounding != "even":
            return rounded(halves, 1, self.scale.rounding)
        # A second fraction bit stands for all that was shifted out, and so tells a half from a little more.
        lost = Cat(self.shift > place + self.scale.bits for place in range(len(centred)))
        inexact = pipe.register("inexact", (centred & lost).any())
        return rounded(Cat(inexact, halves).as_signed(), 2, "even")


class ScaledSweep(wiring.Component):
    """A `Sweep` over the rows of `calibration`, whose results pass through a `Scaler`.

    `raw` and `erased` are read `latency` cycles after an index's last tick, which must be no sooner than
    `calibration` can answer. `saturated` pulses for each clamp.
    """

    def __init__(self, scale: Scale, calibration: Store, *, steps: int, latency: int) -> None:
        self.scale, self.calibration, self.steps, self.latency = scale, calibration, steps, latency
        count = calibration.layout.rows
        super().__init__(
            {
                "start": In(1),
                "tick": Out(tick_layout(count, steps)),
                "raw": In(signed(scale.raw_bits)),
                "erased": In(1),
                "results": Out(stream.Signature(scaled_layout(scale, count))),
                "saturated": Out(1),
            }
        )

    @staticmethod
    def cycles(count: int, steps: int, latency: int) -> int:
        return Sweep.cycles(count, steps, latency + Scaler.LATENCY)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        store, count = self.calibration, self.calibration.layout.rows
        m.submodules.scaler = scaler = Scaler(self.scale)
        m.submodules.sweep = sweep = Sweep(
            data.StructLayout({"raw": self.raw.shape(), "element": scaler.element.shape()}),
            count=count,
            steps=self.steps,
            latency=self.latency + Scaler.LATENCY,
        )
        row = Signal(range(count))
        with m.If(store.enable):
            m.d.sync += row.eq(Mux(row == count - 1, 0, row + 1))
        m.d.sync += self.saturated.eq(sweep.arrived & scaler.saturated)
        pipe = Pipeline(m)
        pipe.inputs(sweep.tick, reset=True)
        pipe.inputs(self.raw, stage=self.latency)
        result = self.results.payload
        m.d.comb += [
            sweep.start.eq(self.start),
            self.tick.eq(sweep.tick),
            store.enable.eq(pipe.at(self.latency - store.latency, sweep.tick.last)),
            store.address.eq(row),
            scaler.raw.eq(self.raw),
            scaler.centre.eq(*store.numbers("centre")),
            scaler.shift.eq(*store.numbers("shift")),
            scaler.erased.eq(self.erased | store.erased.any()),
            sweep.item.raw.eq(pipe.at(sweep.latency, self.raw)),
            sweep.item.element.eq(scaler.element),
            result.index.eq(sweep.index),
            result.raw.eq(sweep.results.payload.raw),
            result.element.eq(sweep.results.payload.element),
            result.last.eq(sweep.last),
            self.results.valid.eq(sweep.results.valid),
            sweep.results.ready.eq(self.results.ready),
        ]
        return m
