import pytest
from datapath_bench import check, design

DESIGNS = {
    "uneven lanes": design("taps", 6, 3, channels=3, samples=23, dim=24, protect="secded"),
    "every stage of the shift": design("taps", 19, 1, samples=40, dim=32, input_bits=7),
    "one lane": design("taps", 1, options={"key_bits": 16}, samples=4, input_bits=16),
    "one sample": design("taps", 2, options={"key_bits": 1}, channels=1, samples=1),
    "contrast": design("contrast", 4, 2, channels=3, samples=14, dim=48),
    "contrast of one sample": design("contrast", 1, channels=2, samples=1, dim=24, input_bits=16),
    "uneven stride": design("contrast", 3, 3, {"stride": 3}, samples=29, dim=32, input_bits=9),
    "one position": design("taps", 2, 1, {"stride": 4}, samples=4, dim=16),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_taps_matches_golden(simulate, name):
    check(simulate, *DESIGNS[name])
