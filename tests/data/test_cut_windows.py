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
        ("array named X", {"X_train": np.ones((2, 2, 2))}),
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


def test_npz_as_others_name_and_spell_it(tmp_path):
    X = np.random.default_rng(0).normal(size=(3, 9, 2))
    data = load_data(
        npz(tmp_path, x=X, Labels=[["sit", "Sit.", "sit"]], subjects=["S1", "s01", "s2"], rate=50)
    )
    assert (data.y.tolist(), data.domains.tolist()) == (["sit"] * 3, ["S1", "S1", "s2"])
    assert "left out the arrays 'rate'" in data.notes
    assert "X.transpose(0, 2, 1)" in data.notes[-1]


def test_padding_is_not_taken_for_overlap(tmp_path):
    X = np.pad(np.random.default_rng(0).normal(size=(9, 1, 8)), [(0, 0), (0, 0), (4, 4)])
    assert load_data(npz(tmp_path, X=X)).schema["hop"] == 16


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("@targetlabel false\n@data\n0,1,2:\n0,1,2:\n", None),
        ("@classLabel true go up Sit\n@data\n0,1,2:go up\n0,1,2:sit\n", ["go up", "Sit"]),
        ("\ufeff@classLabel true a A\r\n@data\r\n0, 1, 2:a\r\n0,1,2:A\r\n", ["a", "A"]),
        (f"@classLabel true 1 2\n@data\n0,2{',NaN' * 12}:1\n0,1,2{',?' * 11}:2.0\n", [1, 2]),
    ],
)
def test_ts_as_aeon_writes_and_reads_it(text, labels, tmp_path):
    (tmp_path / "a.ts").write_bytes(text.encode())
    data = load_data(tmp_path / "a.ts")
    assert data.X.tolist() == [[[0, 1, 2]]] * 2
    assert (labels and data.y.tolist()) == labels
    assert (data.y is None) == (labels is None)
