from itertools import product

import numpy as np
import pytest
from cocotb.triggers import RisingEdge

from hdsim.golden import scale as golden
from hdsim.model.scale import RangedScale
from hdsim.rtl.infer.scale import Scaler


async def bench(dut, cases):
    outputs = []
    for raw, centre, shift, erased in cases + cases[: Scaler.LATENCY]:
        dut.raw.value, dut.centre.value, dut.shift.value, dut.erased.value = raw, centre, shift, erased
        await RisingEdge(dut.clk)
        outputs.append((dut.element.value, dut.saturated.value))
    return [(element.to_signed(), int(saturated)) for element, saturated in outputs[Scaler.LATENCY :]]


@pytest.mark.parametrize(
    "stage",
    [
        RangedScale(raw_bits=4, bits=3, range=4, rounding="nearest"),
        RangedScale(raw_bits=3, bits=8, range=4, rounding="floor"),
        RangedScale(raw_bits=4, bits=2, range=4, rounding="even"),
        RangedScale(raw_bits=3, bits=1, range=4, rounding="nearest"),
    ],
    ids=str,
)
def test_every_input_matches_golden(simulate, stage):
    values = range(-(1 << stage.raw_bits - 1), 1 << stage.raw_bits - 1)
    cases = list(product(values, values, range(stage.max_shift + 1), (0, 1)))
    expected = []
    for raw, centre, shift, erased in np.array(cases, np.int32)[:, :, None]:
        element, clamped = golden.apply(stage, raw[None], centre, shift, erased == 1)
        expected.append((element.item(), clamped))
    assert simulate(Scaler(stage), bench, cases) == expected
