"""Drawing rows of the encoder memory. Each encoder has a function that adds its steps to the procedure."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from hdsim.core.config import Config
from hdsim.rtl.ensemble import row_writer
from hdsim.rtl.generator import Generator
from hdsim.rtl.hardware import ceil_div
from hdsim.rtl.pipeline import count_latency, count_ones
from hdsim.rtl.procedure import Procedure
from hdsim.rtl.workspace import LATENCY, Unit


def _ngram(m: Module, p: Procedure, config: Config, dim: Signal, generator: Generator) -> Value:
    switch, negate = config.memories["encoder"].fields
    word, words = generator.word, ceil_div(negate.count, 32)
    switches = Signal(switch.bits * switch.count)
    signatures = Signal(32 * words)
    column = Signal.like(dim)
    sample = Signal(range(switch.count))
    index = Signal(range(words + 1))
    m.d.comb += [generator.dimension.eq(column), generator.index.eq(index)]
    p.do(column.eq(dim), index.eq(0))
    with p.each(sample, switch.count):  # from the n-gram's last sample back
        p.call(generator)
        level = Mux(word[0], word[1 : 1 + switch.bits], 0)
        p.do(switches.eq(Cat(level, switches)), column.eq(Mux(column == 0, config.dim - 1, column - 1)))
    p.do(column.eq(dim))
    with p.each(index, words + 1, 1):
        p.call(generator)
        p.do(signatures.eq(Cat(signatures[32:], word)))
    return Cat(switches, signatures)


def _rbf(m: Module, p: Procedure, config: Config, dim: Signal, generator: Generator) -> Value:
    base, phase = config.memories["encoder"].fields
    bases = Signal(base.bits * base.count)
    turn = Signal(phase.bits)
    index = Signal(range(base.count + 1))
    m.d.comb += [generator.dimension.eq(dim), generator.index.eq(index)]
    tosses = (1 << base.bits) - 1
    code = count_ones(m, generator.word[:tosses]) - (1 << base.bits - 1)
    p.do(index.eq(0))
    p.call(generator)
    p.do(turn.eq(generator.word))
    with p.each(index, base.count + 1, 1):
        p.call(generator)
        p.wait(count_latency(tosses))
        p.do(bases.eq(Cat(bases[base.bits :], code)))
    return Cat(bases, turn)


def _taps(m: Module, p: Procedure, config: Config, dim: Signal, generator: Generator) -> Value:
    m.d.comb += generator.dimension.eq(dim)
    p.call(generator)
    return generator.word


_DRAW = {"ngram": _ngram, "rbf": _rbf, "taps": _taps}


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
                row = _DRAW[self.config.encoder.name](m, p, self.config, dim, generator)
                p.pulse(self.memory.write)
        p.finish(self.done, self.busy)
        m.d.comb += [generator.seed.eq(self.seed), generator.generation.eq(self.generation)]
        m.d.comb += [self.request.dim.eq(dim), self.memory.data.eq(row)]
        return m
