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
