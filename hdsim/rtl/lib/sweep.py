"""Drives a pipeline that cannot stall, and lets its results leave as a stream that can."""

from typing import Any

from amaranth import Module, Shape, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from hdsim.rtl.hardware import ceil_div
from hdsim.rtl.lib.pipeline import Pipeline

#: What a sweep adds to its pipeline: a cycle to issue a tick, and two to pass the queue.
_OVERHEAD = 3


def tick_layout(count: int, steps: int) -> data.StructLayout:
    """One cycle of work: which `step` of which `index`, and whether it is that index's `first` or `last`."""
    return data.StructLayout({"valid": 1, "first": 1, "last": 1, "index": range(count), "step": range(steps)})


class Sweep(wiring.Component):
    """After `start`, issues `steps` consecutive ticks for each of `count` indices.

    The pipeline must put an index's result on `item` `latency` cycles after its last tick. An index is begun
    only when the queue has room for its result, so back-pressure never reaches the pipeline. `arrived` marks
    the cycles in which `item` is read. `index` and `last` describe the head of `results`.
    """

    def __init__(self, shape: Any, *, count: int, steps: int, latency: int) -> None:
        self.count, self.steps, self.latency = count, steps, latency
        super().__init__(
            {
                "start": In(1),
                "tick": Out(tick_layout(count, steps)),
                "item": In(shape),
                "arrived": Out(1),
                "results": Out(stream.Signature(shape)),
                "index": Out(range(count)),
                "last": Out(1, init=count == 1),
            }
        )

    @staticmethod
    def cycles(count: int, steps: int, latency: int) -> int:
        """From `start` until the last result is offered, if each is taken at once."""
        return count * steps + latency + _OVERHEAD

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        tick = self.tick
        # Enough to cover the round trip from the first tick to the returned credit.
        room = 1 + ceil_div(self.latency + _OVERHEAD, self.steps)
        credits = Signal(range(room + 1), init=room)
        upcoming = Signal(range(self.count))
        pending = Signal()
        begin = Signal()
        taken = Signal()
        m.d.comb += [
            begin.eq(pending & credits.any() & (tick.last | ~tick.valid)),
            taken.eq(self.results.valid & self.results.ready),
        ]
        with m.If(begin != taken):
            m.d.sync += credits.eq(credits + taken - begin)

        m.d.sync += [tick.first.eq(begin), tick.valid.eq(begin | (tick.valid & ~tick.last))]
        with m.If(begin):
            m.d.sync += [tick.index.eq(upcoming), tick.step.eq(0), tick.last.eq(self.steps == 1)]
            m.d.sync += upcoming.eq(upcoming + 1)
            with m.If(upcoming == self.count - 1):
                m.d.sync += [pending.eq(0), upcoming.eq(0)]
        with m.Elif(tick.valid & ~tick.last):
            m.d.sync += [tick.step.eq(tick.step + 1), tick.last.eq(tick.step == max(self.steps - 2, 0))]
        with m.Else():
            m.d.sync += tick.last.eq(0)
        with m.If(self.start):
            m.d.sync += pending.eq(1)

        m.submodules.queue = queue = SyncFIFOBuffered(
            width=Shape.cast(self.item.shape()).width, depth=room + 1
        )
        pipe = Pipeline(m)
        pipe.inputs(tick, reset=True)
        m.d.comb += [
            self.arrived.eq(pipe.at(self.latency, tick.last)),
            queue.w_en.eq(self.arrived),
            queue.w_data.eq(self.item),
            self.results.valid.eq(queue.r_rdy),
            self.results.payload.eq(queue.r_data),
            queue.r_en.eq(self.results.ready),
        ]
        with m.If(taken & self.last):
            m.d.sync += [self.index.eq(0), self.last.eq(self.count == 1)]
        with m.Elif(taken):
            m.d.sync += [self.index.eq(self.index + 1), self.last.eq(self.index == max(self.count - 2, 0))]
        return m
