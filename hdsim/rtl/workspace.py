"""The state of training in block RAM, and what the units that sweep it have in common."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Array, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from hdsim.core.config import VIEW_BITS, Config
from hdsim.rtl.pipeline import NO_COLLISIONS, PRODUCT_LATENCY, product, registered
from hdsim.rtl.registers import accumulator_rows

LATENCY = 5  #: From a request to its `data` and `selected`.
LONG_PRODUCT_LATENCY = PRODUCT_LATENCY + 1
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


def ram(m: Module, name: str, shape: Any, depth: int) -> tuple[Any, Any]:
    """The write and read ports of a block RAM. Read data needs a register before any logic."""
    m.submodules[name] = memory = Memory(shape=shape, depth=depth, init=[], attrs=NO_COLLISIONS)
    return memory.write_port(), memory.read_port()


def long_product(m: Module, a: Value, b: Value) -> Value:
    """`a` times `b` after `LONG_PRODUCT_LATENCY` cycles, where neither need fit a multiplier."""
    half = len(b) // 2
    return registered(m, product(m, a, b[:half]) + product(m, a, b.shift_right(half)).shift_left(half))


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
