"""Drawing rows of the encoder memory."""

from typing import Any

from amaranth import Module
from amaranth.lib.wiring import In, Out

from hdsim.model.config import Config
from hdsim.rtl.learn.workspace import LATENCY, Unit
from hdsim.rtl.lib.generator import Generator
from hdsim.rtl.lib.memory import row_writer
from hdsim.rtl.lib.procedure import Procedure
from hdsim.rtl.parts import encoder_class


class Drawer(Unit):
    """Writes to `memory` a new row for each selected dimension, from `seed` and `generation`."""

    def __init__(self, config: Config) -> None:
        memory = Out(row_writer(config.memories["encoder"]))
        super().__init__(config, {"seed": In(32), "generation": In(32), "memory": memory})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.generator = generator = Generator()
        dim, p = self.memory.row, Procedure(m, self.start)
        with p.each(dim, self.config.dim):
            p.wait(LATENCY)
            with p.when(self.selected):
                row = encoder_class(self.config).draw(m, p, self.config, dim, generator)
                p.pulse(self.memory.write)
        p.finish(self.done, self.busy)
        m.d.comb += [generator.seed.eq(self.seed), generator.generation.eq(self.generation)]
        m.d.comb += [self.request.dim.eq(dim), self.memory.data.eq(row)]
        return m
