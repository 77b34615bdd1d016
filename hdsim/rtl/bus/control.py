"""The register file: decoding, refusing what cannot be done, the error bits, counters and memory access."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import Config
from hdsim.rtl.bus.axi import ACCESS
from hdsim.rtl.bus.framing import FAULTS
from hdsim.rtl.bus.registers import (
    COMMAND_BITS,
    IDENTITY,
    MEMORIES,
    SELECTED,
    Error,
    Register,
    checksum,
    commands,
    regions,
    registers,
)
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.lib.memory import PEEK_LATENCY
from hdsim.rtl.lib.procedure import Procedure


def _any(values: Any) -> Value:
    return reduce(or_, values)


class Control(wiring.Component):
    """Answers an access in 7 cycles, or 13 for a read of DATA.

    `pause` keeps new windows out during an access that needs the core idle. `in_order` says, within two
    cycles, whether the command in `access.data` may follow the current one. Each bit of `events` is counted.
    """

    def __init__(self, config: Config, hardware: Hardware) -> None:
        self._config, self._hardware, self._regions = config, hardware, regions(config, hardware)
        fixed = (Register.ID, Register.BUILD, Register.STATUS)
        self._counters = [r for r in registers(hardware) if r.access == "r" and r not in fixed]
        rows, columns = (max(region[axis] for region in self._regions.values()) for axis in (1, 2))
        super().__init__(
            {
                **{"access": In(ACCESS), "busy": In(1), "pause": Out(1), "faults": In(FAULTS)},
                "events": In(data.StructLayout({r.name.lower(): 1 for r in self._counters})),
                **{"start": Out(1), "command": Out(COMMAND_BITS), "selected": Out(1), "in_order": In(1)},
                **{"argument": Out(32), "seed": Out(32)},
                **{"row": Out(range(rows + 1)), "column": Out(range(max(columns, 2)))},
                "poke": Out(data.StructLayout(dict.fromkeys(self._regions, 1))),
                "peeked": In(data.StructLayout(dict.fromkeys(self._regions, 32))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        access, word = self.access, self.access.data
        known = registers(self._hardware)
        hit = {r: Signal(name=f"at_{r.name.lower()}") for r in known}
        # An empty write, such as a converter from a wider bus makes, reaches nothing and is no error.
        m.d.sync += [hit[r].eq((access.address == r.offset) & ~access.empty) for r in known]

        memory = Signal(range(max(len(MEMORIES), *(region.number + 1 for region in self._regions.values()))))
        errors = Signal(len(Error))
        stored = {Register.MEMORY: memory, Register.ROW: self.row, Register.COLUMN: self.column}
        if self._hardware.learning:
            stored |= {Register.ARGUMENT: self.argument, Register.SEED: self.seed}
        chosen = {name: Signal(name=f"in_{name}") for name in self._regions}
        mapped = Signal()
        row_end = Signal()
        peeked = Signal(32)
        m.d.sync += [chosen[name].eq(memory == region.number) for name, region in self._regions.items()]
        places = [(chosen[name], region) for name, region in self._regions.items()]
        m.d.sync += [
            mapped.eq(_any(on & (self.row < r.rows) & (self.column < r.columns) for on, r in places)),
            row_end.eq(_any(on & (self.column == r.columns - 1) for on, r in places)),
            peeked.eq(_any(Mux(on, self.peeked[name], 0) for name, on in chosen.items())),
        ]

        known_command = Signal()
        fits = Signal(len(stored))
        opcode = word[:COMMAND_BITS].matches(*map(int, commands(self._config, self._hardware)))
        m.d.sync += known_command.eq(opcode & ((word & ~SELECTED)[COMMAND_BITS:32] == 0))
        m.d.sync += fits.eq(Cat(word[len(signal) :] == 0 for signal in stored.values()))
        exclusive = Mux(access.write, ~hit[Register.ERRORS] & ~access.empty, hit[Register.DATA])
        too_large = _any(hit[r] & ~fit for r, fit in zip(stored, fits, strict=True))
        writable = _any(hit[r] for r in known if r.access == "rw") & access.whole & ~too_large
        illegal = (
            ~Mux(access.write, writable | access.empty, _any(hit.values())) | hit[Register.DATA] & ~mapped
        )
        bad_command = access.write & hit[Register.COMMAND] & ~(known_command & self.in_order)

        refusals = Signal(3)
        busy = exclusive & self.busy
        p = Procedure(m, access.start)
        p.do(self.pause.eq(exclusive))
        p.wait(2)  # A window that began before the pause shows in `busy` by now.
        p.do(
            refusals.eq(Cat(bad_command & ~busy, illegal, busy)),
            access.refused.eq(bad_command | illegal | busy),
        )
        with p.when(~access.refused & ~access.write & hit[Register.DATA]):
            p.wait(PEEK_LATENCY)
        acting = p.do()
        p.finish(access.done)
        with m.If(access.done):
            m.d.sync += self.pause.eq(0)

        writing = acting & access.write & ~access.refused
        cleared = Mux(writing & hit[Register.ERRORS], word, 0)
        m.d.sync += errors.eq(errors & ~cleared | Cat(self.faults, Mux(acting, refusals, 0)))
        with m.If(writing):
            for r, signal in stored.items():
                with m.If(hit[r]):
                    m.d.sync += signal.eq(word)
            with m.If(hit[Register.MEMORY]):
                m.d.sync += self.row.eq(0)
            with m.If(hit[Register.MEMORY] | hit[Register.ROW]):
                m.d.sync += self.column.eq(0)
            with m.If(hit[Register.COMMAND]):
                m.d.sync += [self.command.eq(word), self.selected.eq((word & SELECTED).any())]
        m.d.comb += self.start.eq(access.done & access.write & ~access.refused & hit[Register.COMMAND])
        m.d.sync += [self.poke[name].eq(writing & hit[Register.DATA] & on) for name, on in chosen.items()]
        with m.If(access.done & ~access.refused & hit[Register.DATA]):
            m.d.sync += [self.column.eq(Mux(row_end, 0, self.column + 1)), self.row.eq(self.row + row_end)]

        values = stored | {
            Register.ID: IDENTITY,
            Register.BUILD: checksum(self._config, self._hardware),
            Register.STATUS: self.busy,
            Register.ERRORS: errors,
            Register.COMMAND: self.command | Mux(self.selected, SELECTED, 0),
            Register.DATA: peeked,
        }
        protected = self._config.protect != "none"
        for r in self._counters:
            values[r] = counter = Signal(32, name=f"{r.name.lower()}_count")
            if protected or r not in (Register.BAD, Register.CORRECTED):
                with m.If(self.events[r.name.lower()]):
                    m.d.sync += counter.eq(counter + 1)
        with m.If(acting):
            m.d.sync += access.value.eq(_any(Mux(hit[r], value, 0) for r, value in values.items()))
            with m.If(access.refused | access.write):
                m.d.sync += access.value.eq(0)
        return m
