"""Keeping a window in words as wide as the lanes."""

from typing import Any, NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdsim.rtl.lib.pipeline import Pipeline
from hdsim.rtl.lib.ram import RAM_LATENCY, fetch, ram


class BufferShape(NamedTuple):
    """`copies` RAMs of `depth` words, each word `parts` parts of `bits`.

    A window makes `reads` of each, and writes all but the `unused` words once.
    """

    bits: int
    parts: int
    depth: int
    reads: int
    copies: int = 1
    unused: int = 0


class Buffer(wiring.Component):
    """Gathers `part`s into words, and gives a word a cycle from each copy that is `reading`.

    A part that is `last` closes its word early, leaving stale parts behind it. Once all the words are
    written, the next part starts again from word 0. A word can be read two cycles after its last part,
    and is in `words` `RAM_LATENCY` cycles after its address.
    """

    def __init__(self, shape: BufferShape) -> None:
        self.parts, self.depth = shape.parts, shape.depth
        super().__init__(
            {
                "part": In(shape.bits),
                "valid": In(1),
                "last": In(1),
                "reading": In(shape.copies),
                "addresses": In(range(shape.depth)).array(shape.copies),
                "words": Out(shape.bits * shape.parts).array(shape.copies),
            }
        )

    def read(self, pipe: Pipeline, address: Value, valid: Value, copy: int = 0) -> Value:
        """The word at `address`, `RAM_LATENCY` stages later in `pipe`. Each copy serves one reader."""
        address, valid = pipe.align(address, valid)
        pipe.m.d.comb += [self.addresses[copy].eq(address), self.reading[copy].eq(valid)]
        return pipe.enter("word", self.words[copy], pipe.stage(address, valid) + RAM_LATENCY)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        slot = Signal(self.parts, init=1)
        row = Signal(range(self.depth))
        full = Signal()
        gathered = [Signal.like(self.part, name=f"gathered{i}", reset_less=True) for i in range(self.parts)]
        # A slot listens for as long as it is next, so that `valid` need not reach the whole word.
        for chosen, part in zip(slot, gathered, strict=True):
            with m.If(chosen):
                m.d.sync += part.eq(self.part)
        m.d.sync += full.eq(self.valid & (self.last | slot[-1]))
        with m.If(self.valid):
            m.d.sync += slot.eq(Mux(self.last, 1, slot.rotate_left(1)))
        with m.If(full):
            m.d.sync += row.eq(Mux(row == self.depth - 1, 0, row + 1))

        # One address serves reading and writing, so a copy also fits single-port RAM.
        # A synthesis script finds these RAMs by `scratch`.
        for copy, (wanted, word) in enumerate(zip(self.addresses, self.words, strict=True)):
            write, read = ram(m, f"copy{copy}", len(word), self.depth, scratch=1)
            pipe = Pipeline(m).scope(f"copy{copy}")
            address = pipe.enter("address", Mux(full, row, wanted))
            reading = pipe.enter("reading", self.reading[copy] & ~full)
            m.d.comb += [
                write.addr.eq(address),
                write.data.eq(Cat(gathered)),
                write.en.eq(full),
                word.eq(fetch(pipe, "word", read, address, reading)),
            ]
        return m
