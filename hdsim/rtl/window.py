"""Taking in a window, and keeping it in words as wide as the lanes."""

from typing import Any, NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.core.config import Config
from hdsim.rtl.hardware import Hardware, ceil_div
from hdsim.rtl.pipeline import ram, registered


def sample_layout(config: Config, hardware: Hardware) -> data.ArrayLayout:
    return data.ArrayLayout(signed(config.input_bits), hardware.samples_per_beat)


def beat_layout(config: Config, hardware: Hardware) -> data.StructLayout:
    """A beat and its `index` in its channel; `last` ends a channel, and `final` the window."""
    samples, index = sample_layout(config, hardware), range(hardware.beats(config))
    return data.StructLayout({"samples": samples, "index": index, "valid": 1, "last": 1, "final": 1})


def within(word: Value, lanes: int, span: range) -> Value:
    """For each lane, whether `word` * `lanes` + lane lies in `span`."""
    bounds = [
        (ceil_div(span.start - lane, lanes), ceil_div(span.stop - lane, lanes)) for lane in range(lanes)
    ]
    tests = {(low, high): (word >= low) & (word < high) if low > 0 else word < high for low, high in bounds}
    return Cat(tests[bound] for bound in bounds)


class Loader(wiring.Component):
    """Takes one window from `samples`, then no more until `release`. Each `beat` follows a cycle later."""

    def __init__(self, config: Config, hardware: Hardware) -> None:
        self.channels, self.beats = config.channels, hardware.beats(config)
        super().__init__(
            {
                "samples": In(stream.Signature(sample_layout(config, hardware))),
                "beat": Out(beat_layout(config, hardware)),
                "release": In(1),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        beat, total = self.beat, self.channels * self.beats
        left, ending = Signal(range(total), init=total - 1), Signal(init=total == 1)
        ready, taken = Signal(init=1), Signal()
        m.d.comb += [
            self.samples.ready.eq(ready),
            taken.eq(self.samples.valid & ready),
            beat.samples.eq(registered(m, self.samples.payload)),
            beat.valid.eq(registered(m, taken, reset=True)),
            beat.final.eq(registered(m, taken & ending, reset=True)),
        ]
        with m.If(taken):
            m.d.sync += [self.busy.eq(1), ready.eq(~ending), left.eq(Mux(ending, total - 1, left - 1))]
            m.d.sync += ending.eq(left == min(1, total - 1))

        index = Signal(range(self.beats))
        m.d.comb += [beat.index.eq(index), beat.last.eq(beat.valid & (index == self.beats - 1))]
        with m.If(beat.valid):
            m.d.sync += index.eq(Mux(beat.last, 0, index + 1))
        with m.If(self.release):
            m.d.sync += [self.busy.eq(0), ready.eq(1)]
        return m


class BufferShape(NamedTuple):
    """`copies` RAMs of `depth` words, each word `parts` parts of `bits`. A window makes `reads` of each."""

    bits: int
    parts: int
    depth: int
    reads: int
    copies: int = 1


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

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        slot, row, full = Signal(self.parts, init=1), Signal(range(self.depth)), Signal()
        gathered = [Signal.like(self.part, name="gathered", reset_less=True) for _ in range(self.parts)]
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
        for port, (address, word) in enumerate(zip(self.addresses, self.words, strict=True)):
            write, read = ram(m, f"copy{port}", len(word), self.depth, scratch=1)
            m.d.comb += [
                write.addr.eq(Mux(full, row, address)),
                write.data.eq(Cat(gathered)),
                write.en.eq(full),
                read.addr.eq(write.addr),
                read.en.eq(self.reading[port] & ~full),
                word.eq(registered(m, read.data)),
            ]
        return m
