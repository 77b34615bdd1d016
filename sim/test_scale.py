from itertools import product

import numpy as np
import pytest
from cocotb.triggers import RisingEdge

from hdsim.golden import scale as golden
from hdsim.model.config import Scale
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
    [Scale(4, 3, 4, "nearest"), Scale(3, 8, 4, "floor"), Scale(4, 2, 4, "even"), Scale(3, 1, 4, "nearest")],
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
