"""The core's buses under cocotb, driven by cocotbext-axi. The coroutines run inside the simulator."""

import logging
import random
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import RisingEdge, Timer
from cocotbext.axi import (
    AxiLiteBus,
    AxiLiteMaster,
    AxiResp,
    AxiStreamBus,
    AxiStreamFrame,
    AxiStreamSink,
    AxiStreamSource,
)

from hdsim.cosim.simulation import PERIOD_NS, Simulation
from hdsim.cosim.transport import CoreError

_ACCESS_CYCLES = 1000


class Buses:
    """The three bus models. `Buses.of(dut)` makes them once for a simulation."""

    def __init__(self, dut: Any) -> None:
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        self.lite = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk, dut.rst, byte_lanes=1)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.rst, byte_lanes=1)
        self.sink.pause = True
        self._random = random.Random(0)

    @staticmethod
    @cache
    def of(dut: Any) -> Buses:
        return Buses(dut)

    async def stall(self, share: float) -> None:
        """Pause each stream at random, for 1 to 4 cycles at a time, until cancelled."""
        while True:
            self.source.pause, self.sink.pause = (self._random.random() < share for _ in range(2))
            await Timer(self._random.randint(1, 4) * PERIOD_NS, "ns")


async def _write(dut: Any, address: int, words: np.ndarray) -> int:
    write = Buses.of(dut).lite.write
    return sum([(await write(address, word.tobytes())).resp != AxiResp.OKAY for word in words.astype("<u4")])


async def _read(dut: Any, address: int, count: int) -> tuple[np.ndarray, int]:
    answers = [await Buses.of(dut).lite.read(address, 4) for _ in range(count)]
    words = np.frombuffer(b"".join(answer.data for answer in answers), "<u4")
    return words, sum(answer.resp != AxiResp.OKAY for answer in answers)


async def _stream(dut: Any, frames: np.ndarray, tags: np.ndarray, reply: int, stall: float) -> np.ndarray:
    buses = Buses.of(dut)
    buses.sink.pause = False
    stalling = cocotb.start_soon(buses.stall(stall)) if stall else None
    for frame, tag in zip(frames, tags.tolist(), strict=True):
        buses.source.send_nowait(
            AxiStreamFrame([int.from_bytes(beat, "little") for beat in frame], tuser=tag)
        )
    results = [(await buses.sink.recv()).tdata for _ in frames if reply]
    await buses.source.wait()
    if stalling:
        stalling.cancel()
    buses.source.pause, buses.sink.pause = False, True
    if any(len(result) != reply for result in results) or not buses.sink.empty():
        raise CoreError(f"a result frame was not {reply} words long")
    return np.array(results, np.uint64).reshape(len(frames), reply)


async def _wait(dut: Any, cycles: int, reset: bool) -> None:
    if cycles:
        dut.rst.value = int(reset)
        await Timer((cycles - 1) * PERIOD_NS + 1, "ns")
        await RisingEdge(dut.clk)
        dut.rst.value = 0


class CocotbTransport:
    """Implements `Transport` under "icarus" or "verilator". `simulation` can run other benches too."""

    def __init__(
        self, verilog: str, simulator: str, *, optimisation: str, waveform: Path | None = None
    ) -> None:
        self.simulation = Simulation(verilog, simulator, waveform=waveform, optimisation=optimisation)

    def _run(self, bench: Callable[..., Any], *args: Any, cycles: int) -> Any:
        try:
            return self.simulation.run(bench, *args, cycles=cycles)
        except TimeoutError:
            raise CoreError(f"the core hung: a transfer took more than {cycles} cycles") from None

    def write(self, address: int, words: np.ndarray) -> int:
        return self._run(_write, address, words, cycles=_ACCESS_CYCLES * len(words))

    def read(self, address: int, count: int) -> tuple[np.ndarray, int]:
        return self._run(_read, address, count, cycles=_ACCESS_CYCLES * count)

    def stream(
        self, frames: np.ndarray, tags: np.ndarray, *, reply: int, stall: float, patience: int
    ) -> np.ndarray:
        return self._run(_stream, frames, tags, reply, stall, cycles=patience * len(frames))

    def wait(self, cycles: int, *, reset: bool = False) -> None:
        self._run(_wait, cycles, reset, cycles=cycles + 2)

    def close(self) -> None:
        self.simulation.close()
