"""The other end of a `Simulation`: the one cocotb test, which runs inside the simulator."""

import os
import traceback
from multiprocessing.connection import Connection
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import RisingEdge, SimTimeoutError, Timer, with_timeout

from hdsim.cosim.simulation import PERIOD_NS


@cocotb.test()
async def serve(dut: Any) -> None:
    pipe = Connection(int(os.environ["HDSIM_PIPE"]))
    for name in os.environ["HDSIM_INPUTS"].split():
        dut[name].value = 0
    if hasattr(dut, "clk"):
        dut.rst.value = 1
        Clock(dut.clk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
        await RisingEdge(dut.clk)
        dut.rst.value = 0
    await Timer(1, "ns")
    while request := pipe.recv():
        bench, args, cycles = request
        try:
            pipe.send((await with_timeout(bench(dut, *args), cycles * PERIOD_NS, "ns"), None))
        except SimTimeoutError:
            pipe.send((None, TimeoutError(f"{bench.__name__} did not finish within {cycles} cycles")))
        except Exception as error:
            error.add_note(traceback.format_exc())
            pipe.send((None, error))
