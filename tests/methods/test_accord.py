import numpy as np
import pytest

from hdsim import Accord, InputError, evaluate, load_data, make_model
from hdsim.engine.predictor import Predictor
from hdsim.training.examples import Training
from hdsim.training.sampling import balanced_rows, comparable_groups


@pytest.fixture(scope="module")
def watch():
    return load_data("watch")


def muscles(windows, channels, samples, classes):
    """Noise whose loudness on each channel depends on the class, and a little on the domain."""
    rng, y = np.random.default_rng(0), np.arange(windows) % classes
    domains = np.arange(windows) // classes % 4
    loudness = np.exp(rng.normal(0, 1, (classes, channels))[y] + rng.normal(0, 0.1, (4, channels))[domains])
    return loudness[:, :, None] * rng.normal(size=(windows, channels, samples)), y, domains


def test_accuracy_on_unseen_people_at_8_bits_and_1(watch):
    wide, narrow = (evaluate(Accord(bits=bits), watch).accuracy for bits in (8, 1))
    assert wide > 0.88
    assert narrow > wide - 0.015


@pytest.mark.parametrize(
    "shape",
    [(800, 8, 52, 8), (800, 100, 4, 10), (200, 1, 1500, 2), (16, 6, 64, 4), (2400, 16, 40, 60)],
    ids=["EMG", "short and wide", "one channel", "tiny", "many classes"],
)
def test_defaults_suit_other_shapes(shape):
    X, y, domains = muscles(*shape)
    seen = domains < 3
    assert Accord().fit(X[seen], y[seen], domains[seen]).score(X[~seen], y[~seen]) > 0.9


@pytest.mark.parametrize("bits", [8, None])
def test_agreement_leaves_a_channel_that_misleads_for_one_that_holds(bits):
    rng, y, domains = np.random.default_rng(0), np.arange(600) % 2, np.arange(600) // 2 % 2
    X = rng.normal(size=(600, 8, 16))
    X[:, 0] += 1.5 * y[:, None]
    X[:, 1] += 2.0 * (y ^ domains)[:, None]

    def shares(regeneration):
        model = (
            Accord(encoder="taps", dim=128, bits=bits, quantizer="rounded", regeneration=regeneration)
            .fit(X, y, domains)
            .model_
        )
        pattern = model.config.encoder.pattern(
            model.config, np.arange(128), model.tables["encoder"]["key"][:, 0]
        )
        return [np.mean((pattern.channels == channel).any(axis=1)) for channel in (0, 1)]

    holds, misleads = shares("agreement")
    assert holds > 0.33 > 0.27 > max(shares("random"))
    assert misleads < 0.1


def test_controls_make_as_many_passes(make_windows):
    histories = {
        name: Accord(dim=30, rounds=2, regeneration=name).fit(*make_windows()).history_
        for name in ("agreement", "random", "none")
    }
    assert histories["agreement"] == histories["random"]
    assert [entry["regenerated"] for entry in histories["random"]] == [8, 8, 0]
    assert histories["none"] == [{"updates": 4 * 180, "regenerated": 0}] * 3


@pytest.mark.parametrize("method", ["accord", "baseline", "domino", "smore"])
def test_one_trained_quantizer_serves_every_width(method, make_windows):
    X, y, domains = make_windows()
    wide, narrow = (
        make_model(method, dim=64, bits=bits, quantizer="trained").fit(X, y, domains) for bits in (8, 1)
    )
    assert np.array_equal(wide.with_bits(1).scores(X), narrow.scores(X))
    assert narrow.score(X, y) > 0.95


def test_the_trained_quantizer_withstands_flips_better_than_rounding(watch):
    def accuracy(quantizer):
        rng, seen = np.random.default_rng(0), watch.domains != 3
        fitted = Accord(bits=4, quantizer=quantizer).fit(watch.X[seen], watch.y[seen], watch.domains[seen])
        H, image = fitted.transform(watch.X[~seen]), fitted.model_.images()["class"]
        struck = (
            fitted.model_.with_images({"class": image ^ (rng.random(image.shape) < 0.3)}) for _ in range(10)
        )
        return np.mean(
            [fitted.classes_[Predictor(m).score(H).scores.argmax(1)] == watch.y[~seen] for m in struck]
        )

    assert accuracy("trained") > accuracy("rounded") + 0.01


def test_both_engines_regress_to_the_same_model(watch):
    X, y, domains = watch.X[::4], watch.y[::4], watch.domains[::4]
    golden, reference = (
        Accord(dim=128, bits=bits, rounds=0, quantizer="rounded").fit(X, y, domains) for bits in (16, None)
    )
    assert np.corrcoef(golden.scores(X).ravel(), reference.scores(X).ravel())[0, 1] > 0.99


def test_a_1_bit_model_of_45_channels_and_19_classes_fits_4_kib():
    model = (
        Accord(bits=1, rounds=0, triples=np.arange(45).reshape(5, 9)).fit(*muscles(76, 45, 125, 19)).model_
    )
    assert sum(model.stored_bits().values()) == 512 * (8 + 9 + 4 + 19) + 45 * 64 < 4 * 8192


def test_the_first_rows_cover_rare_classes_and_domains():
    labels, domains = np.repeat([0, 0, 1], [900, 50, 50]), np.repeat([0, 1, 0], [900, 50, 50])
    rows = balanced_rows(Training(np.empty(0), labels, domains), seed=0)
    assert sorted(rows) == list(range(1000))
    assert np.bincount(2 * labels[rows[:80]] + domains[rows[:80]]).tolist() == [20, 20, 40]


@pytest.mark.parametrize(
    "domains",
    [np.zeros(60, int), np.arange(60) % 5, np.arange(60) // 2, np.arange(60) // 30],
    ids=["one", "one for each class", "many", "two"],
)
def test_every_class_is_in_two_groups(domains):
    labels = np.arange(60) % 5
    groups = comparable_groups(labels, domains)
    assert groups.max() < 4
    assert all(len(set(groups[labels == label])) > 1 for label in range(5))


@pytest.mark.parametrize(
    "params",
    [
        {"rounds": -1},
        {"regeneration": "variance"},
        {"regeneration_rate": 0},
        {"quantizer": True},
        {"orientation": "loose"},
        {"gain_spread": 1},
    ],
    ids=str,
)
def test_impossible_settings_are_named(params, make_windows):
    with pytest.raises(InputError, match=next(iter(params))):
        Accord(**params).fit(*make_windows())


@pytest.mark.verify
def test_accuracy_on_full_data(real_data):
    """Each set has a floor at 8 bits and at 1, and 1 bit costs at most 1.5 points on average."""
    floors = {
        "dsads:{}/dsads": (0.955, 0.94),
        "uschad:{}/USC-HAD.zip": (0.81, 0.795),
        "watch": (0.886, 0.871),
    }
    accuracies = [
        [
            np.mean([evaluate(Accord(bits=bits, random_state=seed), data).accuracy for seed in range(3)])
            for bits in (8, 1)
        ]
        for data in (load_data(source.format(real_data)) for source in floors)
    ]
    assert (np.array(accuracies) >= list(floors.values())).all()
    assert np.mean([wide - narrow for wide, narrow in accuracies]) <= 0.015
