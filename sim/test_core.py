import random
import re

import cocotb
import core_bench
import numpy as np
import pytest
import training_bench
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge
from cocotbext.axi import AxiResp, AxiStreamFrame
from cocotbext.axi.axil_channels import AxiLiteAWTransaction, AxiLiteWTransaction
from core_designs import INFERENCE, LEARNING

from hdsim.cosim.buses import Buses
from hdsim.cosim.driver import simulated_core
from hdsim.engine.predictor import Predictor
from hdsim.rtl.bus import frames
from hdsim.rtl.bus.registers import IDENTITY, Command, Error, Register
from hdsim.rtl.top import core_verilog, cycles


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


async def write_with_strobes(dut, address, value, strobes):
    channels = Buses.of(dut).lite.write_if
    await channels.aw_channel.send(AxiLiteAWTransaction(awaddr=address))
    await channels.w_channel.send(AxiLiteWTransaction(wdata=value, wstrb=strobes))
    return int((await channels.b_channel.recv()).bresp)


async def valids_through_reset(dut):
    """Leave a response and a result untaken. Returns the VALIDs at each edge from the first in reset."""
    buses, seen = Buses.of(dut), []
    buses.lite.read_if.r_channel.pause = True
    buses.lite.init_read(Register.ID.offset, 4)
    await RisingEdge(dut.s_axil_rvalid)
    for reset in (1, 1, 0, 0):
        dut.rst.value = reset
        await RisingEdge(dut.clk)
        seen.append([int(valid.value) for valid in (dut.m_axis_tvalid, dut.s_axil_rvalid, dut.s_axil_bvalid)])
    buses.lite.read_if.r_channel.pause = False
    return seen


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
        core_bench.assert_errors(core, 0)
        core_bench.assert_holds(core, images)


def test_strobes_alignment_and_reset(simulator):
    config, hardware = INFERENCE["ngram-1bit-parity"]
    with simulated_core(config, hardware, simulator, optimisation="-O0") as core:
        run = core.transport.simulation.run
        images, _, X = core_bench.loaded(core)
        core.put(Register.ROW, 2)
        for address, strobes in (
            (Register.ROW.offset, 0b0001),
            (Register.DATA.offset, 0b1110),
            (0x19, 0b1110),
        ):
            assert run(write_with_strobes, address, 1, strobes) == AxiResp.SLVERR
            core_bench.assert_errors(core, Error.ACCESS)
        assert core.transport.read(Register.ID.offset + 1, 1)[1]
        core_bench.assert_errors(core, Error.ACCESS)

        # A converter from a wider bus makes writes without strobes, to the neighbour of the register meant.
        for address in (Register.COMMAND.offset, Register.ROW.offset, Register.DATA.offset, 0x00, 0x3C):
            assert run(write_with_strobes, address, Command.TRACE, 0) == AxiResp.OKAY
        assert [core.get(r) for r in (Register.COMMAND, Register.ROW, Register.COLUMN)] == [0, 2, 0]
        core_bench.assert_holds(core, images)
        core_bench.offer(core, frames.sample_frames(config, hardware, X)[0])
        core.transport.wait(cycles(config, hardware))
        assert run(write_with_strobes, Register.DATA.offset, 1, 0) == AxiResp.OKAY
        core_bench.assert_errors(core, 0)

        assert run(valids_through_reset) == [[1, 1, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0]]


async def drive_x_between_transfers(dut):
    channels = {
        "s_axis_t": ("data", "user", "last"),
        "s_axil_aw": ("addr",),
        "s_axil_w": ("data", "strb"),
        "s_axil_ar": ("addr",),
    }

    async def spoil():
        while True:
            await FallingEdge(dut.clk)
            for channel, names in channels.items():
                if not dut[f"{channel}valid"].value:
                    for port in (dut[channel + name] for name in names):
                        port.value = "X" * len(port)

    cocotb.start_soon(spoil())


def test_payloads_may_be_x_between_transfers(require):
    with simulated_core(*LEARNING["ngram-narrow"], require("icarus")) as core:
        core.transport.simulation.run(drive_x_between_transfers)
        training_bench.run_all(core, ["regression"])
        core_bench.bad_frames(core)


@pytest.mark.verify
@pytest.mark.parametrize("name", LEARNING)
@pytest.mark.parametrize(("simulator", "value"), [("icarus", "'bx"), ("native", "-1")])
def test_reset_alone_starts_the_core(require, name, simulator, value):
    """Every register and RAM starts as X or, since an `if` hides an X, as ones. Reset lasts one cycle."""
    start = r"(?m)(^  reg .*|\[i\]) = (?:\d+'[hd]\w+|0);"
    verilog = re.sub(start, rf"\1 = {value};", core_verilog(*LEARNING[name]))
    verilog = verilog.replace(" read_data\n);", f" read_data\n);\n  initial read_data = {value};")
    assert set(re.findall(r"(?m)(?:^  reg .*|\[i\]) = (.*);", verilog)) == {value}
    verilog = verilog.replace("reg resetting = -1;", "reg resetting = 0;")  # A one would prolong the reset.
    with simulated_core(*LEARNING[name], require(simulator), optimisation="-O0", verilog=verilog) as core:
        training_bench.run_all(core)
        core_bench.run_all(core)
