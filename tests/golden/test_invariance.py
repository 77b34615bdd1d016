import numpy as np
import pytest

from hdsim import make_model
from hdsim.core import threads


@pytest.mark.parametrize("method", ["accord", "baseline", "domino", "smore"])
def test_threads_and_batch_size_change_nothing(method, make_windows, monkeypatch, tmp_path):
    X, y, domains = make_windows(noise=2.0)
    results = []
    for count, values in [(1, threads.BATCH_VALUES), (3, 1)]:
        monkeypatch.setattr(threads.numba, "get_num_threads", lambda count=count: count)
        monkeypatch.setattr(threads, "BATCH_VALUES", values)
        model = make_model(method, dim=48).fit(X, y, domains)
        model.save(tmp_path / "model")
        results.append(((tmp_path / "model").read_bytes(), model.scores(X).tolist()))
    assert results[0] == results[1]
    assert [model.scores(X[i : i + 1])[0].tolist() for i in range(20)] == results[0][1][:20]


def test_saturations_are_counted_by_stage(make_windows):
    X, y, domains = make_windows()
    model = make_model("domino", dim=32, datapath={"input_range": 10.0}).fit(X, y, domains)
    assert model.saturations_["input"] == 0
    loud = X[:5].copy()
    loud[:, 0] = 1e6
    counts = model.saturations(loud)
    assert counts["input"] == loud[:, 0].size
    assert counts["feature"] > 0
    trace = model.trace(loud)
    assert list(trace) == ["input", "front", "raw", "element", "score", "class"]
    assert (trace["input"][:, 0] == 2047).all()
    assert np.array_equal(trace["element"], model.transform(loud))
    assert np.array_equal(model.classes_[trace["class"]], model.predict(loud))
