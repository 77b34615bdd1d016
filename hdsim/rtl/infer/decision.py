"""The decision stage: levels, confidence and the decoder, one class after another."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.decision import BINS, LAG, LEVEL_BITS, Reason
from hdsim.model.design import Design
from hdsim.rtl.head import result_layout
from hdsim.rtl.lib.arithmetic import Divider
from hdsim.rtl.lib.memory import Store, read_latency
from hdsim.rtl.lib.pipeline import registered
from hdsim.rtl.lib.procedure import Procedure
from hdsim.rtl.lib.ram import RAM_LATENCY, ram

#: A total is a level and a bias, less at most a price. Evidence is two levels and a margin.
_TOTAL = signed(LEVEL_BITS + 3)
_MAGNITUDE_BITS = LEVEL_BITS - 1


def cycles(design: Design) -> int:
    """How much later a result is offered, for passing through the decision stage."""
    if not design.decides:
        return 0
    reading = 1 + read_latency(design.protect)
    # Each count is the steps of that part of the stage's procedure.
    weighing = 1 + design.classes * (reading + Divider.cycles(_MAGNITUDE_BITS) + 4) + 3
    binning, decoding = 3, design.classes * (RAM_LATENCY + 4)
    return 1 + weighing + binning + decoding + reading + 1


class DecisionStage(wiring.Component):
    """Watches the `element`s and `score`s of a window, holds the head's result `given`, and adds to it.

    `dead` and `restart` must be steady from the result until it is taken. Reset restarts the decoder too.
    """

    def __init__(self, design: Design, stores: dict[str, Store]) -> None:
        self._design, self._stores = design, stores
        self._path = data.ArrayLayout(design.classes.bit_length(), LAG + 1)
        super().__init__(
            {
                "element": In(stream.Signature(signed(design.scale.width), always_ready=True)),
                "score": In(stream.Signature(signed(design.scoring.bits), always_ready=True)),
                "given": In(stream.Signature(result_layout(design, design.head.outputs))),
                "dead": In(1),
                "restart": In(1),
                "result": Out(stream.Signature(result_layout(design, design.outputs))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        given, result, policy = self.given, self.result, self._stores["policy"]
        m.d.comb += [result.payload[name].eq(given.payload[name]) for name, _ in given.payload.shape()]
        m.d.comb += given.ready.eq(result.valid & result.ready)
        working = Signal()
        m.d.sync += working.eq(given.valid & ~given.ready)
        p = Procedure(m, given.valid & ~working)
        label = Signal(range(self._design.classes))
        gains = ram(m, "gains", _TOTAL, self._design.classes)

        p.pulse(policy.enable)
        evidence = self._weigh(m, p, label, gains[0])
        above = Signal(signed(_TOTAL.width + 1), reset_less=True)
        steps = Signal(_TOTAL.width, reset_less=True)
        row = Signal(range(BINS), reset_less=True)
        reason = result.payload.reason[0]
        kept_reason = Signal.like(reason, name="reason", reset_less=True)
        p.do(
            above.eq(evidence - policy.sound("origin")),
            kept_reason.eq(
                Mux(self.dead, Reason.DEAD, Mux(evidence < policy.sound("floor"), Reason.UNKNOWN, 0))
            ),
        )
        p.do(steps.eq(Mux(above < 0, 0, above[:-1] >> policy.sound("shift"))))
        p.do(row.eq(Mux(steps >= BINS, BINS - 1, steps)))
        answers = self._decode(m, p, label, gains[1], kept_reason.any())

        table = self._stores["confidence"]
        p.pulse(table.enable)
        p.wait(table.latency)
        confidence = Signal.like(result.payload.confidence[0], name="confidence", reset_less=True)
        p.do(confidence.eq(Mux(self.dead, 0, table.sound("chance"))), result.valid.eq(1))
        with m.If(given.ready):
            m.d.sync += result.valid.eq(0)
        m.d.comb += [
            table.address.eq(row),
            reason.eq(kept_reason),
            result.payload.confidence[0].eq(confidence),
            result.payload.answers.eq(answers),
        ]
        return m

    def _size(self, m: Module) -> Signal:
        """The sum of the magnitudes of the window's elements."""
        size = Signal(range(self._design.dim * self._design.scale.peak + 1))
        magnitude = registered(
            m, "element_magnitude", Mux(self.element.valid, abs(self.element.payload), 0), reset=True
        )
        m.d.sync += size.eq(Mux(self.given.ready, 0, size + magnitude))
        return size

    def _scores(self, m: Module, label: Signal) -> Value:
        """The score of the class `label`, `RAM_LATENCY` cycles later."""
        write, read = ram(m, "scores", self.score.payload.shape(), self._design.classes)
        place = Signal.like(label, name="score_place")
        with m.If(self.score.valid):
            m.d.sync += place.eq(Mux(place == self._design.classes - 1, 0, place + 1))
        m.d.comb += [
            write.addr.eq(place),
            write.data.eq(self.score.payload),
            write.en.eq(self.score.valid),
            read.addr.eq(label),
        ]
        return registered(m, "kept_score", read.data)

    def _weigh(self, m: Module, p: Procedure, label: Signal, gains: Any) -> Signal:
        """Write each class's gain for the decoder, and return the window's evidence."""
        design, rows = self._design, self._stores["levels"]
        score, size, shift = self._scores(m, label), self._size(m), design.level_shift
        magnitude = Signal(len(score), reset_less=True)
        dividend = magnitude.shift_left(max(0, shift))
        divisor = Mux(size.any(), size, 1).shift_left(max(0, -shift))
        m.submodules.divider = divider = Divider(len(dividend), len(divisor), _MAGNITUDE_BITS)
        is_best = registered(m, "is_best", label == self.given.payload.label)
        level, best, rival = (
            Signal(signed(LEVEL_BITS), name=name, reset_less=True) for name in ("level", "best", "rival")
        )
        likeness = Signal(signed(LEVEL_BITS + 1), reset_less=True)
        m.d.comb += [
            divider.dividend.eq(dividend),
            divider.divisor.eq(divisor),
            rows.address.eq(label),
            gains.addr.eq(label),
            gains.data.eq(level + rows.sound("bias") + is_best),
        ]
        with m.If(~self.given.valid):
            m.d.sync += rival.eq(-(1 << _MAGNITUDE_BITS))
        with p.each(label, design.classes):
            p.pulse(rows.enable)
            p.wait(rows.latency)
            p.do(magnitude.eq(abs(score)))
            p.call(divider)
            p.do(level.eq(Mux(score < 0, -divider.quotient, divider.quotient)))
            keeping = p.do(name="keep")
        m.d.comb += gains.en.eq(keeping)
        with m.If(keeping & is_best):
            m.d.sync += [best.eq(level), likeness.eq(level - rows.sound("usual"))]
        with m.If(keeping & ~is_best & (level > rival)):
            m.d.sync += rival.eq(level)

        cap, lead = self._stores["policy"].sound("cap"), registered(m, "lead", (best - rival)[:LEVEL_BITS])
        margin = Signal(LEVEL_BITS, reset_less=True)
        evidence = Signal(_TOTAL, reset_less=True)
        p.wait(1)
        p.do(margin.eq(Mux(lead < cap, lead, cap)))
        p.do(evidence.eq(likeness + margin))
        return evidence

    def _decode(self, m: Module, p: Procedure, label: Signal, gains: Any, declined: Value) -> Signal:
        """Extend each class's path by this window, and return the leading one."""
        none = Const(self._design.classes, self._path.elem_shape)
        state = data.StructLayout({"total": _TOTAL, "path": self._path})
        write, read = ram(m, "paths", state.size, self._design.classes)
        own, gain = state(registered(m, "own", read.data)), registered(m, "gain", gains.data)
        leader, last_leader, new = (
            Signal(state, name=name, reset_less=True) for name in ("leader", "last_leader", "new")
        )
        unused = Signal(init=1)
        behind = Signal(_TOTAL.width, reset_less=True)
        stays = Signal(reset_less=True)
        fresh, price = registered(m, "fresh", unused | self.restart), self._stores["policy"].sound("price")
        m.d.comb += [read.addr.eq(label), gains.addr.eq(label), write.addr.eq(label), write.data.eq(new)]
        with m.If(~self.given.valid):
            m.d.sync += last_leader.eq(leader)
        with m.If(self.given.ready):
            m.d.sync += unused.eq(0)

        past = Mux(stays, own.path.as_value(), last_leader.path.as_value())[len(none) :]
        with p.each(label, self._design.classes):
            p.wait(RAM_LATENCY)
            p.do(behind.eq(Mux(fresh, 0, last_leader.total - own.total)))
            p.do(stays.eq(behind < price))
            p.do(
                new.total.eq(gain - Mux(stays, behind, price)),
                new.path.eq(Cat(Mux(fresh, none.replicate(LAG), past), Mux(declined, none, label))),
            )
            writing = p.do(name="write")
        m.d.comb += write.en.eq(writing)
        with m.If(writing & ((label == 0) | (new.total > leader.total))):
            m.d.sync += leader.eq(new)
        return leader.path
