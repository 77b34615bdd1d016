import random

import pytest
from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.hdl import Fragment
from amaranth.lib import data
from amaranth.sim import Simulator

from hdsim.rtl.lib import operators
from hdsim.rtl.lib.pipeline import Pipeline, StageError


def assert_computes(pipe, inputs, result, latency, expected):
    """With new inputs in every cycle, `result` is `expected` of those of `latency` cycles before."""
    assert pipe.stage(result) == latency
    rng = random.Random(0)

    async def bench(ctx):
        wanted = []
        for cycle in range(40):
            for signal in inputs:
                ctx.set(signal, rng.getrandbits(len(signal)))
            wanted.append(expected(*(ctx.get(signal) for signal in inputs)))
            assert cycle < latency or ctx.get(result) == wanted[cycle - latency]
            await ctx.tick()

    simulator = Simulator(pipe.m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def started(*shapes):
    pipe, inputs = (
        Pipeline(Module()),
        [Signal(shape, name=name) for name, shape in zip("abc", shapes, strict=False)],
    )
    pipe.inputs(*inputs)
    return pipe, inputs


def registers(pipe):
    """Each register's width, and whether it has a reset."""
    signals = Fragment.get(pipe.m, None).statements["sync"]._lhs_signals()
    return {signal.name: (len(signal), not signal.reset_less) for signal in signals}


def test_early_operands_are_delayed():
    pipe, (a, b, c) = started(signed(5), 4, signed(7))
    product = pipe.register("product", a * b)
    total = pipe.register("total", product + c)
    result = pipe.at(4, Mux(b[0], total, a))
    assert_computes(pipe, [a, b, c], result, 4, lambda a, b, c: a * b + c if b % 2 else a)


def test_delays_are_named_shared_and_reset_like_their_source():
    pipe = Pipeline(Module())
    tick = Signal(data.StructLayout({"index": 9, "first": 1}))
    valid = Signal()
    gain = Signal(3)
    pipe.inputs(tick)
    pipe.inputs(valid, reset=True)
    pipe.steady(gain)
    pipe.at(2, tick.first & gain[0])
    pipe.scope("lane0").register("begun", pipe.at(1, tick.first) & valid)
    assert registers(pipe) == {
        "tick_first_at1": (1, False),
        "tick_first_at2": (1, False),
        "valid_at1": (1, True),
        "lane0_begun": (1, False),
    }


def test_a_wire_is_delayed_in_place_of_its_operands():
    pipe, (a,) = started(8)
    pipe.at(1, pipe.wire("zero", a == 0))
    assert registers(pipe) == {"zero_at1": (1, False)}


def test_a_signal_entered_again_a_stage_later_is_the_next_item():
    pipe, (a,) = started(4)
    pair = pipe.wire("pair", Cat(a, pipe.enter("next", a, stage=1)))
    assert pipe.stage(pair) == 1 and list(registers(pipe)) == ["a_at1"]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda pipe, a: pipe.register("x", a + Signal(name="stray")), "stray has no stage"),
        (lambda pipe, a: pipe.at(0, pipe.register("x", a)), "ready at stage 1 is wanted at stage 0"),
        (lambda pipe, a: pipe.inputs(a, stage=2), "a already has a stage"),
    ],
)
def test_misuse_is_refused(misuse, message):
    pipe, (a,) = started(4)
    with pytest.raises(StageError, match=message):
        misuse(pipe, a)
    Fragment.get(pipe.m, None)


def test_a_delay_cannot_be_conditional():
    pipe, (a,) = started(4)
    with pipe.m.If(a), pytest.raises(StageError, match="never stalls"):
        pipe.at(1, a)
    Fragment.get(pipe.m, None)


@pytest.mark.parametrize("shape", [signed(15), signed(16), 30, signed(31)], ids=str)
def test_products(shape):
    for multiply, latency in ((operators.product, 0), (operators.long_product, 1)):
        pipe, (a, b) = started(shape, signed(19))
        result = multiply(pipe, "result", a, b)
        assert_computes(pipe, [a, b], result, operators.PRODUCT_LATENCY + latency, lambda a, b: a * b)


@pytest.mark.parametrize("constant", [1, 6, 45])
def test_multiples(constant):
    pipe, (a,) = started(7)
    result = operators.times(pipe, "result", a, constant)
    assert_computes(pipe, [a], result, operators.PRODUCT_LATENCY, lambda a: a * constant)


@pytest.mark.parametrize("bits", [1, 4, 5, 21])
def test_counts(bits):
    pipe, (a,) = started(bits)
    result = operators.count_ones(pipe, "result", a)
    assert_computes(pipe, [a], result, operators.count_latency(bits), int.bit_count)
