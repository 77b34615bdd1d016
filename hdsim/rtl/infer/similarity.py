"""Scores a hypervector against every class, and picks the best."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import COSINE_BITS, Config
from hdsim.rtl.infer.accumulators import Accumulators, share
from hdsim.rtl.infer.scale import scaled_layout
from hdsim.rtl.infer.weights import Weights
from hdsim.rtl.lib.memory import Store, read_latency
from hdsim.rtl.lib.operators import PRODUCT_LATENCY, product, running_sum
from hdsim.rtl.lib.pipeline import Pipeline, registered
from hdsim.rtl.lib.sweep import Sweep


def result_layout(config: Config) -> data.StructLayout:
    adaptive = {"ood": 1, "similarities": data.ArrayLayout(COSINE_BITS, config.domains)}
    return data.StructLayout({"label": range(config.classes), **(adaptive if config.adaptive else {})})


def _settling(config: Config, period: int) -> int:
    return Accumulators.settling(config.deployed_models * config.classes, period)


def _score_latency(config: Config) -> int:
    return 1 + PRODUCT_LATENCY + 1 if config.adaptive else 0


class Similarity(wiring.Component):
    """Takes D `elements`, at least one in `period` cycles; then offers M `scores` and one `result`.

    It has as few multipliers as keep up with that period. `saturated` pulses for each sum that was clamped.
    """

    def __init__(self, config: Config, stores: dict[str, Store], *, period: int) -> None:
        self.config, self.stores, self.period = config, stores, period
        super().__init__(
            {
                "elements": In(stream.Signature(scaled_layout(config.scale, config.dim))),
                "scores": Out(stream.Signature(signed(config.scoring.bits))),
                "result": Out(stream.Signature(result_layout(config))),
                "saturated": Out(1),
            }
        )

    @staticmethod
    def cycles(config: Config, period: int) -> int:
        """From taking the last element to offering the result, without stalls."""
        wait = _settling(config, period)
        if config.adaptive:
            wait = max(wait, Weights.cycles(config, period))
        scoring = Sweep.cycles(config.classes, config.deployed_models, _score_latency(config))
        return 1 + read_latency(config.protect) + wait + scoring + 1

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, models = self.config, self.config.deployed_models
        m.submodules.sums = sums = Accumulators(
            signed(config.scale.width),
            code_bits=config.class_bits,
            count=models * config.classes,
            bits=config.scoring.sum_bits,
            saturates=config.scoring.saturates,
            period=self.period,
        )
        m.submodules.sweep = sweep = Sweep(
            self.scores.payload.shape(), count=config.classes, steps=models, latency=_score_latency(config)
        )
        pipe = Pipeline(m)
        last = self._fetch(pipe, sums)
        settled = pipe.stage(last) + _settling(config, self.period)
        # The sums drain class by class, though the memory holds them model by model.
        values = self.stores["class"].values()
        m.d.comb += [
            sums.values.eq(Cat(Cat(values[label :: config.classes]) for label in range(config.classes))),
            sums.drain.eq(sweep.tick.valid),
            self.saturated.eq(sums.clamped),
        ]
        if config.adaptive:
            weighed = self._weigh(pipe, sums, last, sweep)
            m.d.comb += sweep.start.eq(pipe.at(max(settled, pipe.stage(weighed)), weighed))
        else:
            m.d.comb += [sweep.start.eq(pipe.at(settled, last)), sweep.item.eq(sums.head)]
        wiring.connect(m, sweep.results, wiring.flipped(self.scores))
        self._choose(m, sweep)
        return m

    def _fetch(self, pipe: Pipeline, sums: Accumulators) -> Value:
        """Load each element together with its rows. The pulse returned marks the last load."""
        m, config, payload = pipe.m, self.config, self.elements.payload
        pipe.inputs(payload)
        taken = pipe.enter("taken", self.elements.valid & self.elements.ready, reset=True)
        counts = (config.deployed_models * config.classes, config.deployed_models)
        steps = max(share(count, self.period)[1] for count in counts)
        rest = Signal(range(steps))
        ready = Signal(init=1)
        with m.If(taken):
            m.d.sync += [rest.eq(steps - 1), ready.eq(steps == 1)]
        with m.Elif(~ready):
            m.d.sync += [rest.eq(rest - 1), ready.eq(rest == 1)]

        address = pipe.register("row_address", payload.index)
        for name in ("class", "descriptor") if config.adaptive else ("class",):
            fetched = self.stores[name].read(pipe, address, taken)
        m.d.comb += [
            self.elements.ready.eq(ready),
            sums.load.eq(pipe.at(fetched, taken)),
            sums.element.eq(pipe.at(fetched, payload.element)),
        ]
        return pipe.at(fetched, pipe.wire("last_taken", taken & payload.last, reset=True))

    def _weigh(self, pipe: Pipeline, sums: Accumulators, last: Value, sweep: Sweep) -> Value:
        """Score with SMORE's weighted sum of the domain models. Returns a pulse when the weights are set."""
        m, config, tick, result = pipe.m, self.config, sweep.tick, self.result.payload
        m.submodules.weigher = unit = Weights(
            config, self.stores["descriptor"], self.stores["threshold"], period=self.period
        )
        scoring = Pipeline(m)
        scoring.inputs(tick, sums.head)
        scoring.steady(unit.weights)
        dot = scoring.register("dot", sums.head)
        weight = scoring.register("weight", unit.weights[tick.step])
        term = product(scoring, "weighted", dot, weight)
        score = running_sum(
            scoring, "score", term, tick.first, signed(len(sweep.item) + config.scoring.shift)
        )
        m.d.comb += [
            unit.load.eq(sums.load),
            unit.last.eq(last),
            unit.element.eq(sums.element),
            sweep.item.eq(scoring.at(sweep.latency, score).shift_right(config.scoring.shift)),
            result.ood.eq(unit.ood),
            result.similarities.eq(unit.similarities),
        ]
        ready = pipe.stage(last) + Weights.cycles(config, self.period)
        return pipe.enter("weighed", unit.done, ready, reset=True)

    def _choose(self, m: Module, sweep: Sweep) -> None:
        """Follow the scores as they arrive, and offer the first of the highest once all have left."""
        score = registered(m, "candidate", sweep.item)
        arrived = registered(m, "comparing", sweep.arrived, reset=True)
        best = Signal(score.shape(), reset_less=True)
        label = Signal(range(self.config.classes))
        winner = Signal.like(label)
        with m.If(arrived):
            m.d.sync += label.eq(Mux(label == self.config.classes - 1, 0, label + 1))
            with m.If((label == 0) | (score > best)):
                m.d.sync += [best.eq(score), winner.eq(label)]
        m.d.comb += self.result.payload.label.eq(winner)
        with m.If(self.scores.valid & self.scores.ready & sweep.last):
            m.d.sync += self.result.valid.eq(1)
        with m.Elif(self.result.ready):
            m.d.sync += self.result.valid.eq(0)
