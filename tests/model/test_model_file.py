import contextlib
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdsim import InputError, load_model, make_model
from hdsim.model.file import VERSION, read_model_file, write_model_file


@pytest.fixture(scope="module")
def saved(make_windows, tmp_path_factory):
    X, y, domains = make_windows()
    model, path = make_model("smore", dim=16).fit(X, y, domains), tmp_path_factory.mktemp("m") / "m.hdsim"
    model.save(path)
    return model, path, X


@pytest.mark.parametrize("bits", [1, 16, None])
@pytest.mark.parametrize("method", ["accord", "baseline", "domino", "smore"])
def test_a_saved_model_comes_back_whole(method, bits, make_windows, tmp_path):
    X, y, domains = make_windows()
    model = make_model(method, dim=np.int64(24), bits=bits).fit(X, np.array(["é", "b", "<c>"])[y], domains)
    model.save(tmp_path / "a")
    loaded = load_model(tmp_path / "a")
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert np.array_equal(loaded.scores(X), model.scores(X))
    assert np.array_equal(pickle.loads(pickle.dumps(loaded)).predict(X), model.predict(X))


@pytest.mark.parametrize("kind", ["M8[D]", "M8[ns]", "m8[s]", "S3", "f4"])
def test_labels_and_domains_of_any_type_come_back(kind, make_windows, tmp_path):
    X, y, domains = make_windows()
    model = make_model("baseline", dim=32).fit(X, y.astype(kind), domains.astype(kind))
    model.save(tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert np.array_equal(loaded.domains_, np.unique(domains).astype(kind))
    assert np.array_equal(loaded.predict(X), model.predict(X))


@settings(max_examples=300)
@given(st.floats(0, 1, exclude_max=True), st.integers(0, 8))
def test_damage_is_refused_or_harmless(saved, where, bit):
    model, path, X = saved
    content = bytearray(path.read_bytes())
    place = int(where * len(content))
    content[place:] = b"" if bit == 8 else bytes([content[place] ^ 1 << bit]) + content[place + 1 :]
    path.with_name("damaged").write_bytes(content)
    with contextlib.suppress(InputError):
        assert np.array_equal(load_model(path.with_name("damaged")).scores(X), model.scores(X))


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"version": VERSION + 1}, {}, "upgrade hdsim"),
        ({"classes": [0, 1]}, {}, "damaged"),
        ({}, {"encoder.switch": np.full((16, 3), 32, np.int32)}, "damaged"),
        ({}, {"health.flat": np.zeros(2, np.float32)}, "damaged"),
        ({}, {"class.code": np.zeros((16, 2), np.int32)}, "damaged"),
    ],
)
def test_contents_that_make_no_model(saved, header, arrays, message, tmp_path):
    good_header, good_arrays = read_model_file(saved[1])
    write_model_file(tmp_path / "m", good_header | header, good_arrays | arrays)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_model_file(tmp_path / "m", {}, {})
    old = (tmp_path / "m").read_bytes()
    with pytest.raises(ValueError, match="pickle"):
        write_model_file(tmp_path / "m", {}, {"objects": np.array([{}])})
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("m", old)]


@pytest.mark.parametrize("name", ["accord-taps", "baseline-ngram", "domino-rbf", "smore-ngram"])
def test_files_of_format_1_open_whole(name):
    vectors = Path(__file__).parents[2] / "golden" / "vectors"
    frozen, data = (json.loads((vectors / f"{file}.json").read_text()) for file in (name, "data"))
    model = load_model(Path(__file__).parents[1] / "stored" / f"v1-{name}.hdsim")
    assert model.scores(data["queries"]).tolist() == frozen["trace"]["score"]
    for setting, value in frozen["settings"].items():
        opened = model.configuration()[setting]
        assert opened == (opened | value if isinstance(value, dict) else value)
    assert model.with_bits(8).partial_fit(data["X"], data["y"]).score(data["X"], data["y"]) > 0.5
