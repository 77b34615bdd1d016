"""The result stream's way out: one frame for each window classified."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.design import Design
from hdsim.rtl.bus.frames import ELEMENT_SLOT, VERDICT_BAD, VERDICT_FLAG, output_words, result_bits, word_bits


class SkidBuffer(wiring.Component):
    """Passes an item a cycle, one cycle late, with every output a register."""

    def __init__(self, shape: Any) -> None:
        super().__init__({"i": In(stream.Signature(shape)), "o": Out(stream.Signature(shape))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        spare = Signal.like(self.i.payload)
        spare_full = Signal()
        m.d.comb += self.i.ready.eq(~spare_full)
        with m.If(~self.o.valid | self.o.ready):
            m.d.sync += [self.o.valid.eq(spare_full | self.i.valid), spare_full.eq(0)]
            with m.If(spare_full):
                m.d.sync += self.o.payload.eq(spare)
            with m.Elif(self.i.valid):
                m.d.sync += self.o.payload.eq(self.i.payload)
        with m.Elif(self.i.valid & ~spare_full):
            m.d.sync += [spare_full.eq(1), spare.eq(self.i.payload)]
        return m


class Reporter(wiring.Component):
    """Joins the datapath's streams, whose payloads have the given `shapes`, into frames of signed words.

    A frame holds the features and elements (only if `trace`), the scores, the design's outputs and the
    verdict, marked as bad if `distrust`. If `mute`, every item is taken and none is sent. The modes
    change only between frames.
    """

    def __init__(self, design: Design, shapes: dict[str, Any]) -> None:
        self._design = design
        self._traced = [name for name in ("features", "elements") if name in shapes]
        self._bits = word_bits(design)
        super().__init__(
            {
                **{name: In(stream.Signature(shape)) for name, shape in shapes.items()},
                **{"trace": In(1), "mute": In(1), "distrust": In(1), "tdata": Out(result_bits(design))},
                **{"tlast": Out(1), "tvalid": Out(1), "tready": In(1)},
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.buffer = buffer = SkidBuffer(data.StructLayout({"word": signed(self._bits), "last": 1}))
        m.d.comb += [self.tdata.eq(buffer.o.payload.word), self.tlast.eq(buffer.o.payload.last)]
        m.d.comb += [self.tvalid.eq(buffer.o.valid), buffer.o.ready.eq(self.tready)]
        out, result, head = buffer.i, self.result, self._design.head

        # Later assignments win, so what comes first in a frame is written last.
        verdict = result.payload.label | Mux(self.distrust, VERDICT_BAD, 0)
        if head.flag:
            verdict |= Mux(result.payload[head.flag], VERDICT_FLAG, 0)
        closing = Signal(init=1)
        m.d.comb += out.payload.word.eq(verdict)
        if self._design.outputs:
            place = Signal(range(output_words(self._design) + 1))
            words = Array(word for output in self._design.outputs for word in result.payload[output.name])
            m.d.comb += closing.eq(place == len(words))
            with m.If(~closing):
                m.d.comb += out.payload.word.eq(words[place])
        waiting = self.scores.valid
        with m.If(waiting):
            m.d.comb += out.payload.word.eq(self.scores.payload)
        earlier = Signal()
        for name in reversed(self._traced):
            items = getattr(self, name)
            element = Signal(ELEMENT_SLOT, name=f"{name}_slot")
            m.d.comb += [element.eq(items.payload.element), items.ready.eq(out.ready | ~self.trace)]
            with m.If(items.valid & self.trace):
                m.d.comb += [earlier.eq(1), out.payload.word.eq(Cat(element, items.payload.raw).as_signed())]
        ending = result.valid & ~waiting & ~earlier
        m.d.comb += [
            out.valid.eq(earlier | (waiting | result.valid) & ~self.mute),
            out.payload.last.eq(ending & closing),
            self.scores.ready.eq(out.ready & ~earlier),
            result.ready.eq(out.ready & ~waiting & ~earlier & closing),
        ]
        if self._design.outputs:
            with m.If(ending & out.ready):
                m.d.sync += place.eq(place + 1)
                with m.If(closing):
                    m.d.sync += place.eq(0)
        return m
