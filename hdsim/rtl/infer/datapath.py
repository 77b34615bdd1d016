"""Inference from samples to class, one dimension after another."""

from typing import Any

from amaranth import Cat, Module, ResetInserter, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import Config
from hdsim.rtl.encoder import encoder_class
from hdsim.rtl.encoders.window import Loader, sample_layout
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.infer.scale import ScaledSweep, scaled_layout
from hdsim.rtl.infer.similarity import Similarity, result_layout
from hdsim.rtl.lib.memory import Store, access_port, read_latency
from hdsim.rtl.lib.pipeline import Pipeline


def cycles(config: Config, hardware: Hardware) -> int:
    """From the cycle that takes a window's first beat to the one that offers its result, both counted."""
    timing = encoder_class(config).timing(config, hardware)
    encoding = ScaledSweep.cycles(config.dim, timing.steps, read_latency(config.protect) + timing.latency)
    loading = config.channels * hardware.beats(config) + 1
    return loading + timing.preparation + encoding + Similarity.cycles(config, timing.steps)


class Datapath(wiring.Component):
    """The encoder, the scale stage and the similarity unit, with the memories that they read.

    A window arrives on `samples`, channel after channel, each padded to whole beats. Then come its `features`
    (`rbf` only) and its `elements`, one in `period` cycles. If `classify` was high at its last beat, `scores`
    and a `result` follow. `busy` lasts until the last item is taken, and no other window enters meanwhile.
    `abort` drops the window within a cycle, and leaves the memories alone.

    `memories[name]` is each memory's `access_port`; it can be written at any time and read when not `busy`.
    `saturated` pulses for each clamp. Bit i of `bad` and `corrected` pulses for each row of the i-th memory
    that inference finds so.
    """

    def __init__(self, config: Config, hardware: Hardware) -> None:
        self.config, self.hardware = config, hardware
        self.period = encoder_class(config).timing(config, hardware).steps
        super().__init__(
            {
                "samples": In(stream.Signature(sample_layout(config, hardware))),
                **encoder_class(config).extra_ports(config),
                "elements": Out(stream.Signature(scaled_layout(config.scale, config.dim))),
                "scores": Out(stream.Signature(signed(config.scoring.bits))),
                "result": Out(stream.Signature(result_layout(config))),
                "classify": In(1),
                "abort": In(1),
                "busy": Out(1),
                "saturated": Out(data.StructLayout({"features": 1, "element": 1, "score": 1})),
                "bad": Out(len(config.memories)),
                "corrected": Out(len(config.memories)),
                **{f"{name}_memory": Out(access_port(layout)) for name, layout in config.memories.items()},
            }
        )
        self.memories = {name: getattr(self, f"{name}_memory") for name in config.memories}

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        m.submodules.loader = loader = Loader(self.config, self.hardware)
        wiring.connect(m, wiring.flipped(self.samples), loader.samples)
        stores = self._stores(m)
        elements = self._encode(m, loader, stores)

        m.submodules.similarity = similarity = Similarity(self.config, stores, period=self.period)
        m.d.comb += self.saturated.score.eq(similarity.saturated)
        wiring.connect(m, similarity.scores, wiring.flipped(self.scores))
        wiring.connect(m, similarity.result, wiring.flipped(self.result))
        classify = Signal()
        with m.If(self.samples.ready):
            m.d.sync += classify.eq(self.classify)
        # Each side's valid waits for the other's ready, which `lib.stream` does not allow in general. It is
        # safe while neither ready waits for a valid, and the similarity unit stays ready until it is served.
        m.d.comb += [
            self.elements.payload.eq(elements.payload),
            self.elements.valid.eq(elements.valid & similarity.elements.ready),
            elements.ready.eq(self.elements.ready & similarity.elements.ready),
            similarity.elements.payload.eq(elements.payload),
            similarity.elements.valid.eq(elements.valid & self.elements.ready & classify),
        ]
        encoded = elements.valid & elements.ready & elements.payload.last
        m.d.comb += [
            loader.release.eq((self.result.valid & self.result.ready) | (encoded & ~classify)),
            self.busy.eq(loader.busy),
        ]
        return ResetInserter(self.abort)(m)

    def _stores(self, m: Module) -> dict[str, Store]:
        stores = {name: Store(layout) for name, layout in self.config.memories.items()}
        for name, store in stores.items():
            m.submodules[f"{name}_store"] = store
            wiring.connect(m, store.access, wiring.flipped(self.memories[name]))
            m.d.comb += store.busy.eq(self.busy)
        m.d.comb += [
            self.bad.eq(Cat(store.bad for store in stores.values())),
            self.corrected.eq(Cat(store.corrected for store in stores.values())),
        ]
        return stores

    def _encode(self, m: Module, loader: Loader, stores: dict[str, Store]) -> Any:
        """The stream of the loaded window's elements."""
        config, rows = self.config, stores["encoder"]
        m.submodules.encoder = encoder = encoder_class(config)(config, self.hardware, stores)
        for name in encoder.extra_ports(config):
            wiring.connect(m, getattr(encoder, name), wiring.flipped(getattr(self, name)))
        latency = encoder.timing(config, self.hardware).latency
        m.submodules.scale = sweep = ScaledSweep(
            config.scale, stores["calibration"], steps=self.period, latency=rows.latency + latency
        )
        pipe = Pipeline(m)
        pipe.inputs(sweep.tick, reset=True)
        fetched = rows.read(pipe, sweep.tick.index, sweep.tick.first)
        erased = pipe.wire("row_erased", rows.erased.any())
        m.d.comb += [
            encoder.beat.eq(loader.beat),
            sweep.start.eq(encoder.loaded),
            encoder.tick.eq(pipe.at(fetched, sweep.tick)),
            encoder.row.eq(rows.row),
            sweep.raw.eq(encoder.raw),
            sweep.erased.eq(pipe.at(sweep.latency, erased)),
            self.saturated.features.eq(encoder.saturated),
            self.saturated.element.eq(sweep.saturated),
        ]
        return sweep.results
