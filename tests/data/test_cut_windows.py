"""Sources whose windows are already cut: .npz and .ts."""

import io
import zipfile

import numpy as np
import pytest

from hdsim import InputError, load_data

TS = "# Two cases\n@problemName t\n@classLabel true up down\n@data\n0,1,2,3,4:1,1,?,1,1:up\n4,0:2,2:down\n"


def npz(folder, **arrays):
    np.savez(folder / "data.npz", **arrays)
    return folder / "data.npz"


def test_npz(make_windows, tmp_path):
    X, y, domains = make_windows()
    data = load_data(npz(tmp_path, X=X.astype(float), y=y.astype(float), domains=domains))
    np.testing.assert_array_equal(data.X, X, strict=True)
    np.testing.assert_array_equal(data.y, y, strict=True)
    assert data.describe()["domains"] == {"1": 60, "2": 60, "3": 60}
    bare = load_data(npz(tmp_path, X=X[:1, :, 0]))
    assert (bare.X.shape, bare.y, bare.domains.tolist()) == ((1, 3, 1), None, [1])


def test_npz_channels_are_matched_by_name(make_windows, tmp_path):
    X = make_windows()[0]
    schema = load_data(npz(tmp_path, X=X, channels=["a", "b", "c"])).schema
    np.testing.assert_array_equal(
        load_data(npz(tmp_path, X=X[:, ::-1], channels=["c", "b", "a"]), schema=schema).X, X
    )
    with pytest.raises(InputError, match="takes the 3 channels"):
        load_data(npz(tmp_path, X=X[:, :2]), schema=schema)


@pytest.mark.parametrize(
    ("message", "arrays"),
    [
        ("array named X", {"x": np.ones((2, 2, 2))}),
        ("real numbers", {"X": np.ones((0, 2, 2))}),
        ("must be 2 numbers or names", {"X": np.ones((2, 2, 2)), "y": [1]}),
        ("not finite at index 1", {"X": np.ones((2, 2, 2)), "y": [1, np.nan]}),
        ("pickled", {"X": np.ones((2, 2, 2)), "y": np.array([1, None])}),
        ("window 0 .* all missing", {"X": np.full((2, 2, 2), np.inf)}),
    ],
)
def test_bad_npz(message, arrays, tmp_path):
    with pytest.raises(InputError, match=message):
        load_data(npz(tmp_path, **arrays))


def test_npz_that_claims_to_be_huge(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": (10**9, 6, 128)}
    )
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    with pytest.raises(InputError, match="unpacked bytes"):
        load_data(tmp_path / "huge.npz")


def test_ts_cases_are_stretched_to_one_length(tmp_path):
    (tmp_path / "a.ts").write_text(TS)
    data = load_data(tmp_path / "a.ts")
    assert data.X.tolist() == [[[0, 1, 2, 3, 4], [1] * 5], [[4, 3, 2, 1, 0], [2] * 5]]
    assert data.y.tolist() == ["up", "down"]
    assert "resampled 1 cases" in data.notes[0]
    (tmp_path / "b.ts").write_text("@classLabel false\n@data\n0,8:1,1\n")
    new = load_data(tmp_path / "b.ts", schema=data.schema)
    assert (new.X[0, 0].tolist(), new.y) == ([0, 2, 4, 6, 8], None)


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("line 6: the line ends in '2,2'", TS[:-6]),
        ("line 6: the case has 1 channels", TS.replace("4,0:", "")),
        ("line 6: .* differ in length", TS.replace("4,0:", "4:")),
        ("line 5: could not convert .*'x'", TS.replace("?", "x")),
        ("line 7: .*@equalLength", "@equalLength true\n" + TS),
        ("time stamps", "@timeStamps true\n" + TS),
        ("line 1: expected a tag", "let x = 1;"),
        ("no cases", ""),
    ],
)
def test_bad_ts(message, text, tmp_path):
    (tmp_path / "a.ts").write_text(text)
    with pytest.raises(InputError, match=message):
        load_data(tmp_path / "a.ts")


def test_real_uea_files(real_data):
    assert load_data(real_data / "uea/BasicMotions_TRAIN.ts").X.shape == (40, 6, 100)
    train = load_data(real_data / "uea/JapaneseVowels_TRAIN.ts")
    test = load_data(real_data / "uea/JapaneseVowels_TEST.ts", schema=train.schema)
    assert (train.X.shape, test.X.shape) == ((270, 12, 26), (370, 12, 26))
    assert (test.X[0, 0, 0], set(test.y)) == (np.float32(1.635533), set(range(1, 10)))
