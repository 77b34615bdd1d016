"""What every head's RTL shares: the dot products with the class memory, and picking the best score."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.design import Design
from hdsim.model.heads.spec import Output
from hdsim.rtl.infer.accumulators import Accumulators, share
from hdsim.rtl.infer.scale import scaled_layout
from hdsim.rtl.lib.memory import Store, read_latency
from hdsim.rtl.lib.pipeline import Pipeline, registered
from hdsim.rtl.lib.sweep import Sweep
from hdsim.rtl.logic import Logic


def result_layout(design: Design, outputs: tuple[Output, ...]) -> data.StructLayout:
    """The class, the flag that the head declares, and `outputs`."""
    flag = {design.head.flag: 1} if design.head.flag else {}
    arrays = {output.name: data.ArrayLayout(output.bits, output.size) for output in outputs}
    return data.StructLayout({"label": range(design.classes), **flag, **arrays})


def bank_logic(design: Design, count: int, code_bits: int, sum_bits: int, period: int) -> Logic:
    """The cost of the dot products with `count` codes in each row."""
    multipliers, steps = share(count, period)
    terms = {
        "sum bits": multipliers * sum_bits,
        "serialised bits": multipliers * (steps - 1) * (code_bits + 1),
    }
    # Narrower elements only add and subtract.
    return Logic(multipliers=multipliers * (design.scale.width > 2), terms=terms)


def _settling(design: Design, period: int) -> int:
    return Accumulators.settling(design.head.models * design.classes, period)


class Head(wiring.Component):
    """Takes D `elements`, at least one in `period` cycles; then offers M `scores` and one `result`.

    It has as few multipliers as keep up with that period. `saturated` pulses for each sum that was clamped.
    A subclass gives `latency` and `score`, and finds its memories in `stores`.
    """

    def __init__(self, design: Design, stores: dict[str, Store], *, period: int) -> None:
        self.design, self.stores, self.period = design, stores, period
        super().__init__(
            {
                "elements": In(stream.Signature(scaled_layout(design.scale, design.dim))),
                "scores": Out(stream.Signature(signed(design.scoring.bits))),
                "result": Out(stream.Signature(result_layout(design, design.head.outputs))),
                "saturated": Out(1),
            }
        )

    @staticmethod
    def latency(design: Design) -> int:
        """The stage of what `score` returns."""
        raise NotImplementedError

    def score(self, pipe: Pipeline, tick: Any, dot: Value) -> Value:
        """The score of class `tick.index`, at full width. It is read at that class's last tick.

        Each class has a tick for each model, `tick.step`, with their `dot` product. Both are at stage 0.
        """
        raise NotImplementedError

    @staticmethod
    def preparation(design: Design, period: int) -> int:
        """The cycles from the last element until `prepare` is done."""
        return 0

    def prepare(self, pipe: Pipeline, sums: Accumulators, last: Value) -> Value:
        """Add any work on the elements that `sums` is loaded with. Returns a pulse when it is done."""
        return last

    @classmethod
    def logic(cls, design: Design, period: int) -> Logic:
        """Its cost. This counts the dot products with the class memory."""
        return bank_logic(
            design, design.head.models * design.classes, design.class_bits, design.scoring.sum_bits, period
        )

    @classmethod
    def cycles(cls, design: Design, period: int) -> int:
        """From taking the last element to offering the result, without stalls."""
        wait = max(_settling(design, period), cls.preparation(design, period))
        scoring = Sweep.cycles(design.classes, design.head.models, cls.latency(design))
        return 1 + read_latency(design.protect) + wait + scoring + 1

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        design, models = self.design, self.design.head.models
        m.submodules.sums = sums = Accumulators(
            signed(design.scale.width),
            code_bits=design.class_bits,
            count=models * design.classes,
            bits=design.scoring.sum_bits,
            saturates=design.scoring.saturates,
            period=self.period,
        )
        m.submodules.sweep = sweep = Sweep(
            self.scores.payload.shape(), count=design.classes, steps=models, latency=self.latency(design)
        )
        pipe = Pipeline(m)
        last = self._fetch(pipe, sums)
        settled = pipe.stage(last) + _settling(design, self.period)
        # The sums drain class by class, though the memory holds them model by model.
        values = self.stores["class"].values()
        m.d.comb += [
            sums.values.eq(Cat(Cat(values[label :: design.classes]) for label in range(design.classes))),
            sums.drain.eq(sweep.tick.valid),
            self.saturated.eq(sums.clamped),
        ]
        prepared = self.prepare(pipe, sums, last)
        scoring = Pipeline(m)
        scoring.inputs(sweep.tick, sums.front)
        score = scoring.at(sweep.latency, self.score(scoring, sweep.tick, sums.front))
        m.d.comb += [
            sweep.start.eq(pipe.at(max(settled, pipe.stage(prepared)), prepared)),
            sweep.item.eq(score.shift_right(design.scoring.shift)),
        ]
        wiring.connect(m, sweep.results, wiring.flipped(self.scores))
        self._choose(m, sweep)
        return m

    def _fetch(self, pipe: Pipeline, sums: Accumulators) -> Value:
        """Load each element together with its rows. The pulse returned marks the last load."""
        m, design, payload = pipe.m, self.design, self.elements.payload
        pipe.inputs(payload)
        taken = pipe.enter("taken", self.elements.valid & self.elements.ready, reset=True)
        counts = (design.memories[name].fields[0].count for name in design.head.multiplied)
        steps = max(share(count, self.period)[1] for count in counts)
        rest = Signal(range(steps))
        ready = Signal(init=1)
        with m.If(taken):
            m.d.sync += [rest.eq(steps - 1), ready.eq(steps == 1)]
        with m.Elif(~ready):
            m.d.sync += [rest.eq(rest - 1), ready.eq(rest == 1)]

        address = pipe.register("row_address", payload.index)
        for name in design.head.multiplied:
            fetched = self.stores[name].read(pipe, address, taken)
        m.d.comb += [
            self.elements.ready.eq(ready),
            sums.load.eq(pipe.at(fetched, taken)),
            sums.element.eq(pipe.at(fetched, payload.element)),
        ]
        return pipe.at(fetched, pipe.wire("last_taken", taken & payload.last, reset=True))

    def _choose(self, m: Module, sweep: Sweep) -> None:
        """Follow the scores as they arrive, and offer the first of the highest once all have left."""
        score = registered(m, "candidate", sweep.item)
        arrived = registered(m, "comparing", sweep.arrived, reset=True)
        best = Signal(score.shape(), reset_less=True)
        label = Signal(range(self.design.classes))
        winner = Signal.like(label)
        with m.If(arrived):
            m.d.sync += label.eq(Mux(label == self.design.classes - 1, 0, label + 1))
            with m.If((label == 0) | (score > best)):
                m.d.sync += [best.eq(score), winner.eq(label)]
        m.d.comb += self.result.payload.label.eq(winner)
        with m.If(self.scores.valid & self.scores.ready & sweep.last):
            m.d.sync += self.result.valid.eq(1)
        with m.Elif(self.result.ready):
            m.d.sync += self.result.valid.eq(0)
