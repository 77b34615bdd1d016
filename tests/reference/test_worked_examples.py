from dataclasses import replace

import numpy as np
import pytest

from hdsim import BaselineHD, Smore
from hdsim.engine.predictor import Predictor
from hdsim.model.config import Config
from hdsim.model.heads.weighted import Weighted
from hdsim.model.memory import Table
from hdsim.model.trained import Model
from hdsim.reference import ensemble, learner, ranking

CONFIG = Config.create(encoder="rbf", channels=1, samples=3, classes=2, domains=2, dim=2, bits=None)


def test_algorithm_1_moves_both_classes_by_their_novelty():
    model, H = np.eye(2, dtype=np.float32), np.float32([[3, 4], [0, 1]])
    # The first sample has cosines 0.6 and 0.8 and is wrong; the second is then right. eta is 1/16.
    updates, _ = learner.train(CONFIG, model, H, np.array([0, 1]), np.arange(2), rate=16)
    assert updates == 1
    assert model == pytest.approx(np.eye(2) + np.outer([0.4, -0.2], [3, 4]) / 16)


def test_algorithm_2_sums_variances_and_skips_a_missing_class():
    models = np.float32([[[1, 5], [2, 2]], [[3, 5], [2, 6]], [[2, 5], [0, 0]]])
    assert ranking.variance(CONFIG, models) == pytest.approx([2 / 3, 4])


def test_ensemble_weighs_domains_by_size():
    assert ensemble.weighted_mean(np.float32([[[4, 0]], [[0, 8]]]), np.array([30, 10])).tolist() == [[3, 2]]


@pytest.mark.parametrize(
    ("threshold", "ood", "weights"),
    [(0.5, False, (0.6, 0.8)), (0.7, False, (0, 0.8)), (0.9, True, (0.6, 0.8))],
)
def test_smore_equals_a_model_built_for_the_query(threshold, ood, weights):
    M, h = np.array([[[1, 2], [3, 4]], [[-5, 6], [7, -8]]]), np.float32([30, 40]) - 128
    tables = {
        "class": Table({"code": M.reshape(4, 2).T}),
        "descriptor": Table({"code": np.eye(2)}),
        "threshold": Table({"threshold": np.array([[threshold * 2**15]])}),
    }
    result = Predictor(Model(replace(CONFIG, head=Weighted(2)), None, tables, None)).score(h[None])
    assert result.outputs["ood"].item() == ood
    assert result.scores[0] / 2**15 == pytest.approx(np.tensordot(weights, M, 1) @ h, rel=1e-5)


@pytest.mark.parametrize("bits", [None, 8])
def test_ngram_equals_torchhd(bits, make_windows):
    torchhd, torch = pytest.importorskip("torchhd"), pytest.importorskip("torch")
    X, y, _ = make_windows(windows=12)
    model = BaselineHD(dim=70, bits=bits).fit(X, y)
    rows, trace = model.model_.tables["encoder"], model.trace(X)
    levels = torchhd.MAPTensor(np.where(np.arange(32)[:, None] < rows["switch"][:, -1], -1, 1))
    signatures = torchhd.MAPTensor(1 - 2 * rows["negate"].T)
    sensors = torchhd.ngrams(levels[torch.from_numpy(trace["front"]).long()], n=3)
    assert np.array_equal(torchhd.multiset(torchhd.bind(signatures, sensors)).numpy(), trace["raw"])


def test_rbf_features_determine_the_interpolated_ngram(make_windows):
    # With windows that repeat themselves, products that differ only by a delay have equal sums.
    X, y, _ = make_windows(channels=1, samples=10)
    trace = Smore(encoder="rbf", dim=8, bits=None).fit(X := np.dstack([X, X[:, :, :2]]), y).trace(X)
    low, high = np.random.default_rng(0).choice([-1.0, 1.0], (2, 64))
    H = low + (trace["input"][:, 0, :, None] / 4096 + 0.5) * (high - low)
    grams = (np.roll(H[:, :-2], 2, 2) * np.roll(H[:, 1:-1], 1, 2) * H[:, 2:]).sum(axis=1)
    F = np.c_[trace["front"], np.ones(len(X))]
    assert F @ np.linalg.lstsq(F, grams)[0] == pytest.approx(grams, abs=1e-3)
