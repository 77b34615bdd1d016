"""Calibrating SMORE's threshold from the similarities of training windows."""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import COSINE_BITS, Config
from hdsim.rtl.bus.registers import SAMPLE_WINDOWS
from hdsim.rtl.learn.selection import Selector
from hdsim.rtl.lib.memory import row_writer
from hdsim.rtl.lib.pipeline import registered
from hdsim.rtl.lib.procedure import Procedure


class Surveyor(wiring.Component):
    """Notes the highest similarity of each of `results`, as window number `windows` - 1.

    `start` writes to `memory` the one that has `outliers` others below it.
    """

    def __init__(self, config: Config, result: data.StructLayout) -> None:
        amount = In(range(SAMPLE_WINDOWS + 1))
        super().__init__(
            {
                "results": In(stream.Signature(result, always_ready=True)),
                "windows": amount,
                "outliers": amount,
            }
            | {"start": In(1), "done": Out(1), "memory": Out(row_writer(config.memories["threshold"]))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.selector = selector = Selector(SAMPLE_WINDOWS, COSINE_BITS)
        rivals, valid, index = list(self.results.payload.similarities), self.results.valid, self.windows - 1
        while len(rivals) > 1:
            pairs = [rivals[i : i + 2] for i in range(0, len(rivals), 2)]
            rivals = [registered(m, Mux(pair[0] > pair[-1], pair[0], pair[-1])) for pair in pairs]
            valid, index = registered(m, valid, reset=True), registered(m, index)
        m.d.comb += [selector.write.eq(valid), selector.index.eq(index), selector.key.eq(rivals[0])]
        m.d.sync += [selector.size.eq(self.windows), selector.count.eq(self.windows - self.outliers)]
        m.d.comb += self.memory.data.eq(selector.cut)
        p = Procedure(m, self.start)
        p.call(selector)
        p.pulse(self.memory.write)
        p.finish(self.done)
        return m
