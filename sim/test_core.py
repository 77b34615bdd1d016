import random

import cocotb
import core_bench
import numpy as np
import pytest
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiResp, AxiStreamFrame
from core_designs import INFERENCE

from hdsim.core.predictor import Predictor
from hdsim.cosim.buses import Buses
from hdsim.cosim.driver import simulated_core
from hdsim.rtl import frames
from hdsim.rtl.registers import IDENTITY, Error, Register
from hdsim.rtl.top import cycles


@pytest.mark.parametrize("name", INFERENCE)
def test_scenarios(simulator, name):
    with simulated_core(*INFERENCE[name], simulator, optimisation="-O0") as core:
        core_bench.run_all(core)


async def stall_every_register_channel(dut):
    lite, rng = Buses.of(dut).lite, random.Random(0)
    write, read = lite.write_if, lite.read_if
    channels = write.aw_channel, write.w_channel, write.b_channel, read.ar_channel, read.r_channel
    for channel in channels:
        channel.set_pause_generator(iter(lambda: rng.random() < 0.6, None))
    reads = [cocotb.start_soon(lite.read_dword(Register.ID.offset)) for _ in range(20)]
    for value in [*range(9)] * 2:
        await lite.write_dword(Register.ROW.offset, value)
        assert await lite.read_dword(Register.ROW.offset) == value
    assert [await read for read in reads] == [IDENTITY] * 20
    assert (await lite.write(Register.ROW.offset, b"\1")).resp == AxiResp.SLVERR
    assert await lite.read_dword(Register.ROW.offset) == 8


async def reset_within_frame(dut, beats):
    Buses.of(dut).source.send_nowait(AxiStreamFrame([1] * (beats + 50)))
    while beats:
        await RisingEdge(dut.clk)
        beats -= int(dut.s_axis_tvalid.value) & int(dut.s_axis_tready.value)
    dut.rst.value = 1
    await RisingEdge(dut.clk)
    dut.rst.value = 0
    await RisingEdge(dut.clk)


async def time_at_the_ports(dut, beats):
    buses, edges = Buses.of(dut), []
    buses.sink.pause = False
    buses.source.send_nowait(AxiStreamFrame(beats))
    while buses.sink.empty():
        await RisingEdge(dut.clk)
        taken = dut.s_axis_tvalid.value == dut.s_axis_tready.value == 1
        edges.append(taken or dut.m_axis_tvalid.value == dut.m_axis_tready.value == 1)
    buses.sink.clear()
    return int(np.ptp(np.flatnonzero(edges)))


async def race_windows_with_reads(dut, beats, delays):
    """Start a read of DATA at each distance from a window's first beat."""
    buses, answers, results = Buses.of(dut), [], []
    buses.sink.pause = False
    for delay in delays:
        await buses.lite.write_dword(Register.ROW.offset, 1)
        read = cocotb.start_soon(buses.lite.read(Register.DATA.offset, 4))
        await ClockCycles(dut.clk, delay)
        buses.source.send_nowait(AxiStreamFrame(beats))
        answer = await read
        answers.append(int.from_bytes(answer.data, "little") if answer.resp == AxiResp.OKAY else None)
        results.append((await buses.sink.recv()).tdata)
        await ClockCycles(dut.clk, 2)
    return answers, results


def test_buses(simulator):
    config, hardware = INFERENCE["ngram-1bit-parity"]
    with simulated_core(config, hardware, simulator, optimisation="-O0") as core:
        run = core.transport.simulation.run
        images, model, X = core_bench.loaded(core)
        beats = [int.from_bytes(beat, "little") for beat in frames.sample_frames(config, hardware, X)[0]]
        assert run(time_at_the_ports, beats) == cycles(config, hardware)

        core.put(Register.MEMORY, core.regions["encoder"].number)
        answers, results = run(race_windows_with_reads, beats, range(16))
        assert set(answers) == {None, frames.image_words(images["encoder"])[1, 0]}
        scores = frames.parse_results(config, np.array(results).astype(np.int32)).scores
        assert (scores == Predictor(model).infer(X[:1]).scores).all()

        for taken in (1, len(beats) - 1, len(beats) + 3):
            run(reset_within_frame, taken)
            core_bench.assert_matches(core, model, X[:1])
        run(stall_every_register_channel)
        core_bench.assert_errors(core, Error.ACCESS)
        core_bench.assert_holds(core, images)
