import pkgutil
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

torch = pytest.importorskip("torch", reason="the CNN rivals need the baselines extra")

from hdsim.core.errors import InputError  # noqa: E402
from hdsim.model.file import read_model_file  # noqa: E402
from hdsim.rivals import RIVALS  # noqa: E402
from hdsim.rivals.andmask import agreed  # noqa: E402
from hdsim.rivals.cnn import CNN  # noqa: E402
from hdsim.rivals.mdan import MDAN, Adversaries  # noqa: E402
from hdsim.rivals.network import Network  # noqa: E402
from hdsim.rivals.rsc import challenge  # noqa: E402
from hdsim.rivals.tent import Tent  # noqa: E402
from hdsim.rivals.weights import weight_codes, with_weight_codes  # noqa: E402


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def data(make_windows):
    X, y, domains = make_windows(windows=360, samples=32)
    return X, np.array(["sit", "run", "walk"])[y], domains


@pytest.fixture(scope="module", params=RIVALS)
def fitted(request, data):
    X, y, domains = (array[data[2] != 3] for array in data)
    return pkgutil.resolve_name(RIVALS[request.param])(max_epochs=2).fit(X, y, domains)


def test_learns_an_unseen_domain(fitted, data):
    X, y, domains = data
    assert fitted.score(X[domains == 3], y[domains == 3]) > 0.9
    assert RIVALS[fitted.method].endswith(type(fitted).__name__)
    assert fitted.sees_target == (fitted.method in ("tent", "mdan"))


def test_early_stopping_cannot_be_pleased_by_memorising():
    """Each recording is noise with a label of its own, so only overlap could beat chance."""
    rng = np.random.default_rng(0)
    recordings = rng.normal(size=(40, 2, 72)).cumsum(axis=2)
    X = np.concatenate([recordings[:, :, start : start + 64] for start in range(8)])
    y, order = np.tile(np.arange(40) % 4, 8), rng.permutation(len(X))
    assert max(CNN(max_epochs=3).fit(X[order], y[order]).history_) < 0.7


def test_the_seed_alone_fixes_the_model(fitted, data):
    state = torch.get_rng_state()
    again = clone(fitted).fit(*(array[data[2] != 3] for array in data))
    np.testing.assert_array_equal(again.scores(data[0]), fitted.scores(data[0]))
    assert torch.equal(state, torch.get_rng_state())


def test_saved_model_scores_the_same(fitted, data, tmp_path):
    fitted.save(tmp_path / "m.hdsim")
    header, arrays = read_model_file(tmp_path / "m.hdsim")
    restored = type(fitted).restore(header, arrays)
    np.testing.assert_array_equal(restored.scores(data[0]), fitted.scores(data[0]))
    del arrays["classifier.bias"]
    with pytest.raises(InputError, match="do not fit"):
        type(fitted).restore(header, arrays)


def test_a_picked_seed_is_kept(data, tmp_path):
    X = data[0]
    model = Tent(max_epochs=1, random_state=None).fit(*data)
    model.save(tmp_path / "m.hdsim")
    restored = Tent.restore(*read_model_file(tmp_path / "m.hdsim"))
    again = Tent(max_epochs=1, random_state=restored.configuration()["random_state"]).fit(*data)
    np.testing.assert_array_equal(restored.scores(X), model.scores(X))
    np.testing.assert_array_equal(again.scores(X), model.scores(X))


def test_codes_stand_for_the_weights(fitted, data):
    X, y, _ = data
    before, codes = fitted.scores(X), weight_codes(fitted)
    np.testing.assert_allclose(with_weight_codes(fitted, codes).scores(X), before, atol=0.1)
    codes[-3 * 256 :] *= -1
    assert with_weight_codes(fitted, codes).score(X, y) < 0.1
    np.testing.assert_array_equal(fitted.scores(X), before)
    with pytest.raises(InputError, match="int8"):
        with_weight_codes(fitted, codes[1:])


def test_nan_is_refused_by_place(fitted, data):
    X = data[0].copy()
    X[300, 1, 2] = np.nan
    with pytest.raises(InputError, match="window 300, channel 1"):
        fitted.predict(X)


@pytest.mark.parametrize("method", RIVALS)
def test_trains_on_two_short_windows_and_says_what_it_lacked(method):
    X = np.array([[0.0, 5.0], [1.0, 5.0]])
    model = pkgutil.resolve_name(RIVALS[method])().fit(X, [0, 1])
    assert model.predict(X).tolist() == [0, 1]
    assert len(model.notes_) == 1 + (method in ("andmask", "mdan"))


def test_network_has_the_usual_shape():
    shapes = [tuple(kernel.shape) for kernel in Network(45, 125, 19).kernels()]
    assert shapes == [(16, 45, 1, 9), (32, 16, 1, 9), (256, 800), (19, 256)]


def test_stops_early_and_keeps_the_best_epoch(data):
    model = CNN(patience=2).fit(*data)
    best = int(np.argmax(model.history_)) + 1
    assert len(model.history_) == best + 2
    np.testing.assert_array_equal(CNN(max_epochs=best).fit(*data).scores(data[0]), model.scores(data[0]))


@pytest.mark.parametrize("setting", [{"patience": 0}, {"max_epochs": 1.5}, {"learning_rate": "fast"}])
def test_bad_settings_are_named(setting, data):
    with pytest.raises(InputError, match=next(iter(setting))):
        CNN(**setting).fit(*data)


def test_rsc_mutes_the_steepest_features_of_the_windows_most_hurt():
    torch.manual_seed(0)
    classifier, labels = torch.nn.Linear(12, 4), torch.arange(9) % 4
    features = torch.rand(9, 12, requires_grad=True)
    (gradient,) = torch.autograd.grad(classifier(features)[range(9), labels].sum(), features)
    expected = gradient < gradient.quantile(2 / 3, dim=1, keepdim=True)
    hurt = (classifier(features).softmax(1) - classifier(features * expected).softmax(1))[range(9), labels]
    expected |= (hurt < hurt.quantile(2 / 3))[:, None]
    assert (~expected).sum() == 3 * 4
    assert torch.equal(challenge(features, labels, classifier, 1 / 3, 1 / 3), expected.float())


def test_and_mask_keeps_agreeing_signs_and_rescales():
    gradients = torch.tensor([[1.0, 1, -1, 3], [2, -1, -2, 3], [3, 9, -6, -3]])
    assert agreed(gradients, 1.0).tolist() == [4, 0, -6, 0]
    assert agreed(gradients, 0.0).tolist() == [2, 3, -3, 1]


def test_tent_undoes_a_shift_on_windows_sorted_by_class(data):
    X, y, domains = data
    order = np.argsort(np.tile(y, 3))
    shifted, truth = 3 * np.tile(X, (3, 1, 1))[order] + 6, np.tile(y, 3)[order]
    plain, tent = (kind(max_epochs=2).fit(X, y, domains) for kind in (CNN, Tent))
    assert plain.score(shifted, truth) < 0.7 < 0.95 < tent.score(shifted, truth)
    np.testing.assert_array_equal(tent.scores(X[:5]), plain.scores(X[:5]))

    def confidence(rate):
        return torch.tensor(tent.set_params(adaptation_rate=rate).scores(shifted)).softmax(1).amax(1).mean()

    assert confidence(0.01) > confidence(0)


def test_mdan_reverses_the_adversaries_gradient():
    torch.manual_seed(0)
    adversaries = Adversaries(2, torch.zeros(1), None)
    torch.nn.init.normal_(adversaries.weight, std=0.1)
    sources, target = torch.rand(2, 5, 256, requires_grad=True), torch.rand(5, 256)
    loss = adversaries(sources, target).sum()
    loss.backward()
    with torch.no_grad():
        assert adversaries(sources - 0.1 * sources.grad, target).sum() > loss
        adversaries.weight -= 0.001 * adversaries.weight.grad
        assert adversaries(sources, target).sum() < loss


def test_mdan_uses_the_target_and_keeps_none_of_it(data):
    X, y, domains = data
    weak, strong = (MDAN(max_epochs=1, adversary_weight=mu).fit(X, y, domains, X + 1) for mu in (0, 1))
    assert strong.notes_ == []
    assert not np.allclose(weak.scores(X), strong.scores(X), atol=0.01)
    assert not {"_target", "_adversaries"} & set(vars(strong))
    with pytest.raises(InputError, match="target windows must have the shape"):
        MDAN().fit(X, y, domains, X[:, :2])


def test_missing_torch_names_the_extra():
    code = "import sys; sys.modules['torch'] = None; import hdsim.rivals; print(1); import hdsim.rivals.rsc"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout == "1\n"
    assert "hdsim[baselines]" in run.stderr.splitlines()[-1]
