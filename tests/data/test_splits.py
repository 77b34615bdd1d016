import numpy as np
import pandas as pd
import pytest

from hdsim import BaselineHD, InputError, evaluate, explore, load_data, run_campaign
from hdsim.core.jobs import Runner
from hdsim.data.splits import fold_kind, folds, holdout, keep_back, spread
from hdsim.methods import evaluation


@pytest.fixture(scope="module")
def watch():
    return load_data("watch")


def test_leave_one_domain_out(watch):
    assert fold_kind(watch) == "leave-one-domain-out"
    assert [fold.name for fold in folds(watch)] == [1, 2, 3, 4, 5]
    for name, train, test in folds(watch):
        assert set(watch.domains[test]) == {name}
        assert name not in watch.domains[train]
        assert len(train) + len(test) == len(watch)


@pytest.mark.parametrize("through_npz", [False, True])
@pytest.mark.parametrize("hop", [1, 7, 20])
def test_contiguous_folds_share_no_samples(hop, through_npz, tmp_path):
    rows = np.arange(900)
    data = load_data(pd.DataFrame({"label": rows // 300, "row": rows}), window=20, hop=hop)
    if through_npz:
        np.savez(tmp_path / "cut.npz", X=data.X, y=data.y)
        data = load_data(tmp_path / "cut.npz")
    assert fold_kind(data) == "contiguous"
    assert sorted(np.concatenate([fold.test for fold in folds(data)])) == list(range(len(data)))
    for _, train, test in folds(data):
        assert set(data.y[train]) == set(data.y[test]) == {0, 1, 2}
        assert train.tolist() == np.flatnonzero(~np.isin(data.X, data.X[test]).any(axis=(1, 2))).tolist()


def test_folds_need_labels_and_room(log):
    with pytest.raises(InputError, match="no labels"):
        folds(load_data(log[["ax"]], window=10))
    with pytest.raises(InputError, match="too few"):
        folds(load_data(log[:15], window=10))


def test_holdout_takes_text(watch):
    assert len(holdout(watch, "2")[1]) == len(holdout(watch, 2)[1]) == len(holdout(watch, "02")[1]) == 460
    with pytest.raises(InputError, match="no domain '0'; choose one of 1, 2, 3, 4, 5"):
        holdout(watch, "0")


def test_spread(watch):
    few, more = watch.subset(spread(watch, 7)), watch.subset(spread(watch, 35))
    assert (len(set(few.y)), len(set(few.domains))) == (7, 5)
    assert len(set(zip(more.y, more.domains, strict=True))) == 35
    assert spread(watch, 10**6).tolist() == list(range(len(watch)))


def shuffled_npz(folder, X, y):
    order = np.random.default_rng(1).permutation(len(X))
    np.savez(folder / "cut.npz", X=X[order], y=y[order])
    return load_data(folder / "cut.npz"), order


def assert_apart(data, starts):
    """No fold trains on a sample that it tests, and none leaves out more than its edges."""
    for _, train, test in folds(data):
        assert np.abs(starts[train, None] - starts[test]).min() >= data.X.shape[2]
        assert len(train) > 0.55 * len(data)


CUTS = {
    "every sample": np.arange(0, 3000),
    "half a window": np.arange(0, 3000, 16),
    "one sample shared": np.arange(0, 3000, 31),
    "at random, some twice": np.sort(np.random.default_rng(0).integers(0, 3000, 500)),
}


@pytest.mark.parametrize("cut", CUTS)
def test_shuffled_windows_share_no_samples(cut, tmp_path):
    starts = CUTS[cut]
    signal = np.random.default_rng(0).normal(size=(2, 3032))
    X = np.stack([signal[:, start : start + 32] for start in starts])
    data, order = shuffled_npz(tmp_path, X, starts // 1000)
    assert_apart(data, starts[order])


@pytest.mark.parametrize("form", ["coarse", "standardised"])
def test_overlap_is_found_in_coarse_and_in_standardised_windows(form, tmp_path):
    starts = CUTS["half a window"]
    signal = np.random.default_rng(0).integers(-2, 3, size=(3, 3032))
    X = np.stack([signal[:, start : start + 32] for start in starts])
    if form == "standardised":
        X = (X - X.mean(axis=2, keepdims=True)) / X.std(axis=2, keepdims=True)
    data, order = shuffled_npz(tmp_path, X, starts // 1000)
    assert_apart(data, starts[order])


def test_a_copied_file_is_not_tested_against_itself(tmp_path):
    rows = np.arange(3000)
    log = pd.DataFrame({"label": rows // 1000, "ax": np.random.default_rng(0).normal(size=3000)})
    for name in ("walk.csv", "walk (1).csv"):
        log.to_csv(tmp_path / name)
    data = load_data(tmp_path, window=32)
    assert_apart(data, data.starts)


@pytest.mark.parametrize("form", ["coarse", "padded", "idle", "waves", "features"])
def test_windows_that_are_merely_alike_stay_in_order_and_in_training(form, tmp_path):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(500, 1, 64))
    X = {
        "coarse": noise.round(),
        "padded": np.pad(noise, [(0, 0), (0, 0), (20, 20)]),
        "idle": noise * (np.arange(500) % 2)[:, None, None],
        "waves": np.sin(np.arange(64) + rng.uniform(0, 7, (500, 1, 1))) + noise / 50,
        "features": noise[:, 0, :3] > 0,
    }[form]
    np.savez(tmp_path / "cut.npz", X=X, y=np.arange(500) % 2)
    for number, (_, train, test) in enumerate(folds(load_data(tmp_path / "cut.npz"))):
        assert (test.tolist(), len(train)) == (list(range(100 * number, 100 * number + 100)), 400)


def test_ts_cases_are_folded_in_their_order(tmp_path):
    (tmp_path / "a.ts").write_text("@classLabel true a\n@data\n" + "".join(f"{n},0:a\n" for n in range(20)))
    tests = [fold.test.tolist() for fold in folds(load_data(tmp_path / "a.ts"))]
    assert tests == np.arange(20).reshape(5, 4).tolist()


def test_contiguous_folds_keep_the_order_of_a_files_cases(tmp_path):
    cases = np.random.default_rng(0).normal(size=(20, 30))
    lines = "".join(",".join(map(str, case)) + ":a\n" for case in cases)
    (tmp_path / "a.ts").write_text("@classLabel true a\n@data\n" + lines)
    data = load_data(tmp_path / "a.ts")
    assert data.recordings[6] == "case 7"
    assert np.concatenate([fold.test for fold in folds(data)]).tolist() == list(range(20))


def standardised(X):
    return (X - X.mean(axis=2, keepdims=True)) / X.std(axis=2, keepdims=True)


ALTERED = {
    "standardised and rounded": lambda X: standardised(X).round(2),
    "noisy": lambda X: X + 0.1 * X.std() * np.random.default_rng(0).normal(size=X.shape),
    "smoothed": lambda X: standardised(X.cumsum(axis=2)[:, :, 4:] - X.cumsum(axis=2)[:, :, :-4]).round(2),
    "under a Hann taper": lambda X: X * np.hanning(X.shape[2]),
    "under a Hamming taper": lambda X: standardised(X) * np.hamming(X.shape[2]),
    "features": lambda X: np.concatenate([X.mean(axis=2), X.std(axis=2), np.ptp(X, axis=2)], axis=1),
    "spectra": lambda X: np.abs(np.fft.rfft(X)),
}


@pytest.mark.parametrize("hop", [16, 64])
@pytest.mark.parametrize("form", ALTERED)
def test_altered_windows_are_kept_apart_in_order_and_refused_out_of_it(form, hop, tmp_path):
    cut = load_data("watch", hop=hop).subset(slice(1500))
    X = ALTERED[form](cut.X)
    np.savez(tmp_path / "ordered.npz", X=X, y=cut.y)
    for _, train, test in folds(load_data(tmp_path / "ordered.npz")):
        same = cut.recordings[train, None] == cut.recordings[test]
        nearest = np.abs(cut.starts[train, None] - cut.starts[test])[same].min()
        # Spectra show their overlap too faintly for its reach to be measured.
        assert nearest >= (2 * hop if form == "spectra" else 128)
        assert len(train) > 0.6 * len(cut)

    shuffled, _ = shuffled_npz(tmp_path, X, cut.y)
    for data in (shuffled, shuffled.subset(shuffled.y.argsort(kind="stable"))):
        with pytest.raises(InputError, match=r"not in a recording's order.*`domains`"):
            folds(data)


@pytest.mark.parametrize("form", ["real", "noisy", "tapered", "in phase", "features"])
def test_shuffled_windows_that_do_not_overlap_are_all_used(form, tmp_path):
    cut, rng = load_data("watch", hop=128).subset(slice(700)), np.random.default_rng(0)
    X = {
        "real": cut.X,
        "noisy": ALTERED["noisy"](cut.X),
        "tapered": ALTERED["under a Hann taper"](cut.X),
        "in phase": np.sin(np.arange(64) * np.pi / 8) + rng.normal(size=(700, 2, 64)) / 10,
        "features": rng.normal(size=(700, 8)) @ rng.normal(size=(8, 20)),
    }[form]
    data, _ = shuffled_npz(tmp_path, X, cut.y)
    assert [len(train) + len(test) for _, train, test in folds(data)] == [700] * 5


def people(recordings, **options):
    """A log of three channels for each name, with one label in each half."""
    frames = [
        pd.DataFrame(values)
        .add_prefix("a")
        .assign(subject=name, label=np.sign(np.arange(len(values)) // 320))
        for name, values in recordings.items()
    ]
    return load_data(pd.concat(frames, ignore_index=True), window=32, **options)


@pytest.mark.parametrize("hop", [16, 32])
@pytest.mark.parametrize("copy", ["whole", "shifted", "in other units"])
def test_no_fold_trains_on_a_copy_under_another_name(copy, hop):
    P, Q, own = np.random.default_rng(0).normal(size=(3, 640, 3)).round(2)
    repeated = {"whole": P[:320], "shifted": P[10:330], "in other units": 9.81 * P[:320] + 1}[copy]
    data = people({"P": P, "Q": Q, "R": np.r_[repeated, own[:320]]}, hop=hop)
    copies = (data.domains == "R") & (data.y == 0)
    for name, train, test in folds(data):
        lost = np.setdiff1d(np.arange(len(data)), np.r_[train, test])
        assert holdout(data, name)[0].tolist() == folds(data, name)[0].train.tolist() == train.tolist()
        if name == "P":
            assert lost.tolist() == np.flatnonzero(copies).tolist()
        elif name == "R":
            assert set(data.domains[lost]) == {"P"}
            assert data.starts[train][data.domains[train] == "P"].min() >= 320 + 10 * (copy == "shifted")
        else:
            assert not len(lost)
    (note,) = data.describe()["notes"]
    assert note.startswith(f"domain R repeats P in {copies.sum()} of")


def test_every_way_to_split_leaves_copies_out(monkeypatch):
    P, Q = np.random.default_rng(0).normal(size=(2, 640, 3))
    data, seen, fit = people({"P": P, "Q": Q, "R": P}), set(), BaselineHD.fit

    def spying(self, windows):
        seen.update(windows.domains.tolist())
        return fit(self, windows)

    monkeypatch.setattr(BaselineHD, "fit", spying)
    model, quick = (
        BaselineHD(dim=16),
        {"holdout": "R", "bits": 8, "trials": 2, "runner": Runner(resume=False)},
    )
    evaluation.train(model, data, "R")
    for result in (
        evaluate(model, data, "R"),
        run_campaign(model, data, rates=0.01, **quick),
        explore(data, [model], dims=16, lanes=2, **quick),
    ):
        assert "fold R does not train on 38 windows of other domains that repeat its samples" in result.notes
    assert seen == {"Q"}


def test_domains_that_are_all_one_recording_are_refused():
    P = np.random.default_rng(0).normal(size=(640, 3))
    with pytest.raises(InputError, match="repeats samples of domain 'P'"):
        folds(people({"P": P, "R": P}))


@pytest.mark.parametrize("form", ["flat", "flickering", "coarse", "resting", "ramps"])
def test_dull_sensors_are_not_taken_for_copies(form):
    noise, time = np.random.default_rng(0).normal(size=(3, 20_000, 3)), np.arange(20_000)[:, None]
    values = {
        "flat": noise * (time % 640 < 100),
        "flickering": 0 * noise + time % 2,
        "coarse": noise.round(),
        "resting": (noise / 4).round(),
        "ramps": noise[:, :1] * time,
    }[form]
    data = people(dict(zip("PQR", values, strict=True)), channels="a0,a1,a2")
    assert all(len(train) + len(test) == len(data) for _, train, test in folds(data))


@pytest.mark.parametrize("form", ["shuffled", "noisy"])
def test_windows_kept_back_overlap_none_that_are_trained_on(form, watch):
    data = watch.subset(np.random.default_rng(0).permutation(1500) if form == "shuffled" else slice(1500))
    train, kept, doubt = keep_back(ALTERED.get(form, np.asarray)(data.X), data.y, data.domains)
    same = data.recordings[train, None] == data.recordings[kept]
    assert np.abs(data.starts[train, None] - data.starts[kept])[same].min() >= 128
    assert doubt is None and 0.15 < len(kept) / len(data) < 0.2


@pytest.mark.verify
@pytest.mark.parametrize(
    ("source", "copies"), [("dsads:{}/dsads", [0, 120, 0, 120]), ("uschad:{}/USC-HAD.zip", [0] * 5)]
)
def test_the_published_sets_lose_only_their_repeats(real_data, source, copies):
    data = load_data(source.format(real_data))
    assert [len(data) - len(train) - len(test) for _, train, test in folds(data)] == copies
