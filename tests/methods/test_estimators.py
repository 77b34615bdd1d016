import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from hdsim import Domino, InputError, Smore, load_model, make_model
from hdsim.methods.domino import regeneration_plan
from hdsim.model.encoders import ENCODERS

METHODS = ["accord", "baseline", "domino", "smore"]


@pytest.mark.parametrize("bits", [8, None])
@pytest.mark.parametrize("encoder", list(ENCODERS))
@pytest.mark.parametrize("method", METHODS)
def test_every_method_with_every_encoder_on_awkward_domains(method, encoder, bits, make_windows):
    X, y, domains = make_windows(windows=360, domains=4)
    lacking = (domains == 1) & (y != 0)
    tiny = np.isin(np.arange(len(y)), np.flatnonzero(domains == 2)[:2])
    for keep in (lacking | tiny | (domains == 3), domains == 3):
        model = make_model(method, encoder=encoder, dim=96, bits=bits).fit(X[keep], y[keep], domains[keep])
        assert model.score(X[domains == 4], y[domains == 4]) > 0.85
        assert bool(model.notes_) == (method != "baseline")


@pytest.mark.parametrize("encoder", list(ENCODERS))
@pytest.mark.parametrize("method", METHODS)
def test_smallest_inputs_train(method, encoder):
    X = np.float32([[0, 7], [1, 7]])
    model = make_model(method, encoder=encoder, dim=64).fit(X, ["low", "high"])
    assert model.predict(X).tolist() == ["low", "high"]
    assert "constant" in model.notes_[0]


@pytest.mark.parametrize("encoder", list(ENCODERS))
def test_regeneration_changes_only_the_chosen_dimensions(encoder, make_windows):
    X, y, domains = make_windows()
    fits = {
        how: Domino(encoder=encoder, dim=64, effective_dim=80, regeneration=how).fit(X, y, domains)
        for how in ("none", "random", "variance")
    }
    changed = {how: (fit.transform(X) != fits["none"].transform(X)).any(axis=0) for how, fit in fits.items()}
    assert 12 <= changed["random"].sum() <= 16
    assert 12 <= changed["variance"].sum() <= 16
    assert (changed["random"] != changed["variance"]).any()
    assert [entry["regenerated"] for entry in fits["variance"].history_] == [16, 0]
    assert [entry["regenerated"] for entry in fits["none"].history_] == [0, 0]


def test_the_papers_schedule():
    assert regeneration_plan(512, None, 0.25) == (28, 128)
    assert regeneration_plan(10, 19, 0.9) == (1, 9)


@pytest.mark.parametrize("bits", [8, None])
def test_smore_flags_what_it_has_not_seen(bits, make_windows):
    X, y, domains = make_windows(windows=256)
    model = Smore(dim=256, bits=bits).fit(X, y, domains)
    seen = model.detect(X)
    assert 0.02 < seen.ood.mean() <= 0.05
    assert seen.similarities.shape == (256, 3) and seen.similarities.min() > 0
    assert np.array_equal(seen.ood, seen.similarities.max(axis=1) < model.threshold_)
    assert model.detect(X + 6).ood.mean() > 0.9
    assert model.with_threshold(1).detect(X).ood.all()
    assert not Smore(dim=256, bits=bits, threshold=0).fit(X, y, domains).detect(X + 6).ood.any()


def test_another_width_equals_training_at_it(make_windows):
    X, y, domains = make_windows()
    wide, narrow = (Smore(dim=64, bits=bits).fit(X, y, domains) for bits in (8, 2))
    assert np.array_equal(wide.with_bits(2).scores(X), narrow.scores(X))
    assert wide.model_.config.bits == 8


def test_a_float_model_moved_to_fixed_point_fits_its_memories(tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 2))
    exact = make_model("accord", bits=None, quantizer="rounded", rounds=0).fit(X, X[:, 0] > 0)
    assert np.rint(exact.model_.tables["calibration"]["centre"]).max() == 256  # one past its 9 bits
    exact.with_bits(8).save(tmp_path / "m")
    assert np.array_equal(load_model(tmp_path / "m").scores(X), exact.with_bits(8).scores(X))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"bits": 17}, "bits must be a whole number from 1 to 16, got 17"),
        ({"dim": 10**9}, "dim must be"),
        ({"encoder": "fft"}, "encoder must be one of"),
        ({"effective_dim": 3}, "effective_dim must be"),
        ({"datapath": {"input_bit": 8}}, "did you mean 'input_bits'"),
        ({"encoder_options": {"n": 9}}, "n must be"),
        ({"random_state": -1}, "random_state must be"),
    ],
)
def test_impossible_settings(params, message, make_windows):
    with pytest.raises(InputError, match=message):
        Domino(**params).fit(*make_windows())


@pytest.mark.parametrize("bits", [8, None])
def test_bad_windows(bits, make_windows):
    X, y, domains = make_windows()
    model = Domino(dim=8, bits=bits)
    with pytest.raises(NotFittedError):
        model.predict(X)
    with pytest.raises(InputError, match="at least 2 classes"):
        model.fit(X, np.zeros(len(X)))
    with pytest.raises(InputError, match="one value for each"):
        model.fit(X, y, domains[1:])
    model.fit(X, y, domains)
    with pytest.raises(InputError, match="3 channels by 24 samples, got 2 by 24"):
        model.predict(X[:, :2])
    X[170, 1, 2] = np.nan
    for call in (model.predict, model.transform, lambda X: model.fit(X, y)):
        with pytest.raises(InputError, match="nan at window 170, channel 1, sample 2"):
            call(X)


def test_a_value_past_float32_is_refused_by_place(make_windows):
    X, y, _ = make_windows()
    X = X.astype(np.float64)
    X[170, 1, 2] = 1e300
    with pytest.raises(InputError, match=r"1e\+300 at window 170, channel 1, sample 2"):
        Domino(dim=8).fit(X, y)


def test_a_refused_fit_leaves_the_trained_model(make_windows):
    X, y, domains = make_windows()
    model = Domino(dim=32).fit(X, y, domains)
    before = model.predict(X)
    with pytest.raises(InputError):
        model.set_params(bits=0).fit(X, y + 10, domains)
    assert np.array_equal(model.predict(X), before)


def test_partial_fit_takes_scikit_learns_classes(make_windows):
    X, y, domains = make_windows()
    told, untold = (Domino(dim=32).fit(X, y, domains) for _ in range(2))
    told.partial_fit(X[:6], y[:6], classes=[0, 1, 2])
    assert np.array_equal(told.scores(X), untold.partial_fit(X[:6], y[:6]).scores(X))
    with pytest.raises(InputError):
        told.partial_fit(X[:6], y[:6], classes=[0, 1, 2, 3])
