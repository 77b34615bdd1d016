"""Measuring a scale stage's centres and shifts from the raw values that stream past."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.memory import Layout
from hdsim.model.scale import RangedScale
from hdsim.rtl.bus.registers import COMMAND_BITS, SAMPLE_WINDOWS, Command
from hdsim.rtl.learn.workspace import LATENCY
from hdsim.rtl.lib.memory import row_writer
from hdsim.rtl.lib.operators import bit_length
from hdsim.rtl.lib.pipeline import Pipeline, registered
from hdsim.rtl.lib.procedure import Procedure
from hdsim.rtl.lib.ram import fetch, ram

LOG_WINDOWS = range(SAMPLE_WINDOWS.bit_length())


class Calibrator(wiring.Component):
    """Keeps a centre and a sum for each row of `layout`, and adds one of `items` a cycle.

    `start` sweeps the rows for `command`. SUM zeroes them, and the items' raw values are then summed. DEVIATE
    turns the sums of 2^`log_windows` windows into centres, and distances from those are then summed. Any
    other writes each row's centre and shift to `memory`, if `selected` answers so to `memory.row`.
    """

    def __init__(self, scale: RangedScale, layout: Layout, item: data.StructLayout) -> None:
        self._scale, self._layout = scale, layout
        super().__init__(
            {"items": In(stream.Signature(item, always_ready=True)), "memory": Out(row_writer(layout))}
            | {"start": In(1), "done": Out(1), "busy": Out(1), "selected": In(1)}
            | {"command": In(COMMAND_BITS), "log_windows": In(LOG_WINDOWS)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        scale, row, items = self._scale, self.memory.row, self.items
        shape = data.StructLayout(
            {"centre": signed(scale.raw_bits), "total": signed(scale.raw_bits + 1 + max(LOG_WINDOWS))}
        )
        write, read = ram(m, "sums", shape.size, self._layout.rows)
        changed = Signal(shape)
        m.d.comb += write.data.eq(changed)
        summing = registered(m, "summing", self.command == Command.SUM)
        deviating = registered(m, "deviating", self.command == Command.DEVIATE)
        half = registered(m, "half", (1 << self.log_windows) >> 1)
        pipe = Pipeline(m)
        pipe.inputs(items.payload)
        pipe.steady(deviating, half, self.log_windows)
        entry = shape(
            fetch(pipe, "entry", read, pipe.enter("address", Mux(self.busy, row, items.payload.index)))
        )

        difference = pipe.register("difference", items.payload.raw - entry.centre)
        term = pipe.register("term", Mux(deviating & (difference < 0), -difference, difference))
        counted = pipe.enter("counted", items.valid & (summing | deviating), reset=True)
        term, old, counted, index = pipe.align(term, entry, counted, items.payload.index)
        m.d.sync += [changed.centre.eq(old.centre), changed.total.eq(old.total + term)]
        m.d.sync += [write.en.eq(counted), write.addr.eq(index)]

        total = pipe.register("total", Mux(deviating, entry.total + half, entry.total * scale.range))
        mean = pipe.register("mean", total >> self.log_windows)
        length = bit_length(m, "length", mean[: scale.raw_bits + scale.range.bit_length()])
        pipe.inputs(length, stage=pipe.stage(mean) + 1)
        p = Procedure(m, self.start)
        with p.each(row, self._layout.rows):
            p.wait(max(pipe.stage(length), LATENCY))
            with m.If(p.do()):
                with m.If(summing | deviating):
                    m.d.sync += [changed.centre.eq(Mux(summing, 0, mean)), changed.total.eq(0)]
                    m.d.sync += [write.en.eq(1), write.addr.eq(row)]
                with m.Else():
                    m.d.sync += self.memory.write.eq(self.selected)
            p.do(self.memory.write.eq(0))
        p.finish(self.done, self.busy)
        shift = Mux(length > scale.max_shift, scale.max_shift, length)
        m.d.sync += self.memory.data.eq(Cat(entry.centre, shift))
        return m
