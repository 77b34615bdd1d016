import pytest
from datapath_bench import check, design

SCATTERED = {"units": [[4, 0, 7], [9, 2, 5, 1, 3, 6]]}
DESIGNS = {
    "scattered triples": design("contrast", 4, 2, channels=10, samples=7, dim=40, front_end=SCATTERED),
    "axes left out": design(
        "rbf", 3, 3, channels=10, samples=5, input_bits=16, front_end=SCATTERED | {"keeps_axes": False}
    ),
    "one beat": design("ngram", 1, channels=3, samples=1, input_bits=7, front_end={"units": [[0, 1, 2]]}),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_the_front_end_matches_golden(simulate, name):
    check(simulate, *DESIGNS[name])
