"""Block RAM. `emit/rams.py` writes each one as a Verilog module of its own."""

from typing import Any

from amaranth import Module, Value
from amaranth.lib.memory import Memory

from hdsim.rtl.lib.pipeline import Pipeline

#: Block RAM is slow to answer, so a register always follows it.
RAM_LATENCY = 2


def ram(
    m: Module, name: str, shape: Any, depth: int, *, granularity: int | None = None, **attributes: int
) -> tuple[Any, Any]:
    """The write and read ports of a block RAM. A row read in the cycle of its write is undefined."""
    m.submodules[name] = memory = Memory(
        shape=shape, depth=depth, init=[], attrs={"no_rw_check": 1, **attributes}
    )
    write = memory.write_port(granularity=granularity)
    read = memory.read_port()
    for port, role in ((write, "write"), (read, "read")):
        for member in ("addr", "data", "en"):
            getattr(port, member).name = f"{name}_{role}_{member}"
    return write, read


def fetch(pipe: Pipeline, name: str, port: Any, address: Value, enable: Value | None = None) -> Any:
    """The row at `address` of a read `port`, `RAM_LATENCY` stages later."""
    if enable is not None:
        address, enable = pipe.align(address, enable)
        pipe.m.d.comb += port.en.eq(enable)
    stage = pipe.stage(address)
    pipe.m.d.comb += port.addr.eq(pipe.at(stage, address))
    return pipe.register(name, pipe.enter(f"{name}_read", port.data, stage + 1))
