"""A model's memory in block RAM, holding exactly the bits of its `Layout`."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.memory import Layout
from hdsim.rtl.hardware import ceil_div
from hdsim.rtl.lib.pipeline import Pipeline, registered
from hdsim.rtl.lib.protection import DECODE_LATENCY, decode, encode
from hdsim.rtl.lib.ram import RAM_LATENCY, fetch, ram

COLUMN_BITS = 32
#: `peeked` is valid once the address has been steady for this many cycles.
PEEK_LATENCY = 6


def read_latency(protect: str) -> int:
    return RAM_LATENCY + DECODE_LATENCY[protect]


def access_port(layout: Layout) -> wiring.Signature:
    """The way into a memory for the host and the learning logic, seen from the memory.

    `write` stores `data` in `row` and adds the check bits. `poke` stores `word` as it is in one
    32-bit `column` of the row; `peeked` is those bits.
    """
    return wiring.Signature(
        {
            "row": In(range(layout.rows)),
            "write": In(1),
            "data": In(layout.data_bits),
            "poke": In(1),
            "column": In(range(ceil_div(layout.row_bits, COLUMN_BITS))),
            "word": In(COLUMN_BITS),
            "peeked": Out(COLUMN_BITS),
        }
    )


def row_writer(layout: Layout) -> wiring.Signature:
    """Writes `data` to `row` of a memory that inference reads."""
    return wiring.Signature({"write": Out(1), "row": Out(range(layout.rows)), "data": Out(layout.data_bits)})


def numbers(layout: Layout, row: Value, name: str) -> list[Value]:
    """The numbers of the field `name` within a row's data."""
    start = 0
    for field in layout.fields:
        if field.name == name:
            parts = [row[start + i * field.bits : start + (i + 1) * field.bits] for i in range(field.count)]
            return [part.as_signed() if field.signed else part for part in parts]
        start += field.bits * field.count
    raise KeyError(name)


class Store(wiring.Component):
    """One memory, with a read port that inference uses while `busy` and `access` uses otherwise.

    `latency` cycles after `enable`, `row` holds the data at `address` and `erased` marks its bad words; both
    hold until the next read arrives. `bad` and `corrected` pulse a cycle later if any word was.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.latency = read_latency(layout.protect)
        super().__init__(
            {
                "access": Out(access_port(layout)),
                "busy": In(1),
                "enable": In(1),
                "address": In(range(layout.rows)),
                "row": Out(layout.data_bits),
                "erased": Out(len(layout.words)),
                "bad": Out(1),
                "corrected": Out(1),
            }
        )

    def read(self, pipe: Pipeline, address: Value, enable: Value) -> int:
        """Read from within `pipe`, where `row` and `erased` then have the stage that is returned."""
        address, enable = pipe.align(address, enable)
        pipe.m.d.comb += [self.address.eq(address), self.enable.eq(enable)]
        stage = pipe.stage(enable) + self.latency
        pipe.inputs(self.row, self.erased, stage=stage)
        return stage

    def numbers(self, name: str) -> list[Value]:
        return numbers(self.layout, self.row, name)

    def sound(self, name: str) -> Value:
        """The first number of a field, or 0 in a bad word."""
        names = [field.name for field in self.layout.fields for _ in range(field.count)]
        word = next(i for i, word in enumerate(self.layout.words) if names.index(name) in word.numbers)
        number = self.numbers(name)[0]
        kept = number.as_unsigned() & (~self.erased[word]).replicate(len(number))
        return kept.as_signed() if number.shape().signed else kept

    def values(self) -> list[Value]:
        """What a row of codes stands for: 2 q + 1 for each code q, or 0 in a bad word."""
        codes = self.numbers("code")
        return [
            Mux(erased, 0, Cat(1, codes[number])).as_signed()
            for erased, word in zip(self.erased, self.layout.words, strict=True)
            for number in word.numbers
        ]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layout, access = self.layout, self.access
        columns = ceil_div(layout.row_bits, COLUMN_BITS)
        granule = min(layout.row_bits, COLUMN_BITS)
        write, read = ram(m, "ram", columns * granule, layout.rows, granularity=granule)

        encoded = Cat(encode(layout.protect, access.data[w.data.start : w.data.stop]) for w in layout.words)
        m.d.comb += [
            write.addr.eq(access.row),
            write.data.eq(Mux(access.write, encoded, access.word.replicate(columns)[: layout.row_bits])),
            write.en.eq(Cat(access.write | (access.poke & (access.column == c)) for c in range(columns))),
        ]

        pipe = Pipeline(m)
        pipe.inputs(self.enable, reset=True)
        address = pipe.enter("read_address", Mux(self.busy, self.address, access.row))
        reading = pipe.enter("reading", self.enable | ~self.busy)
        stored = fetch(pipe, "stored", read, address, reading)[: layout.row_bits]
        words = [
            decode(
                pipe.scope(f"word{i}"), layout.protect, stored[w.stored.start : w.stored.stop], len(w.data)
            )
            for i, w in enumerate(layout.words)
        ]
        parts = [stored[c * COLUMN_BITS : (c + 1) * COLUMN_BITS] for c in range(columns)]
        m.d.comb += [
            self.row.eq(pipe.at(self.latency, Cat(word.data for word in words))),
            self.erased.eq(pipe.at(self.latency, Cat(word.bad for word in words))),
            access.peeked.eq(registered(m, "peeked", Array([*parts, Const(0)])[access.column].as_value())),
        ]
        if layout.protect != "none":
            arrived = pipe.at(self.latency, self.enable)
            corrected = pipe.at(self.latency, Cat(word.corrected for word in words))
            m.d.sync += [
                self.bad.eq(arrived & self.erased.any()),
                self.corrected.eq(arrived & corrected.any()),
            ]
        return m
