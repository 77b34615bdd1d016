"""The state of training in block RAM, and what the units that sweep it have in common."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Array, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import VIEW_BITS, Config
from hdsim.rtl.bus.registers import accumulator_rows
from hdsim.rtl.lib.pipeline import Pipeline
from hdsim.rtl.lib.procedure import Procedure
from hdsim.rtl.lib.ram import fetch, ram

LATENCY = 5  #: From a request to its `data` and `selected`.
_BANK_BITS = 14  # The deepest block RAM of the ECP5; deeper ones need a register before their multiplexer.


def row_count(config: Config) -> int:
    return accumulator_rows(config)["descriptors"].stop


def request_layout(config: Config) -> data.StructLayout:
    """Reads `dim` of `row`. At `write_dim`, `write` stores `value` and `mark` selects if `value` is odd."""
    dim = range(config.dim)
    return data.StructLayout(
        {"row": range(row_count(config)), "dim": dim, "write_dim": dim}
        | {"write": 1, "mark": 1, "value": signed(config.accumulator_bits)}
    )


def view(accumulator: Value) -> Value:
    return accumulator[-VIEW_BITS:].as_signed()


def span(config: Config) -> dict[str, Any]:
    """The ports of a unit that works on the rows from `first` up to `stop`."""
    return dict.fromkeys(("first", "stop"), In(range(row_count(config) + 1)))


class Unit(wiring.Component):
    """Works on the workspace from a pulse of `start` to a pulse of `done`. Its inputs hold meanwhile."""

    def __init__(self, config: Config, members: dict[str, wiring.Member]) -> None:
        self.config = config
        port = {
            "request": Out(request_layout(config)),
            "data": In(signed(config.accumulator_bits)),
            "selected": In(1),
        }
        super().__init__({"start": In(1), "done": Out(1), "busy": Out(1), **port, **members})

    def pipeline(self, m: Module, requested: int = 0) -> Pipeline:
        """A pipeline that makes its request at stage `requested`, and holds `data` and `selected`."""
        pipe = Pipeline(m)
        pipe.inputs(self.data, self.selected, stage=requested + LATENCY)
        return pipe


class Eraser(Unit):
    """Zeroes the selected dimensions of the rows from `first` up to `stop`, at a word a cycle."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, span(config))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request, p = self.request, Procedure(m, self.start)
        row = Signal.like(request.row)
        dim = Signal.like(request.dim)
        reading = Signal()
        pipe = self.pipeline(m)
        pipe.inputs(dim)
        pipe.inputs(reading, reset=True)
        write, write_dim = pipe.align(reading & self.selected, dim)
        with p.each(row, self.stop, self.first):
            p.sweep(dim, self.config.dim, reading, drain=pipe.stage(write))
        p.finish(self.done, self.busy)
        m.d.comb += [request.row.eq(row), request.dim.eq(dim)]
        m.d.comb += [request.write.eq(write), request.write_dim.eq(write_dim)]
        return m


class Workspace(wiring.Component):
    """The accumulators, and a flag for each dimension. Serves a request a cycle.

    `clients` pairs each request with a signal that grants it; at most one is high.
    If `everything`, all dimensions read as selected.
    """

    def __init__(self, config: Config, clients: list[tuple[Value, data.View]]) -> None:
        self._config, self._clients = config, clients
        super().__init__(
            {"everything": In(1), "data": Out(signed(config.accumulator_bits)), "selected": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, words = self._config, row_count(self._config) * self._config.dim
        request = Signal(request_layout(config))
        m.d.sync += request.eq(reduce(or_, (Mux(on, wish.as_value(), 0) for on, wish in self._clients)))

        pipe = Pipeline(m)
        pipe.inputs(request, stage=1)
        pipe.steady(self.everything)

        base, bits = pipe.wire("base", request.row * config.dim), (words - 1).bit_length()
        source = pipe.register("source", (base + request.dim)[:bits])
        target = pipe.register("target", (base + request.write_dim)[:bits])
        value, storing, marking, dim, write_dim = (
            pipe.at(pipe.stage(target), request[name])
            for name in ("value", "write", "mark", "dim", "write_dim")
        )
        banks = []
        for bank, first in enumerate(range(0, words, 1 << _BANK_BITS)):
            write, read = ram(m, f"bank{bank}", len(self.data), min(words - first, 1 << _BANK_BITS))
            m.d.comb += [write.addr.eq(target), write.data.eq(value)]
            m.d.comb += write.en.eq(storing & (target[_BANK_BITS:] == bank))
            banks.append(fetch(pipe, f"bank{bank}_word", read, source))
        word = pipe.register("word", Array(banks)[pipe.wire("bank", source[_BANK_BITS:])])

        write, read = ram(m, "selection", 1, config.dim)
        m.d.comb += [write.addr.eq(write_dim), write.data.eq(value), write.en.eq(marking)]
        chosen = pipe.register("chosen", fetch(pipe, "flag", read, dim) | self.everything, reset=True)
        m.d.comb += [self.data.eq(pipe.at(LATENCY, word)), self.selected.eq(pipe.at(LATENCY, chosen))]
        return m
