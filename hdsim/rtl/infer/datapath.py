"""Inference from samples to class, one dimension after another."""

from typing import Any

from amaranth import Cat, Module, ResetInserter, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.design import Design
from hdsim.rtl.encoders.window import Loader, port_layout
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.head import Head, result_layout
from hdsim.rtl.infer import decision, front_end
from hdsim.rtl.infer.scale import ScaledSweep, scaled_layout
from hdsim.rtl.infer.sensors import SensorWatch
from hdsim.rtl.lib.memory import Store, access_port, read_latency
from hdsim.rtl.lib.pipeline import Pipeline
from hdsim.rtl.parts import encoder_class, head_class


def cycles(design: Design, hardware: Hardware) -> int:
    """From the cycle that takes a window's first beat to the one that offers its result, both counted."""
    timing = encoder_class(design).timing(design, hardware)
    encoding = ScaledSweep.cycles(design.dim, timing.steps, read_latency(design.protect) + timing.latency)
    loading = design.inputs * hardware.beats(design) + 1 + front_end.cycles(design, hardware)
    answering = head_class(design).cycles(design, timing.steps) + decision.cycles(design)
    return loading + timing.preparation + encoding + answering


class Datapath(wiring.Component):
    """The front end, the encoder, the scale stage and the head, with the memories that they read.

    A window arrives on `samples`, channel after channel, each padded to whole beats. Then come its `features`
    (if any) and its `elements`, one in `period` cycles. If `classify` was high at its last beat, `scores`
    and a `result` follow. `busy` lasts until the last item is taken, and no other window enters meanwhile.
    `abort` drops the window within a cycle, and leaves the memories alone. A design that decides takes
    readings on `samples`, and starts its decoder afresh after `abort`, or if `restart` is high at a result.

    `memories[name]` is each memory's `access_port`; it can be written at any time and read when not `busy`.
    `saturated` pulses for each clamp. Bit i of `bad` and `corrected` pulses for each row of the i-th memory
    that inference finds so.
    """

    def __init__(self, design: Design, hardware: Hardware) -> None:
        self.design, self.hardware = design, hardware
        self.period = encoder_class(design).timing(design, hardware).steps
        super().__init__(
            {
                "samples": In(stream.Signature(port_layout(design, hardware))),
                **encoder_class(design).extra_ports(design),
                "elements": Out(stream.Signature(scaled_layout(design.scale, design.dim))),
                "scores": Out(stream.Signature(signed(design.scoring.bits))),
                "result": Out(stream.Signature(result_layout(design, design.outputs))),
                "classify": In(1),
                "abort": In(1),
                **({"restart": In(1)} if design.decides else {}),
                "busy": Out(1),
                "saturated": Out(data.StructLayout({"features": 1, "element": 1, "score": 1})),
                "bad": Out(len(design.memories)),
                "corrected": Out(len(design.memories)),
                **{f"{name}_memory": Out(access_port(layout)) for name, layout in design.memories.items()},
            }
        )
        self.memories = {name: getattr(self, f"{name}_memory") for name in design.memories}

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        m.submodules.loader = loader = Loader(self.design, self.hardware)
        stores = self._stores(m)
        elements = self._encode(m, self._channels(m, loader.beat), stores)

        m.submodules.head = head = head_class(self.design)(self.design, stores, period=self.period)
        m.d.comb += self.saturated.score.eq(head.saturated)
        wiring.connect(m, head.scores, wiring.flipped(self.scores))
        if self.design.decides:
            self._decide(m, loader, head, stores)
        else:
            wiring.connect(m, wiring.flipped(self.samples), loader.samples)
            wiring.connect(m, head.result, wiring.flipped(self.result))
        classify = Signal()
        with m.If(self.samples.ready):
            m.d.sync += classify.eq(self.classify)
        # Each side's valid waits for the other's ready, which `lib.stream` does not allow in general. It is
        # safe while neither ready waits for a valid, and the head stays ready until it is served.
        m.d.comb += [
            self.elements.payload.eq(elements.payload),
            self.elements.valid.eq(elements.valid & head.elements.ready),
            elements.ready.eq(self.elements.ready & head.elements.ready),
            head.elements.payload.eq(elements.payload),
            head.elements.valid.eq(elements.valid & self.elements.ready & classify),
        ]
        encoded = elements.valid & elements.ready & elements.payload.last
        m.d.comb += [
            loader.release.eq((self.result.valid & self.result.ready) | (encoded & ~classify)),
            self.busy.eq(loader.busy),
        ]
        return ResetInserter(self.abort)(m)

    def _decide(self, m: Module, loader: Loader, head: Head, stores: dict[str, Store]) -> None:
        """Put the sensor watch before the loader, and the decision stage after the head."""
        m.submodules.watch = watch = SensorWatch(self.design, self.hardware, stores["sensors"])
        m.submodules.decision = stage = decision.DecisionStage(self.design, stores)
        m.d.comb += [
            watch.readings.eq(self.samples.payload),
            loader.samples.payload.eq(watch.samples),
            loader.samples.valid.eq(self.samples.valid),
            self.samples.ready.eq(loader.samples.ready),
            watch.beat.eq(loader.beat),
            watch.release.eq(loader.release),
            stage.element.payload.eq(head.elements.payload.element),
            stage.element.valid.eq(head.elements.valid & head.elements.ready),
            stage.score.payload.eq(head.scores.payload),
            stage.score.valid.eq(head.scores.valid & head.scores.ready),
            stage.dead.eq(watch.dead),
            stage.restart.eq(self.restart),
        ]
        wiring.connect(m, head.result, stage.given)
        wiring.connect(m, stage.result, wiring.flipped(self.result))

    def _stores(self, m: Module) -> dict[str, Store]:
        stores = {name: Store(layout) for name, layout in self.design.memories.items()}
        for name, store in stores.items():
            m.submodules[f"{name}_store"] = store
            wiring.connect(m, store.access, wiring.flipped(self.memories[name]))
            m.d.comb += store.busy.eq(self.busy)
        m.d.comb += [
            self.bad.eq(Cat(store.bad for store in stores.values())),
            self.corrected.eq(Cat(store.corrected for store in stores.values())),
        ]
        return stores

    def _channels(self, m: Module, beat: Any) -> Any:
        """The beats that the encoder takes."""
        if not self.design.front_end.units:
            return beat
        m.submodules.front_end = stage = front_end.FrontEndStage(self.design, self.hardware)
        m.d.comb += stage.given.eq(beat)
        return stage.made

    def _encode(self, m: Module, beat: Any, stores: dict[str, Store]) -> Any:
        """The stream of the loaded window's elements."""
        design, rows = self.design, stores["encoder"]
        m.submodules.encoder = encoder = encoder_class(design)(design, self.hardware, stores)
        for name in encoder.extra_ports(design):
            wiring.connect(m, getattr(encoder, name), wiring.flipped(getattr(self, name)))
        latency = encoder.timing(design, self.hardware).latency
        m.submodules.scale = sweep = ScaledSweep(
            design.scale, stores["calibration"], steps=self.period, latency=rows.latency + latency
        )
        pipe = Pipeline(m)
        pipe.inputs(sweep.tick, reset=True)
        fetched = rows.read(pipe, sweep.tick.index, sweep.tick.first)
        erased = pipe.wire("row_erased", rows.erased.any())
        m.d.comb += [
            encoder.beat.eq(beat),
            sweep.start.eq(encoder.loaded),
            encoder.tick.eq(pipe.at(fetched, sweep.tick)),
            encoder.row.eq(rows.row),
            sweep.raw.eq(encoder.raw),
            sweep.erased.eq(pipe.at(sweep.latency, erased)),
            self.saturated.features.eq(encoder.saturated),
            self.saturated.element.eq(sweep.saturated),
        ]
        return sweep.results
