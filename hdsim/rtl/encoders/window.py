"""Taking in a window, a beat at a time."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.design import Design
from hdsim.rtl.hardware import Hardware, ceil_div
from hdsim.rtl.lib.pipeline import registered


def sample_layout(design: Design, hardware: Hardware) -> data.ArrayLayout:
    return data.ArrayLayout(signed(design.input_bits), hardware.samples_per_beat)


def port_layout(design: Design, hardware: Hardware) -> data.ArrayLayout:
    """A beat as the core takes it in."""
    return data.ArrayLayout(signed(design.port_bits), hardware.samples_per_beat)


def beat_layout(design: Design, hardware: Hardware) -> data.StructLayout:
    """A beat and its `index` in its channel; `last` ends a channel, and `final` the window."""
    samples, index = sample_layout(design, hardware), range(hardware.beats(design))
    return data.StructLayout({"samples": samples, "index": index, "valid": 1, "last": 1, "final": 1})


def within(word: Value, lanes: int, span: range) -> Value:
    """For each lane, whether `word` * `lanes` + lane lies in `span`."""
    bounds = [
        (ceil_div(span.start - lane, lanes), ceil_div(span.stop - lane, lanes)) for lane in range(lanes)
    ]
    tests = {(low, high): (word >= low) & (word < high) if low > 0 else word < high for low, high in bounds}
    return Cat(tests[bound] for bound in bounds)


class Loader(wiring.Component):
    """Takes one window from `samples`, then no more until `release`. Each `beat` follows a cycle later."""

    def __init__(self, design: Design, hardware: Hardware) -> None:
        self.channels, self.beats = design.inputs, hardware.beats(design)
        super().__init__(
            {
                "samples": In(stream.Signature(sample_layout(design, hardware))),
                "beat": Out(beat_layout(design, hardware)),
                "release": In(1),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        beat, total = self.beat, self.channels * self.beats
        left = Signal(range(total), init=total - 1)
        ending = Signal(init=total == 1)
        ready = Signal(init=1)
        taken = Signal()
        m.d.comb += [
            self.samples.ready.eq(ready),
            taken.eq(self.samples.valid & ready),
            beat.samples.eq(registered(m, "beat_samples", self.samples.payload)),
            beat.valid.eq(registered(m, "beat_valid", taken, reset=True)),
            beat.final.eq(registered(m, "beat_final", taken & ending, reset=True)),
        ]
        with m.If(taken):
            m.d.sync += [self.busy.eq(1), ready.eq(~ending), left.eq(Mux(ending, total - 1, left - 1))]
            m.d.sync += ending.eq(left == min(1, total - 1))

        index = Signal(range(self.beats))
        m.d.comb += [beat.index.eq(index), beat.last.eq(beat.valid & (index == self.beats - 1))]
        with m.If(beat.valid):
            m.d.sync += index.eq(Mux(beat.last, 0, index + 1))
        with m.If(self.release):
            m.d.sync += [self.busy.eq(0), ready.eq(1)]
        return m
