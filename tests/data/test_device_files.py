"""Logs as devices and apps save them: without headers, packed, among other files, one file a sensor."""

import bz2
import gzip
import lzma
import shutil
import zipfile
from compression import zstd

import numpy as np
import pandas as pd
import pytest

from hdsim import InputError, load_data
from hdsim.core.limits import LIMITS
from hdsim.data.logs import containers


def load(source, **options):
    return load_data(source, **{"window": 20, "hop": 20, **options})


def save(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def text(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def assert_holds(data, frame):
    np.testing.assert_array_equal(np.hstack(data.X).T, frame.to_numpy(np.float32))


NAMED = {"columns": "x,y,z"}
FORMS = {
    "a.dat": (lambda log: text(log, sep=" "), {}),
    "aligned.txt": (lambda log: log.to_string(index=False), {}),
    "units.txt": (lambda log: text(log, sep=" ").replace("x y z", "x [g]  y [g]  z (g)"), {}),
    "numpy.txt": (lambda log: "# " + text(log, sep=" ").replace("\n", " \r\n"), {}),
    "commas.txt": (lambda log: text(log, sep=" ", decimal=","), {}),
    "bare.log": (lambda log: text(log, header=False), NAMED),
    "bare.dat": (lambda log: text(log, header=False, sep=" "), NAMED),
    "greeting.log": (lambda log: "Booting\nIMU ready\n" + text(log, header=False), NAMED),
    "renamed.csv": (lambda log: text(log.rename(columns=str.upper)), NAMED),
    "spare.csv": (lambda log: text(log.assign(w=log.x), header=False), {"columns": "x,y,z,_"}),
    "preamble.csv": (lambda log: "17,17,17\n64,64,64\n" + text(log, header=False), NAMED | {"skip_rows": 2}),
    "settings.csv": (lambda log: "1,2,3\n4,5,6\n\n7,8,9\n" + text(log), {"skip_rows": 4}),
    "ends.txt": (lambda log: text(log, header=False).replace("\n", ";\n"), NAMED),
    "ends.tsv": (lambda log: text(log, sep="\t").replace("\n", ";\r\n"), {}),
    "last.csv": (lambda log: text(log).replace("\n", ",\n")[:-2], {}),
    "extra.csv": (lambda log: text(log)[:-1] + ",\n", {}),
    "twice.csv": (lambda log: text(log.assign(a=0, b=0)).replace("a,b", "Other,Other"), {}),
    "a.csv.gz": (lambda log: gzip.compress(text(log).encode()), {}),
    "a.tsv.bz2": (lambda log: bz2.compress(text(log, sep="\t").encode()), {}),
    "a.txt.xz": (lambda log: lzma.compress(text(log).encode()), {}),
    "a.csv.zst": (lambda log: zstd.compress(text(log).encode()), {}),
}


@pytest.mark.parametrize("name", FORMS)
def test_forms_give_the_clean_result_and_a_model_remembers_them(name, motion, tmp_path):
    write, options = FORMS[name]
    data = load(save(tmp_path, name, write(motion(100))), **options)
    assert_holds(data, motion(100))
    assert_holds(load_data(save(tmp_path, name, write(motion(60, 1))), schema=data.schema), motion(60, 1))


def test_a_new_recording_may_lack_the_label_or_have_a_header(motion, tmp_path):
    path = save(tmp_path, "a.txt", "9\n" + text(motion(100).assign(label="sit"), header=False))
    schema = load(path, columns="x,y,z,label", skip_rows=1).schema
    for new in ("9\n" + text(motion(40), header=False), text(motion(40)[["z", "x", "y"]])):
        assert_holds(load_data(save(tmp_path, "b.txt", new), schema=schema), motion(40))
    with pytest.raises(InputError, match="name its 4 columns with --columns"):
        load(path)
    with pytest.raises(InputError, match=r"names 3 columns, but .* has 4"):
        load(path, columns="x,y,z")


def test_a_workbook(motion, tmp_path):
    log = motion(100).assign(when=pd.date_range("2031-01-01", periods=100, freq="40ms"))
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"device": ["left wrist"]}).to_excel(book, sheet_name="About")
        log.to_excel(book, sheet_name="Samples", startrow=2, index=False)
    assert_holds(data := load(tmp_path / "a.xlsx"), motion(100))
    assert data.schema["rate"] == 25
    with pd.ExcelWriter(tmp_path / "a.xlsx", mode="a") as book:
        log.to_excel(book, sheet_name="More")
    with pytest.raises(InputError, match="sheets 'Samples', 'More'"):
        load(tmp_path / "a.xlsx")


@pytest.mark.parametrize("packing", [None, "zip", "gztar", "xztar", "zstdtar"])
def test_sidecars_are_left_out_of_folders_and_archives(packing, motion, tmp_path):
    logs = tmp_path / "logs"
    save(logs, "day/a.csv", motion(100))
    save(logs, "day/a.csv.gz", gzip.compress(text(motion(100)).encode()))
    save(logs, "day/Tags.csv", "")
    save(logs, "day/about/session.csv", "version,rate\n3,100\n")
    save(logs, "README.txt", "Gr\xf6\xdfe 3\n".encode("latin-1") * 50)
    save(logs, "debug.log", "[12:00:01] sent 20 bytes\n" * 500)
    data = load(shutil.make_archive(tmp_path / "packed", packing, logs) if packing else logs)
    assert_holds(data, motion(100))
    assert all(name in " ".join(data.notes) for name in ("Tags", "session", "README", "debug", "a.csv.gz"))


@pytest.mark.parametrize("suffix", ["csv", "txt"])
def test_a_damaged_log_is_no_sidecar(suffix, motion, tmp_path):
    save(tmp_path, f"a.{suffix}", motion(200))
    save(tmp_path, f"b.{suffix}", text(motion(100)) + "1,#REF!,2\n")
    with pytest.raises(InputError, match="line 102"):
        load(tmp_path)


def test_limits_hold_before_unpacking(tmp_path, monkeypatch):
    content = b"x\n" + np.random.default_rng(0).choice([b"1\n", b"2\n"], 4_000_000).tobytes()
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", content)
    shutil.copy(tmp_path / "a.zip", tmp_path / "a.xlsx")
    # Each is cut short or invalid, so unpacking all of it would give another error.
    save(tmp_path, "a.csv.gz", gzip.compress(content, 1)[:-9])
    monkeypatch.setitem(LIMITS, "unpacked bytes", 7_400_000)  # past the last whole block
    monkeypatch.setattr(containers, "_FAIR_SAMPLE", 1 << 20)
    for name in ("a.zip", "a.xlsx", "a.csv.gz"):
        with pytest.raises(InputError, match="unpacked bytes"):
            load(tmp_path / name)


def test_equal_blocks_are_captures_and_a_stray_blank_row_is_not(motion, tmp_path):
    lines = text(motion(105)).splitlines(keepends=True)

    def starts(*blanks):
        spaced = "".join(line + "\n" * (row in blanks) for row, line in enumerate(lines))
        return load(save(tmp_path, "a.csv", spaced)).starts.tolist()

    assert starts(35, 70) == starts(0, 35, 70, 105) == [0, 35, 70]
    assert starts(35) == starts(13, 70) == starts(*range(106)) == [0, 20, 40, 60, 80]


def test_dates_in_a_name_are_no_part_of_a_field(motion, tmp_path):
    save(tmp_path, "ann_row_heavy_2031_05_01.csv", motion(40))
    data = load(tmp_path, pattern="{subject}_{label}_*.csv")
    assert (data.domains[0], data.y[0]) == ("ann", "row")


def sensor(start, rate, seconds, phase):
    time = start + np.arange(rate * seconds) / rate
    return pd.DataFrame({"time": 1.9e9 + time, "x": np.sin(3 * time + phase), "y": np.cos(2 * time + phase)})


@pytest.fixture
def two_sensors(tmp_path):
    """The wrist is sampled at 100 Hz. The ankle, at 40 Hz, starts half a second later."""
    for number, label in enumerate(["hop", "jog"]):
        save(tmp_path, f"logs/{label}/wrist.csv", sensor(1000 * number, 100, 12, 0))
        save(tmp_path, f"logs/{label}/ankle.csv", sensor(1000 * number + 0.5, 40, 12, 1))
        save(tmp_path, f"logs/{label}/place.csv", sensor(1000 * number, 1, 12, 2))
        save(tmp_path, f"logs/{label}/about.csv", "key,value\nversion,3\n")
    return tmp_path / "logs"


def test_sensors_are_joined_on_their_clocks(two_sensors):
    data = load(two_sensors, pattern="{label}/{sensor}.csv")
    assert (data.channels, data.schema["rate"]) == (("ankle_x", "ankle_y", "wrist_x", "wrist_y"), 100)
    assert data.describe()["labels"] == {"hop": 57, "jog": 57}
    time = 0.49 + np.arange(1140) / 100
    np.testing.assert_allclose(
        np.hstack(data.X[:57])[::2, 9:], np.sin([3 * time + 1, 3 * time])[:, 9:], atol=0.002
    )
    new = load_data(two_sensors / "jog", schema=data.schema)
    np.testing.assert_array_equal(new.X, data.X[57:])
    assert load(two_sensors, pattern="{label}/{sensor}.csv", channels="wrist_y,place_x").X.shape[1] == 2


def test_a_gap_in_one_sensor_cuts_the_recording(two_sensors):
    save(two_sensors, "hop/ankle.csv", sensor(0, 40, 12, 1).drop(range(200, 280)))
    data = load(two_sensors / "hop", pattern="{sensor}.csv")
    assert len(data) == 50
    np.testing.assert_allclose(data.X[25, ::2, 5], np.sin([3 * 7.04 + 1, 3 * 7.04]), atol=0.002)
    save(two_sensors, "hop/ankle.csv", sensor(500, 40, 12, 1))
    with pytest.raises(InputError, match="share no time"):
        load(two_sensors / "hop", pattern="{sensor}.csv")


def test_sensors_without_clocks_are_joined_row_by_row(motion, tmp_path):
    save(tmp_path, "acc_1.txt", motion(60))
    save(tmp_path, "gyro_1.txt", motion(60, 1))
    assert_holds(load(tmp_path, pattern="{sensor}_#.txt"), pd.concat([motion(60), motion(60, 1)], axis=1))
    with pytest.raises(InputError, match=r"put \{sensor\} in --pattern"):
        load(tmp_path)
    save(tmp_path, "gyro_1.txt", motion(90))
    with pytest.raises(InputError, match="no clock to be joined by"):
        load(tmp_path, pattern="{sensor}_#.txt")


def test_sensors_are_never_stacked(two_sensors):
    with pytest.raises(InputError, match=r"put \{sensor\} in --pattern"):
        load(two_sensors, pattern="{label}/*.csv")


@pytest.mark.parametrize(
    ("names", "starts"),
    [
        (("wrist", "ankle"), (0, 0)),
        (("Accelerometer", "Orientation"), (0, 0)),
        (("ab", "cd"), (1.9e9, 1.9e9 + 0.01)),
    ],
)
def test_the_sensors_of_a_single_recording_are_not_stacked(names, starts, motion, tmp_path):
    for seed, (name, start) in enumerate(zip(names, starts, strict=True)):
        save(tmp_path, f"{name}.csv", motion(100, seed).assign(time=start + np.arange(100) / 50))
    with pytest.raises(InputError, match="parts of one recording"):
        load(tmp_path)
    assert load(tmp_path, pattern="{sensor}.csv").X.shape[1] == 6
    assert len(load(tmp_path, pattern="{subject}.csv")) == 10


@pytest.mark.parametrize("sources", [["ACC"] * 200 + ["GYR"] * 200, [1, 4] * 200, ["left", "right"] * 200])
def test_sensors_that_share_a_file_are_refused(sources, motion):
    with pytest.raises(InputError, match="mixes the rows of the sensors"):
        load(motion(400).assign(sensor=sources))


def test_a_column_of_devices_that_follow_each_other_mixes_nothing(motion):
    assert len(load(motion(400).assign(device=["old"] * 200 + ["new"] * 200))) == 20
    assert load(motion(400).rename(columns={"x": "sensor"})).channels == ("sensor", "y", "z")


def test_a_sensors_name_may_come_with_its_own_rate_and_start(tmp_path):
    for take, label in enumerate(["hop", "hop", "jog"]):
        save(tmp_path, f"{label}_10.0{take}.00_acc_25.0Hz.csv", sensor(60 * take, 25, 4, take))
        save(tmp_path, f"{label}_10.0{take}.01_gyr_100.0Hz.csv", sensor(60 * take, 100, 4, take))
    data = load(tmp_path, pattern="{label}_*_{sensor}_*Hz.csv")
    assert (data.X.shape[1], data.describe()["labels"]) == (4, {"hop": 40, "jog": 20})
    np.testing.assert_array_equal(load_data(tmp_path, schema=data.schema).X, data.X)


def test_a_header_that_comes_again_begins_a_capture(motion, tmp_path):
    captures = text(motion(30)) + text(motion(50, 1)) + "# stopped\n" + text(motion(20, 2))
    assert load(save(tmp_path, "a.csv", captures + text(motion(0)))).starts.tolist() == [0, 30, 50, 80]
    with pytest.raises(InputError, match="line 105, column 'y'"):
        load(save(tmp_path, "a.csv", captures + "1,#REF!,2\n"))


def test_long_tables_of_other_things_are_sidecars(motion, tmp_path):
    save(tmp_path, "log.csv", motion(1000))
    save(tmp_path, "events.csv", pd.DataFrame({"time": np.arange(100) / 5, "event": "tap"}))
    save(tmp_path, "people.csv", pd.DataFrame({"age": np.arange(40) * 7 % 31 + 20, "hand": "left"}))
    data = load(tmp_path)
    assert data.notes == ("left out files that are no logs of these sensors: 'events.csv', 'people.csv'",)
    assert len(data) == 50


def test_intervals_name_their_subjects(motion, tmp_path):
    log = motion(200).assign(time=np.arange(200) % 100 / 10, subject=np.repeat(["p1", "p2"], 100))
    data = load(log, labels=save(tmp_path, "spans.csv", "subject,start,end,label\nP01,0,2,sit\np2,0,4,run\n"))
    assert (data.y.tolist(), data.starts.tolist()) == (["sit", "run", "run"], [0, 100, 120])


def test_takes_that_all_begin_at_zero_are_no_sensors(motion, tmp_path):
    for seed, name in enumerate(["sit/ann", "sit/bob", "run/ann", "run/bob"]):
        rows = 40 if "sit" in name else 80
        save(tmp_path, f"{name}.csv", motion(rows, seed).assign(time=np.arange(rows) / 50))
    assert len(load(tmp_path, pattern="{label}/*.csv")) == 12


STAMPS = pd.date_range("2031-05-01 10:00", periods=200, freq="100ms")
INTERVALS = {
    "seconds": (np.arange(200) / 10, "start,end,label\n2,7.9,sit\n10,14,run\n"),
    "other names": (np.arange(200) / 10, "Activity;From;To\nrun;10;14\nsit;2;7,9\n"),
    "no header": (np.arange(200) / 10, "2.0\t7.9\tsit\n10.0\t14.0\trun\n"),
    "the clock's unit": (np.arange(200) * 100, "start,end,label\n2000,7900,sit\n10000,14000,run\n"),
    "seconds on a clock of ms": (np.arange(200) * 100, "start,end,label\n2,7.9,sit\n10,14,run\n"),
    "from the first row": (STAMPS, "start_ms,end_ms,label\n2000,7900,sit\n10000,14000,run\n"),
    "dates": (STAMPS, f"start,end,label\n{STAMPS[20]},{STAMPS[79]},sit\n{STAMPS[100]},{STAMPS[140]},run\n"),
    "durations": (np.arange(200) / 10, "onset\tduration\ttrial_type\n2\t5.9\tsit\n10\t4\trun\n"),
    "ms since 1970": (
        1.9e9 + np.arange(200) / 10,
        "start,end,label\n1900000002000,1900000007900,sit\n1900000010000,1900000014000,run\n",
    ),
    "rows": (None, "start,end,label\n20,79,sit\n100,140,run\n"),
}


@pytest.mark.parametrize("form", INTERVALS)
def test_labels_from_intervals(form, motion, tmp_path):
    times, intervals = INTERVALS[form]
    save(tmp_path, "a.csv", motion(200).assign(time=times))
    data = load(tmp_path, labels=save(tmp_path, "spans.csv", intervals))
    assert (data.starts.tolist(), data.y.tolist()) == ([20, 40, 60, 100, 120], ["sit"] * 3 + ["run"] * 2)


def test_intervals_name_their_files(motion, tmp_path):
    for seed, name in enumerate(["day/01.csv", "day/02.csv"]):
        save(tmp_path / "logs", name, motion(100, seed).assign(time=np.arange(100) / 10))

    def labels(intervals):
        return load(tmp_path / "logs", labels=save(tmp_path, "spans.csv", intervals)).y.tolist()

    assert labels("file,start,end,label\n01,0,2,sit\nday/02.csv,0,4,run\n") == ["sit", "run", "run"]
    assert labels("file,start,end,label\n01,0,4,sit\n01,2,6,run\n") == ["sit", "run"]
    for message, intervals in {
        "fits both": "start,end,label\n0,2,sit\n",
        "lies within a log": "start,end,label,file\n0,2,sit,03.csv\n",
        "line 3: an interval needs": "start,end,label\n0,2,sit\n5,4,run\n",
        "needs rows with a start": "start,score,label\n0,2,sit\n",
    }.items():
        with pytest.raises(InputError, match=message):
            labels(intervals)
