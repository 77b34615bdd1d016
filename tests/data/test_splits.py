import numpy as np
import pandas as pd
import pytest

from hdsim import InputError, load_data
from hdsim.data.splits import fold_kind, folds, holdout, spread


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
