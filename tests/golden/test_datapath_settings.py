"""Binary hypervectors, rounding to even and narrow scores, as a user meets them."""

import numpy as np
import pytest

from hdsim import InputError, load_data, load_model, make_model
from hdsim.engine.predictor import Predictor
from hdsim.faults.models import Chance, Fault, inverted
from hdsim.faults.subjects import HDSubject
from hdsim.methods.registry import HDC_METHODS
from hdsim.model.encoders import ENCODERS

BINARY = {"element_bits": 1}
ALL_THREE = {"element_bits": 1, "update_rounding": "even", "score_bits": 9}


@pytest.fixture(scope="module")
def watch():
    return load_data("watch")


@pytest.mark.parametrize("encoder", list(ENCODERS))
@pytest.mark.parametrize("method", HDC_METHODS)
def test_binary_hypervectors_are_nearly_as_accurate(watch, method, encoder):
    """The rounded quantizer leaves all of training to what the chip can do."""
    seen = watch.domains != 1
    wide, binary = (
        make_model(method, encoder=encoder, dim=1024, quantizer="rounded", datapath=datapath).fit(
            watch.X[seen], watch.y[seen], watch.domains[seen]
        )
        for datapath in ({}, BINARY)
    )
    assert np.unique(binary.transform(watch.X[:50])).tolist() == [-1, 1]
    wide_accuracy, accuracy = (model.score(watch.X[~seen], watch.y[~seen]) for model in (wide, binary))
    assert accuracy >= max(0.6, wide_accuracy - 0.06)


@pytest.mark.parametrize("method", ["baseline", "smore"])
def test_the_reference_agrees_on_binary_hypervectors(watch, method):
    fixed = make_model(method, dim=512, datapath=BINARY).fit(watch.X, watch.y, watch.domains)
    exact, X = fixed.with_bits(None), watch.X[::8]
    assert np.mean(exact.transform(X) == fixed.transform(X)) >= 0.99
    assert np.mean(exact.predict(X) == fixed.predict(X)) >= 0.97


@pytest.mark.parametrize("method", ["baseline", "smore"])
def test_scores_fit_every_width_and_a_wide_one_changes_nothing(make_windows, method):
    X, y, domains = make_windows(60)
    exact = make_model(method, dim=32).fit(X, y, domains)
    widest = exact.model_.config.scoring.bits
    for bits in (2, 12, widest - 1, widest, 64):
        model = make_model(method, dim=32, datapath={"score_bits": bits}).fit(X, y, domains)
        assert np.isin(model.scores(X) >> (bits - 1), (0, -1)).all()
        assert (model.saturations(X).get("score", 0) > 0) == (bits <= 12)
        if bits >= widest:
            assert np.array_equal(model.scores(X), exact.scores(X))


def test_the_settings_are_saved(make_windows, tmp_path):
    X, y, domains = make_windows(60)
    model = make_model("smore", dim=32, datapath=ALL_THREE).fit(X, y, domains)
    model.save(tmp_path / "m.hdsim")
    loaded = load_model(tmp_path / "m.hdsim")
    assert loaded.configuration()["datapath"].items() >= ALL_THREE.items()
    assert np.array_equal(loaded.scores(X), model.scores(X))


@pytest.mark.parametrize("datapath", [BINARY, ALL_THREE, {"element_rounding": "even", "score_bits": 30}])
@pytest.mark.parametrize("method", ["domino", "smore"])
def test_fault_trials_follow_the_settings(make_windows, method, datapath):
    X, y, domains = make_windows(60)
    model = make_model(method, dim=41, datapath=datapath | {"protect": "parity"}).fit(X, y, domains).model_
    subject = HDSubject(model, X, {})
    for memory in ("all", *model.tables):
        faults = subject.draw(memory, Fault("flip"), 0.02, Chance((0,)))
        struck = model.with_images(inverted(model.images(), faults))
        assert np.array_equal(subject.scores(faults), Predictor(struck).infer(X).scores), memory


@pytest.mark.parametrize("datapath", [{"element_bits": 0}, {"score_bits": 1}, {"score_bits": 65}])
def test_impossible_widths_are_refused(make_windows, datapath):
    with pytest.raises(InputError, match=next(iter(datapath))):
        make_model("baseline", dim=8, datapath=datapath).fit(*make_windows(30))
