import pytest
from datapath_bench import check, design

DESIGNS = {
    "uneven lanes and beats": design("rbf", 3, 2, protect="parity", word_bits=12),
    "long n-grams, floor": design(
        "rbf", 1, 1, {"n": 4, "bandwidth": 4}, channels=1, samples=5, input_bits=16, element_rounding="floor"
    ),
    "plain features, spare lanes": design("rbf", 9, 3, channels=3, samples=1, input_bits=4, protect="secded"),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_rbf_matches_golden(simulate, name):
    check(simulate, *DESIGNS[name])
