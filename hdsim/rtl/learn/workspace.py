"""The state of training in block RAM, and what the units that sweep it have in common."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Array, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import VIEW_BITS, Config
from hdsim.rtl.bus.registers import accumulator_rows
from hdsim.rtl.lib.pipeline import ram, registered
from hdsim.rtl.lib.procedure import Procedure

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


class Eraser(Unit):
    """Zeroes the selected dimensions of the rows from `first` up to `stop`, at a word a cycle."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, span(config))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request, p = self.request, Procedure(m, self.start)
        row = Signal.like(request.row)
        dim = Signal.like(request.dim)
        with p.each(row, self.stop, self.first):
            reading = p.sweep(dim, self.config.dim, drain=LATENCY)
        p.finish(self.done, self.busy)
        m.d.comb += [
            request.row.eq(row),
            request.dim.eq(dim),
            request.write_dim.eq(registered(m, dim, LATENCY)),
        ]
        m.d.comb += request.write.eq(registered(m, reading, LATENCY, reset=True) & self.selected)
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

        base = request.row * config.dim
        source = Signal(range(words), reset_less=True)
        target = Signal(range(words), reset_less=True)
        m.d.sync += [source.eq(base + request.dim), target.eq(base + request.write_dim)]
        late, banks = registered(m, request), []
        for bank, first in enumerate(range(0, words, 1 << _BANK_BITS)):
            write, read = ram(m, f"bank{bank}", len(self.data), min(words - first, 1 << _BANK_BITS))
            m.d.comb += [write.addr.eq(target), write.data.eq(late.value), read.addr.eq(source)]
            m.d.comb += write.en.eq(late.write & (target[_BANK_BITS:] == bank))
            banks.append(registered(m, read.data))
        bank = registered(m, source[_BANK_BITS:], 2)
        m.d.sync += self.data.eq(Array(banks)[bank])

        write, read = ram(m, "selection", 1, config.dim)
        m.d.comb += [write.addr.eq(late.write_dim), write.data.eq(late.value), write.en.eq(late.mark)]
        m.d.comb += read.addr.eq(late.dim)
        m.d.sync += self.selected.eq(registered(m, read.data) | self.everything)
        return m
