"""The data sets known by name: generated copies, and the real files where they are at hand."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy.io import savemat

from hdsim import InputError, load_data
from hdsim.core.cache import cache_dir
from hdsim.core.limits import LIMITS
from hdsim.data.overlap import positions
from hdsim.data.readers import published


def counts(data):
    return list(data.describe()["domains"].values())


def write(path, table, delimiter=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, table, "%g", delimiter)


@pytest.fixture
def dsads(tmp_path):
    for activity, person in ((1, 1), (2, 2), (19, 7)):
        write(tmp_path / f"set/data/a{activity:02}/p{person}/s01.txt", np.arange(125 * 45).reshape(125, 45))
    return tmp_path / "set"


def test_watch():
    data = load_data("watch")
    assert (data.X.shape, data.X.dtype) == ((3605, 6, 128), np.float32)
    assert data.describe()["domains"] == {"1": 851, "2": 460, "3": 744, "4": 777, "5": 773}
    assert data.describe()["classes"] == 7
    # The first sample of seglearn's first recording.
    first = data.X[data.recordings == "subject07/PEN_right"][0, :, 0]
    np.testing.assert_allclose(
        first, [-1.083608, -0.018609, -0.02726, 0.41141, -1.603097, -2.488642], atol=1e-3
    )
    np.testing.assert_array_equal(load_data("watch", channels="wz,ax").X, data.X[:, [5, 0]])


def test_watch_loads_no_table_library():
    code = "import sys, hdsim; hdsim.load_data('watch'); assert not {'pandas', 'pyarrow'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_dsads_from_a_folder_a_zip_and_a_zip_in_a_zip(dsads, tmp_path):
    packed = shutil.make_archive(tmp_path / "outer" / "inner", "zip", dsads)
    wrapped = shutil.make_archive(tmp_path / "wrapped", "zip", tmp_path / "outer")
    for path in (dsads, dsads / "data", packed, wrapped):
        data = load_data(f"dsads:{path}")
        assert (data.y.tolist(), data.domains.tolist()) == ([1, 2, 19], [1, 1, 4])
        assert data.X[2, 3, 2] == 2 * 45 + 3
        assert "found 3 files" in data.notes[0]


def test_the_cache_is_used_until_a_file_changes(dsads, monkeypatch):
    first = load_data(f"dsads:{dsads}")
    with monkeypatch.context() as patch:
        patch.delattr(published, "_numbers")
        np.testing.assert_array_equal(load_data(f"dsads:{dsads}").X, first.X)

    file = dsads / "data/a01/p1/s01.txt"
    before = file.stat()
    file.write_text("7" + file.read_text()[1:])
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load_data(f"dsads:{dsads}").X[0, 0, 0] == 7

    (entry,) = cache_dir("data").glob("*/values.npy")
    entry.write_bytes(entry.read_bytes()[:5000])
    assert load_data(f"dsads:{dsads}").X[0, 0, 0] == 7


def test_damaged_sets_are_refused(dsads, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no file like Subject1"):
        load_data(f"uschad:{dsads}")
    with pytest.raises(InputError, match="no file or folder"):
        load_data(f"dsads:{dsads}/nowhere")
    with pytest.raises(InputError, match="as a zip file"):
        load_data(f"dsads:{dsads}/data/a01/p1/s01.txt")
    write(dsads / "data/a02/p2/s01.txt", np.ones((100, 45)))
    with pytest.raises(InputError, match=r"a02/p2/s01\.txt.*got \(100, 45\)"):
        load_data(f"dsads:{dsads}")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="unpacked bytes"):
        patch.setitem(LIMITS, "unpacked bytes", 1000)
        load_data(f"dsads:{dsads}")
    shutil.copytree(dsads, tmp_path / "copy")
    with pytest.raises(InputError, match="give one copy"):
        load_data(f"dsads:{tmp_path}")


def test_uschad_trusts_file_names(tmp_path):
    (tmp_path / "Subject13").mkdir()
    savemat(tmp_path / "Subject13/a11t2.mat", {"sensor_readings": np.ones((252, 6)), "activity_number": "3"})
    data = load_data(f"uschad:{tmp_path}")
    assert (data.y.tolist(), data.domains.tolist(), data.starts.tolist()) == ([11] * 3, [2] * 3, [0, 63, 126])


def test_pamap2(tmp_path):
    table = np.tile(np.arange(54.0), (800, 1))
    table[:, 0] = 5 + np.arange(800) / 100 + (np.arange(800) >= 650)
    table[:, 1] = np.repeat([0, 1, 24, 17], 200)
    table[:, 2] = table[210:213, 4] = np.nan
    for name in ("Protocol/subject101", "Protocol/subject108", "Protocol/subject109", "Optional/subject101"):
        write(tmp_path / f"{name}.dat", table, " ")
    data = load_data(f"pamap2:{tmp_path}")
    assert (data.starts.tolist(), data.y.tolist()) == ([200, 263, 650] * 2, [1, 1, 17] * 2)
    assert counts(data) == [3, 3]
    hand = [4, 5, 6, 10, 11, 12, 13, 14, 15]
    assert data.X[0, :, 11].tolist() == [column + unit for unit in (0, 17, 34) for column in hand]


def test_real_pamap2_file(real_data, tmp_path):
    with pytest.raises(InputError, match="subject 109 is left out"):
        load_data(f"pamap2:{real_data}/pamap2")
    # Subject 109 only skips rope, so pass that off as subject 101 walking.
    rows = (real_data / "pamap2/Protocol/subject109.dat").read_text()
    (tmp_path / "Protocol").mkdir()
    lines = [
        line.replace(" 24 ", " 4 ", 1) if line.split()[1] == "24" else line for line in rows.splitlines()
    ]
    (tmp_path / "Protocol/subject101.dat").write_text("\n".join(lines))
    data = load_data(f"pamap2:{tmp_path}")
    assert data.X.shape[1:] == (27, 127)
    assert len(data) == (sum(line.split()[1] == "4" for line in lines) - 127) // 63 + 1
    assert np.isfinite(data.X).all()
    assert data.X[0, 26, 0] == np.float32(lines[data.starts[0]].split()[49])


@pytest.mark.verify
def test_real_window_counts(real_data):
    dsads = load_data(f"dsads:{real_data}/dsads")
    assert (dsads.X.shape, counts(dsads), dsads.notes) == ((9120, 45, 125), [2280] * 4, ())
    uschad = load_data(f"uschad:{real_data}/USC-HAD.zip")
    assert (uschad.X.shape[1:], counts(uschad)) == ((6, 126), [8945, 8754, 8534, 8867, 8274])


@pytest.mark.verify
def test_real_dsads_gives_two_of_subject_4s_recordings_to_subject_8_as_well(real_data):
    data = load_data(f"dsads:{real_data}/dsads", groups=8)
    starts = positions(data.X)
    order = starts.argsort()
    shared = (np.diff(starts[order]) < 125) & (np.diff(data.domains[order]) != 0)
    twins = data.subset(np.union1d(order[1:][shared], order[:-1][shared])).describe()
    assert (twins["domains"], twins["labels"]) == ({"4": 120, "8": 120}, {"17": 120, "18": 120})
