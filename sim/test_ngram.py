import pytest
from datapath_bench import check, design

DESIGNS = {
    "uneven lanes": design("ngram", 4, 2),
    "one lane, long n-grams": design("ngram", 1, options={"n": 5, "level_bits": 1}, dim=3, input_bits=4),
    "more lanes than samples": design("ngram", 15, 5, channels=35, samples=4, dim=4, protect="secded"),
    "one of everything": design("ngram", 1, channels=1, samples=1, classes=2, dim=1, bits=1),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_ngram_matches_golden(simulate, name):
    check(simulate, *DESIGNS[name])
