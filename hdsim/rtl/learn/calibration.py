"""Measuring a scale stage's centres and shifts from the raw values that stream past."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import Scale
from hdsim.model.memory import Layout
from hdsim.rtl.bus.registers import COMMAND_BITS, SAMPLE_WINDOWS, Command
from hdsim.rtl.learn.workspace import LATENCY
from hdsim.rtl.lib.memory import row_writer
from hdsim.rtl.lib.pipeline import RAM_LATENCY, bit_length, ram, registered
from hdsim.rtl.lib.procedure import Procedure

LOG_WINDOWS = range(SAMPLE_WINDOWS.bit_length())


class Calibrator(wiring.Component):
    """Keeps a centre and a sum for each row of `layout`, and adds one of `items` a cycle.

    `start` sweeps the rows for `command`. SUM zeroes them, and the items' raw values are then summed. DEVIATE
    turns the sums of 2^`log_windows` windows into centres, and distances from those are then summed. Any
    other writes each row's centre and shift to `memory`, if `selected` answers so to `memory.row`.
    """

    def __init__(self, scale: Scale, layout: Layout, item: data.StructLayout) -> None:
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
        entry = shape(registered(m, read.data))
        changed = Signal(shape)
        m.d.comb += [read.addr.eq(Mux(self.busy, row, items.payload.index)), write.data.eq(changed)]
        summing, deviating = (registered(m, self.command == c) for c in (Command.SUM, Command.DEVIATE))

        difference = registered(m, registered(m, items.payload.raw, RAM_LATENCY) - entry.centre)
        term = registered(m, Mux(deviating & (difference < 0), -difference, difference))
        late = registered(m, entry, 2)
        arrived = registered(m, items.valid & (summing | deviating), RAM_LATENCY + 2, reset=True)
        m.d.sync += [
            *(changed.centre.eq(late.centre), changed.total.eq(late.total + term)),
            *(write.en.eq(arrived), write.addr.eq(registered(m, items.payload.index, RAM_LATENCY + 2))),
        ]

        half = registered(m, (1 << self.log_windows) >> 1)
        total = registered(m, Mux(deviating, entry.total + half, entry.total * scale.range))
        mean = registered(m, total >> self.log_windows)
        length = bit_length(m, mean[: scale.raw_bits + scale.range.bit_length()])
        p = Procedure(m, self.start)
        with p.each(row, self._layout.rows):
            p.wait(LATENCY)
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
