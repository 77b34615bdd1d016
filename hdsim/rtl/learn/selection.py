"""Finding the highest of many keys without sorting them."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdsim.rtl.lib.pipeline import Pipeline
from hdsim.rtl.lib.procedure import Procedure
from hdsim.rtl.lib.ram import fetch, ram


class Selector(wiring.Component):
    """Holds `depth` unsigned keys, stored by `write`, and chooses the `count` highest of the first `size`.

    After `start` it settles `cut`, the lowest key chosen, a bit at a time, with one sweep for each. A last
    sweep pulses `mark` for each key, with its `marked` index and whether it is `chosen`; among equal keys,
    the lower indices are. Then `done` pulses.
    """

    def __init__(self, depth: int, bits: int) -> None:
        self._depth = depth
        index, amount = range(depth), range(depth + 1)
        super().__init__(
            {"write": In(1), "index": In(index), "key": In(bits)}
            | {"start": In(1), "size": In(amount), "count": In(amount), "done": Out(1), "cut": Out(bits)}
            | {"mark": Out(1), "marked": Out(index), "chosen": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits = len(self.cut)
        write, read = ram(m, "keys", bits, self._depth)
        index = Signal.like(self.index)
        place = Signal(range(bits))
        m.d.comb += [write.en.eq(self.write), write.addr.eq(self.index), write.data.eq(self.key)]
        probe = Signal(bits)
        trial = Signal(bits)
        tally = Signal.like(self.count)
        ties = Signal.like(self.count)
        counting = Signal()
        marking = Signal()
        pipe = Pipeline(m)
        pipe.inputs(index)
        pipe.inputs(counting, marking, reset=True)
        pipe.steady(trial)
        key = fetch(pipe, "stored_key", read, index)
        above, equal = pipe.register("above", key > trial), pipe.register("equal", key == trial)
        compared = pipe.stage(above, equal)

        p = Procedure(m, self.start)
        p.do(self.cut.eq(0), probe.eq(1 << (bits - 1)), ties.eq(self.count))
        with p.each(place, bits):
            p.do(trial.eq(self.cut | probe), probe.eq(probe >> 1), tally.eq(0))
            p.sweep(index, self.size, counting, drain=compared)
            # The last trial to fail is the cut plus 1, so its tally is the keys that need no tie-break.
            with m.If(p.do()):
                with m.If(tally >= self.count):
                    m.d.sync += self.cut.eq(trial)
                with m.Else():
                    m.d.sync += ties.eq(self.count - tally)
        p.do(trial.eq(self.cut))
        p.sweep(index, self.size, marking, drain=compared)
        p.finish(self.done)

        with m.If(pipe.at(compared, counting) & (above | equal)):
            m.d.sync += tally.eq(tally + 1)
        tied = equal & ties.any()
        m.d.comb += [self.mark.eq(pipe.at(compared, marking)), self.chosen.eq(above | tied)]
        m.d.comb += self.marked.eq(pipe.at(compared, index))
        with m.If(self.mark & tied):
            m.d.sync += ties.eq(ties - 1)
        return m
