import pytest
from datapath_bench import check, design

# The encoder's cycles for a dimension set how the classes share multipliers.
DESIGNS = {
    "a multiplier a class": design("ngram", 4, channels=1, samples=4, classes=5, dim=16, bits=16),
    "classes shared unevenly": design("ngram", 4, channels=3, samples=4, classes=7, bits=1, element_bits=2),
    "smore": design("ngram", 4, head="weighted", samples=4, domains=3, dim=8, bits=4, protect="parity"),
    "smore, one multiplier": design("ngram", 1, head="weighted", samples=30, classes=28, domains=2, dim=1),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_scores_and_class_match_golden(simulate, name):
    check(simulate, *DESIGNS[name])
