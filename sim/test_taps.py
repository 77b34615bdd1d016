import pytest
from datapath_bench import check, design

DESIGNS = {
    "uneven lanes": design("taps", 6, 3, channels=3, samples=23, dim=24, protect="secded"),
    "every stage of the shift": design("taps", 19, 1, samples=40, dim=32, input_bits=7),
    "one lane": design("taps", 1, options={"key_bits": 16}, samples=4, input_bits=16),
    "one sample": design("taps", 2, options={"key_bits": 1}, channels=1, samples=1),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_taps_matches_golden(simulate, name):
    check(simulate, *DESIGNS[name])
