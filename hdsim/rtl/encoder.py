"""What every encoder offers the datapath. The module `encoders/NAME.py` defines one subclass."""

from importlib import import_module
from typing import Any, NamedTuple

from amaranth import Module, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import Config
from hdsim.rtl.encoders.buffer import Buffer, BufferShape
from hdsim.rtl.encoders.window import beat_layout
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.lib.generator import Generator
from hdsim.rtl.lib.memory import Store, numbers
from hdsim.rtl.lib.pipeline import Pipeline
from hdsim.rtl.lib.procedure import Procedure
from hdsim.rtl.lib.sweep import tick_layout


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

    def __init__(self, config: Config, hardware: Hardware, stores: dict[str, Store]) -> None:
        self.config, self.hardware, self.stores = config, hardware, stores
        self.spec: Any = config.encoder
        super().__init__(
            {
                "beat": In(beat_layout(config, hardware)),
                "loaded": Out(1),
                "tick": In(tick_layout(config.dim, self.timing(config, hardware).steps)),
                "row": In(config.memories["encoder"].data_bits),
                "raw": Out(signed(config.scale.raw_bits)),
                "saturated": Out(1),
                **self.extra_ports(config),
            }
        )

    @staticmethod
    def timing(config: Config, hardware: Hardware) -> Timing:
        raise NotImplementedError

    @staticmethod
    def buffers(config: Config, hardware: Hardware) -> dict[str, BufferShape]:
        """The RAMs that hold a window, in one form or another."""
        raise NotImplementedError

    @staticmethod
    def draw(m: Module, p: Procedure, config: Config, dim: Signal, generator: Generator) -> Value:
        """Add to `p` the steps that draw row `dim` of the encoder memory on chip, and return that row."""
        raise NotImplementedError

    @staticmethod
    def extra_ports(config: Config) -> dict[str, wiring.Member]:
        """Streams of its own, which the datapath passes on."""
        return {}

    def pipeline(self, m: Module) -> Pipeline:
        """A pipeline whose items are the ticks. `tick` and `row` are at stage 0."""
        pipe, start = Pipeline(m), 0
        for name, _ in self.tick.shape():
            pipe.enter(f"tick_{name}", self.tick[name], reset=name == "valid")
        for field in self.config.memories["encoder"].fields:
            stop = start + field.bits * field.count
            pipe.enter(field.name, self.row[start:stop])
            start = stop
        return pipe

    def deliver(self, pipe: Pipeline, raw: Value) -> None:
        """Drive `raw`, at the latency that `timing` states. A value that is ready sooner is delayed."""
        pipe.m.d.comb += self.raw.eq(pipe.at(self.timing(self.config, self.hardware).latency, raw))

    def buffer(self, m: Module, name: str) -> Buffer:
        """Add one of `buffers` to `m`."""
        m.submodules[f"{name}_buffer"] = buffer = Buffer(self.buffers(self.config, self.hardware)[name])
        return buffer

    def numbers(self, name: str) -> list[Value]:
        """The numbers of one field of `row`."""
        return numbers(self.config.memories["encoder"], self.row, name)


def encoder_class(config: Config) -> type[Encoder]:
    module = import_module(f"hdsim.rtl.encoders.{config.encoder.name}")
    defined = [kind for kind in vars(module).values() if getattr(kind, "__module__", None) == module.__name__]
    return next(kind for kind in defined if isinstance(kind, type) and issubclass(kind, Encoder))
