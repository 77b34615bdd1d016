import math
from itertools import product

from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge

from hdsim.rtl.lib.arithmetic import Divider, SquareRoot


async def operate(dut, latency, operands, results):
    """Each operation's results, read at `done` and again once its operands have gone."""
    outcomes = []
    await RisingEdge(dut.clk)
    for values in operands:
        for name, value in (values | {"start": 1}).items():
            getattr(dut, name).value = value
        await RisingEdge(dut.clk)
        for name in (*values, "start"):
            getattr(dut, name).value = 0
        for cycle in range(1, latency + 1):
            await FallingEdge(dut.clk)
            assert dut.done.value == (cycle == latency)
        outcomes.append([int(getattr(dut, name).value) for name in results])
        await ClockCycles(dut.clk, 2)
        assert outcomes[-1] == [int(getattr(dut, name).value) for name in results]
    return outcomes


def test_every_square_root(simulate):
    unit = SquareRoot(7)
    roots = simulate(unit, operate, unit.cycles(7), [{"radicand": x} for x in range(128)], ["root"])
    assert roots == [[math.isqrt(x)] for x in range(128)]


def test_every_division(simulate):
    unit, pairs = Divider(6, 3, 4), list(product(range(64), range(8)))
    operands = [{"dividend": a, "divisor": b} for a, b in pairs]
    results = simulate(unit, operate, unit.cycles(4), operands, ["quotient", "overflowed"])
    assert results == [[a // b, 0] if b and a // b < 16 else [15, 1] for a, b in pairs]
