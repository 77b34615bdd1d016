"""Calibrating SMORE's threshold from the similarities of training windows."""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import Config
from hdsim.model.heads.spec import COSINE_BITS
from hdsim.rtl.bus.registers import SAMPLE_WINDOWS
from hdsim.rtl.learn.selection import Selector
from hdsim.rtl.lib.memory import row_writer
from hdsim.rtl.lib.operators import tree
from hdsim.rtl.lib.pipeline import Pipeline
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
        pipe = Pipeline(m)
        pipe.inputs(self.results.payload)
        highest, valid, index = pipe.align(
            tree(pipe, "highest", list(self.results.payload.similarity), lambda a, b: Mux(a > b, a, b)),
            pipe.enter("noting", self.results.valid, reset=True),
            pipe.enter("window", self.windows - 1),
        )
        m.d.comb += [selector.write.eq(valid), selector.index.eq(index), selector.key.eq(highest)]
        m.d.sync += [selector.size.eq(self.windows), selector.count.eq(self.windows - self.outliers)]
        m.d.comb += self.memory.data.eq(selector.cut)
        p = Procedure(m, self.start)
        p.call(selector)
        p.pulse(self.memory.write)
        p.finish(self.done)
        return m
