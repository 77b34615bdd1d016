import numpy as np
import pytest
from by_the_book import Book

from hdsim import BaselineHD, Domino, Smore

NARROW = {
    "input_bits": 6,
    "element_bits": 3,
    "element_range": 1,
    "accumulator_bits": 18,
    "element_rounding": "floor",
    "update_rounding": "floor",
}
EVEN = {"element_bits": 3, "accumulator_bits": 18, "element_rounding": "even", "update_rounding": "even"}
BINARY = {"element_bits": 1}
CASES = {
    "even": (Domino(dim=18, effective_dim=24, bits=16, learning_rate=0.1, datapath=EVEN), {}),
    "even, smore": (Smore(dim=21, epochs=2, bits=16, datapath=EVEN), {}),
    "binary, domino": (Domino(dim=18, effective_dim=30, bits=1, datapath=BINARY), {}),
    "binary, smore": (Smore(dim=33, epochs=2, datapath=BINARY), {}),
    "narrow scores": (BaselineHD(dim=21, epochs=1, datapath={"score_bits": 14}), {}),
    "narrow scores, smore": (Smore(dim=21, epochs=1, datapath={"score_bits": 14}), {}),
    "shortened scores, smore": (Smore(dim=21, epochs=1, datapath={"score_bits": 32}), {}),
    "baseline": (BaselineHD(dim=21, epochs=2, learning_rate=0.1), {}),
    "one bit, narrow stages": (BaselineHD(dim=33, bits=1, epochs=2, learning_rate=0.9, datapath=NARROW), {}),
    "long windows": (
        BaselineHD(dim=9, epochs=1, encoder_options={"n": 5, "level_bits": 7}),
        {"samples": 270, "noise": 30.0},
    ),
    "many channels": (BaselineHD(dim=9, epochs=1, encoder_options={"n": 1}), {"channels": 35, "samples": 4}),
    "domino": (Domino(dim=18, effective_dim=30, bits=16, learning_rate=0.1), {}),
    "domino, ngram": (Domino(encoder="ngram", dim=12, effective_dim=20, bits=2, learning_rate=0.1), {}),
    "domino, narrow stages": (
        Domino(dim=35, effective_dim=50, datapath=NARROW, encoder_options={"n": 4}),
        {},
    ),
    "smore": (Smore(dim=40, epochs=2, bits=11, learning_rate=0.1), {}),
    "smore, rbf": (
        Smore(encoder="rbf", dim=17, epochs=1, datapath={"input_bits": 16}, random_state=2**32 - 1),
        {},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_specification_gives_every_bit(case, make_windows):
    estimator, shape = CASES[case]
    X, y, domains = make_windows(**{"windows": 63, "samples": 12, "noise": 4.0} | shape)
    keep = (y != 2) | (domains != 1)
    model = estimator.fit(X[keep], y[keep], domains[keep])
    config = model.model_.config
    groups = (domains[keep] - 1) * (config.domains > 1)
    book = Book(config, model.get_params(), X[keep], y[keep].tolist(), groups.tolist())

    assert [entry["updates"] for entry in model.history_] == book.updates
    assert sum(book.updates) > 0
    assert model.transform(X[keep]).tolist() == book.H
    assert model.model_.tables["class"]["code"].T.tolist() == book.codes
    queries = np.concatenate([X[:12], 3 * X[:4]])
    assert model.scores(queries).tolist() == [book.scores(window) for window in queries]
    assert model.saturations(queries).get("score", 0) == book.clamped_sums
    assert (book.clamped_sums > 0) == case.startswith("narrow scores")
