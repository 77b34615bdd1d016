"""What every encoder offers the datapath."""

from typing import Any, NamedTuple

from amaranth import Module, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.core.errors import InputError
from hdsim.model.design import Design
from hdsim.rtl.encoders.buffer import Buffer, BufferShape
from hdsim.rtl.encoders.window import beat_layout
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.infer.scale import scaled_layout
from hdsim.rtl.lib.generator import Generator
from hdsim.rtl.lib.memory import Store, numbers
from hdsim.rtl.lib.pipeline import Pipeline
from hdsim.rtl.lib.procedure import Procedure
from hdsim.rtl.lib.sweep import tick_layout
from hdsim.rtl.logic import Logic


class Timing(NamedTuple):
    """An encoder's cycle counts."""

    steps: int  #: for one dimension
    latency: int  #: from a dimension's last tick to its `raw`
    preparation: int = 0  #: from the window's final beat to `loaded`


class Encoder(wiring.Component):
    """Takes a window from `beat`, pulses `loaded`, and then turns ticks into `raw` values.

    Each dimension gets `timing().steps` ticks in consecutive cycles, and the next may follow at once.
    `row` is the ticking dimension's row of the encoder memory, and `raw` is read `timing().latency` cycles
    after its last tick. `saturated` pulses for each clamp. `stores` holds any further memory.
    """

    def __init__(self, design: Design, hardware: Hardware, stores: dict[str, Store]) -> None:
        self.design, self.hardware, self.stores = design, hardware, stores
        self.spec: Any = design.encoder
        super().__init__(
            {
                "beat": In(beat_layout(design, hardware)),
                "loaded": Out(1),
                "tick": In(tick_layout(design.dim, self.timing(design, hardware).steps)),
                "row": In(design.memories["encoder"].data_bits),
                "raw": Out(signed(design.scale.raw_bits)),
                "saturated": Out(1),
                **self.extra_ports(design),
            }
        )

    @staticmethod
    def timing(design: Design, hardware: Hardware) -> Timing:
        raise NotImplementedError

    @staticmethod
    def buffers(design: Design, hardware: Hardware) -> dict[str, BufferShape]:
        """The RAMs that hold a window, in one form or another."""
        raise NotImplementedError

    @staticmethod
    def draw(m: Module, p: Procedure, design: Design, dim: Signal, generator: Generator) -> Value:
        """Add to `p` the steps that draw row `dim` of the encoder memory on chip, and return that row."""
        raise InputError(
            f"the RTL of the {design.encoder.name} encoder has no `draw`, so it cannot learn on chip"
        )

    @staticmethod
    def logic(design: Design, hardware: Hardware) -> Logic:
        """Its cost, for `hdsim synth` and `hdsim explore`."""
        raise InputError(
            f"the RTL of the {design.encoder.name} encoder has no `logic`, so its cost is unknown"
        )

    @staticmethod
    def extra_ports(design: Design) -> dict[str, wiring.Member]:
        """The stream of its scaled `features`, if it has any, which the datapath passes on."""
        if not (count := design.encoder.features(design)):
            return {}
        return {"features": Out(stream.Signature(scaled_layout(design.encoder.feature_scale(design), count)))}

    def pipeline(self, m: Module) -> Pipeline:
        """A pipeline whose items are the ticks. `tick` and `row` are at stage 0."""
        pipe, start = Pipeline(m), 0
        for name, _ in self.tick.shape():
            pipe.enter(f"tick_{name}", self.tick[name], reset=name == "valid")
        for field in self.design.memories["encoder"].fields:
            stop = start + field.bits * field.count
            pipe.enter(field.name, self.row[start:stop])
            start = stop
        return pipe

    def deliver(self, pipe: Pipeline, raw: Value) -> None:
        """Drive `raw`, at the latency that `timing` states. A value that is ready sooner is delayed."""
        pipe.m.d.comb += self.raw.eq(pipe.at(self.timing(self.design, self.hardware).latency, raw))

    def buffer(self, m: Module, name: str) -> Buffer:
        """Add one of `buffers` to `m`."""
        m.submodules[f"{name}_buffer"] = buffer = Buffer(self.buffers(self.design, self.hardware)[name])
        return buffer

    def sample_buffer(self, m: Module, name: str, part: Any) -> Buffer:
        """Add one of `buffers` that keeps `part` of each beat. The window is `loaded` with the final one."""
        window = self.buffer(m, name)
        m.d.comb += [
            window.part.eq(part),
            window.valid.eq(self.beat.valid),
            window.last.eq(self.beat.last),
            self.loaded.eq(self.beat.final),
        ]
        return window

    def numbers(self, name: str) -> list[Value]:
        """The numbers of one field of `row`."""
        return numbers(self.design.memories["encoder"], self.row, name)
