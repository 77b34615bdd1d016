"""Tables with one row for each sample."""

import json
import re
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from hdsim import InputError, load_data
from hdsim.core.limits import LIMITS


def load(source, **options):
    return load_data(source, **{"window": 10, **options})


def save(folder, text, name="log.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def with_line(text, number, line, replace=False):
    lines = text.split("\n")
    lines[number - 1 : number - 1 + replace] = [line]
    return "\n".join(lines)


def assert_is_the_log(data, log):
    starts = [run + offset for run in (0, 20, 40, 60) for offset in (0, 5, 10)]
    assert data.starts.tolist() == starts
    assert data.X.dtype == np.float32
    np.testing.assert_array_equal(data.X, [log[["ax", "ay"]][start : start + 10].T for start in starts])
    assert data.y.tolist() == log.label[starts].tolist()
    assert data.domains.tolist() == [1] * 6 + [2] * 6


SAME = {
    "clean": csv,
    "tabs": lambda log: csv(log, sep="\t"),
    "decimal commas": lambda log: csv(log, sep=";", decimal=","),
    "quoted decimal commas": lambda log: csv(log, decimal=","),
    "byte-order mark": lambda log: "\ufeff" + csv(log),
    "crlf": lambda log: csv(log).replace("\n", "\r\n"),
    "cr": lambda log: csv(log).replace("\n", "\r"),
    "blank rows": lambda log: "\n" + with_line(with_line(csv(log), 9, "\n  "), 30, ",,,,") + "\n" * 30,
    "title": lambda log: "Session 4, left wrist\n\n" + csv(log),
    "padded details": lambda log: "Export,,,,\nSubject,3,,,\n" + csv(log),
    "units": lambda log: with_line(csv(log), 2, "s,,,m/s2,(g)"),
    "dashes for units": lambda log: with_line(csv(log), 2, "-,-,,-,-"),
    "header case": lambda log: csv(log.rename(columns=lambda name: f" {name.upper()} ")),
    "spaces": lambda log: csv(log).replace(",", ", "),
    "spaces before quotes": lambda log: csv(log, quoting=2).replace(",", ", "),
    "decomposed accents": lambda log: unicodedata.normalize("NFD", csv(log)),
    "stray spellings": lambda log: csv(log).replace("walk", "WALK", 1).replace("café", "café.", 2),
    "index": lambda log: log.to_csv(),
    "index saved twice": lambda log: log.rename_axis("Unnamed: 0").reset_index().to_csv(),
    "trailing separator": lambda log: csv(log).replace("\n", ",\n"),
    "trailing separator below the header": lambda log: csv(log).replace("\n", ",\n").replace(",\n", "\n", 1),
    "subjects as floats": lambda log: csv(log.astype({"subject": float})),
    "minus signs": lambda log: csv(log).replace("-", "\N{MINUS SIGN}"),
    "other text": lambda log: csv(log.assign(note="two\nlines", day="31.01.2024", ok=True, spare=None)),
    "unit of time": lambda log: csv(log.rename(columns={"time": "Time (s)"})),
}


@pytest.mark.parametrize("form", SAME)
def test_ordinary_forms_give_the_clean_result(form, log, tmp_path):
    assert_is_the_log(load(save(tmp_path, SAME[form](log))), log)


ENDINGS = {
    "a row cut short": "1.6,2,ca",
    "a row cut in its first cell": "1.",
    "a card's unwritten bytes": "1.6,2,café,10,0.\0\0\0\0" + "\0" * 500,
    "a footer": "\nEnd of log\nSamples: 80\n",
    "a footer of full rows": "Stopped,by user,at low,battery,level\n",
    "both": "1.6,2\nLogging stopped.\n\n",
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("separator", ",;\t ")
def test_an_end_that_is_no_row_is_dropped_with_a_note(ending, separator, log, tmp_path):
    data = load(save(tmp_path, (csv(log) + ENDINGS[ending]).replace(",", separator)))
    assert_is_the_log(data, log)
    assert "dropped the end of log.csv" in data.notes[0]


REFUSED = {
    "is empty": lambda log: " \n",
    "no rows of samples": lambda log: csv(log[:0]),
    "no header row": lambda log: csv(log, header=False),
    "line 80: .* has 3 cells": lambda log: with_line(csv(log), 80, "1.56,2,café", replace=True),
    "line 7: .* has 6 cells": lambda log: with_line(csv(log), 7, "0.1,1,walk,0,5,1"),
    "line 9, column 'ax': '#REF!'": lambda log: "\n" + with_line(csv(log), 7, "\n0.1,1,walk,#REF!,1"),
    "line 2, column 'ax': '0.0 g'": lambda log: csv(log.assign(ax=log.ax.astype(str) + " g")),
    "line 2, column 'ay': '1,234' .* thousands": lambda log: csv(log.assign(ay="1,234"), sep="\t"),
    "'1,234' has a comma": lambda log: csv(log.assign(ax=1, ay="1,234"), sep=";"),
    "'1,5' has a comma": lambda log: csv(log.assign(ax="1.234", ay="1,5"), sep=";"),
    "line 22: byte 0xe9 is not UTF-8": lambda log: csv(log).encode("cp1252"),
    "quote left open": lambda log: csv(log[["ax", "label"]]).replace("café", '"café', 1),
    "2 columns named 'ax'": lambda log: csv(log.rename(columns={"ay": "ax"})),
    "any could be meant as --label-column": lambda log: csv(log.assign(Label=1)),
    "no column of sensor values": lambda log: csv(log[["time", "label"]]),
    "line 7, column 'time': 'soon'": lambda log: with_line(csv(log), 7, "soon,1,walk,0,1"),
    "line 3, column 'time': '9+:00:00' is not a time": lambda log: (
        f"time,ax\n10:00:00,1\n{'9' * 30}:00:00,2\n"
    ),
    "runs backwards": lambda log: csv(log[::-1]),
    "the longest has 9": lambda log: csv(log[:9]),
    "header has 1 cells": lambda log: "ax\n" + "1,5\n" * 20,
}


@pytest.mark.parametrize("message", REFUSED)
def test_doubtful_files_are_refused_with_the_cause(message, log, tmp_path):
    with pytest.raises(InputError, match=message):
        load(save(tmp_path, REFUSED[message](log)))


def test_frames_and_parquet(log, tmp_path):
    dated = log.drop(columns="time").set_index(pd.date_range("2024-01-31", periods=80, freq="20ms", tz="CET"))
    polars = pl.from_pandas(log).with_columns(pl.col("label").cast(pl.Categorical))
    for frame in (
        log,
        log.set_index(["subject", "time"]),
        log.astype({"label": "category", "subject": "category", "ax": "Float32"}),
        log.set_index(log.index * 3),
        dated,
    ):
        assert_is_the_log(load(frame), log)
        frame.to_parquet(tmp_path / "log.parquet")
        assert_is_the_log(load(tmp_path / "log.parquet"), log)
    assert_is_the_log(load(polars), log)
    gapped = dated.drop(dated.index[7])
    assert load(gapped).starts[0] == load(save(tmp_path, gapped.to_csv())).starts[0] == 7


def test_mixed_cells_in_a_frame_are_named(log):
    with pytest.raises(InputError, match=r"row 3 .* column 'ax': 'lost'"):
        load(log.assign(ax=[0.5, 1, 2, "lost", *range(76)]))


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S.%f",
        "%Y-%m-%dT%H:%M:%S.%f+02:00",
        "%d/%m/%Y %H:%M:%S.%f",
        "%m/%d/%Y %I:%M:%S.%f %p",
        "%d.%m.%Y %H:%M:%S,%f",
        "%d %b %Y %H:%M:%S.%f",
    ],
)
def test_a_gap_ends_a_run_and_midnight_does_not(form, log, tmp_path):
    seconds = log.time + (log.index >= 7) * 0.02
    stamps = pd.Timestamp("2024-02-01 23:59:59.4") + pd.to_timedelta(seconds, unit="s")
    data = load(save(tmp_path, csv(log.assign(time=stamps.dt.strftime(form)))))
    assert data.starts[:4].tolist() == [7, 20, 25, 30]
    assert "cut the recordings at 1 gaps in time" in data.notes


@pytest.mark.parametrize("form", ["%H:%M:%S.%f", "%M:%S.%f"])
def test_clock_times(form, log):
    stamps = pd.Timestamp("2024-02-01 09:59") + pd.to_timedelta(log.time + (log.index >= 7), unit="s")
    assert load(log.assign(time=stamps.dt.strftime(form))).starts[:2].tolist() == [7, 20]


@pytest.mark.parametrize("clock", ["coarse", "jittery", "bursts"])
def test_imperfect_clocks_hide_no_gap_and_add_none(clock):
    rows = np.arange(2000)
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, 2000)
    time = {"coarse": rows // 50 * 50, "jittery": rows + jitter, "bursts": rows // 4 * 4 + rows % 4 / 99}[
        clock
    ]
    data = load(pd.DataFrame({"time": time + (rows >= 1003) * 200, "ax": rows}), window=100, hop=100)
    assert data.starts.tolist() == [*range(0, 1000, 100), *range(1003, 1900, 100)]


def test_subjects_end_runs_within_a_domain(log):
    data = load(log.assign(label="walk", domain="ward"), window=30, hop=30)
    assert (data.starts.tolist(), data.domains.tolist(), data.channels) == (
        [0, 40],
        ["ward"] * 2,
        ("ax", "ay"),
    )


def test_short_gaps_are_filled_and_long_ones_dropped(log, tmp_path):
    holed = log.copy()
    holed.loc[3:12, "ax"] = [np.inf, *[np.nan] * 9]
    holed.loc[20:30, "ax"] = np.nan
    holed.loc[40, "ax"] = np.nan
    data = load(save(tmp_path, csv(holed, na_rep="n/a")))
    assert data.starts.tolist()[:4] == [0, 5, 10, 40]
    np.testing.assert_array_equal(data.X[1, 0], log.ax[5:15])
    assert data.X[3, 0, 0] == log.ax[41]
    assert re.search("filled 11 .* dropped 3 windows", " ".join(data.notes))


def test_many_blank_rows_are_lost_samples(log, tmp_path):
    log.loc[30:49] = np.nan
    data = load(save(tmp_path, csv(log[["ax", "ay"]])), hop=10)
    assert data.starts.tolist() == [0, 10, 20, 50, 60, 70]


def test_rows_without_a_label_train_nothing_but_are_predicted(log):
    log.loc[20:39, "label"] = None
    data = load(log)
    assert len(data) == 9
    assert "dropped 20 rows without a label" in data.notes
    new, bare = (load_data(frame, schema=data.schema) for frame in (log, log.drop(columns="label")))
    np.testing.assert_array_equal(new.X, bare.X)
    assert new.y.tolist() == ["walk"] * 3 + [""] * 4 + ["walk"] * 3 + ["café"] * 4
    assert (bare.y, len(new.labelled()), new.describe()["classes"]) == (None, 10, 2)


@pytest.mark.parametrize("names", [("NA", "null"), ("1.1", "1.10"), ("01", "1"), ("a", "A"), ("=1+1", "<b>")])
def test_labels_stay_as_written(names, log, tmp_path):
    data = load(save(tmp_path, csv(log.assign(label=np.repeat(names, 40)))))
    assert data.y[[0, -1]].tolist() == list(names)


def test_named_columns(log):
    renamed = log.rename(columns={"label": "Act", "subject": "who", "time": "t"})
    data = load(renamed, label_column="act", domain_column="who", time_column="t")
    assert_is_the_log(data, log)
    assert load_data(renamed, schema=data.schema).y.tolist() == (["walk"] * 3 + ["café"] * 4) * 2
    assert load(log, channels="ay, ax").channels == ("ay", "ax")
    with pytest.raises(InputError, match=r"no column 'activity'; set --label-column to one of .*'Act'"):
        load(renamed, label_column="activity")
    with pytest.raises(InputError, match="both a channel and --domain-column"):
        load(renamed, domain_column="who", channels=["who", "ax"])


def test_a_schema_cuts_new_recordings_alike(log):
    data = load(log, hop=3)
    schema = json.loads(json.dumps(data.schema))
    new = load_data(log[["ay", "ax"]][:20].assign(extra=1.0).rename(columns=str.upper), schema=schema)
    np.testing.assert_array_equal(new.X, data.X[:4])
    assert new.y is None
    whole = load(log.drop(columns="label"), hop=3).X
    np.testing.assert_array_equal(load_data(log, schema=schema, channels="ay,ax").X, whole)
    other = log.rename(columns={"ax": "x"})
    np.testing.assert_array_equal(load_data(other, schema=schema, channels="x,ay").X, whole)
    with pytest.raises(InputError, match="lacks the channels 'ax'"):
        load_data(other, schema=schema)
    with pytest.raises(InputError, match="takes the 2 channels"):
        load_data(log, schema=schema, channels="ax")
    with pytest.raises(InputError, match="windows of 10 samples"):
        load_data(log, schema=schema, window=12)


def test_folders_patterns_and_groups(log, tmp_path):
    for number in (1, 2, 3, 10):
        save(tmp_path, csv(log[["ax", "ay"]][:15]), f"s{number}/walk_fast_1.csv")
        save(tmp_path, csv(log[["ay", "ax"]][:15], sep="\t"), f"s{number}/sit_1.TSV")
    save(tmp_path, b"\xff", "s1/._sit_1.csv")
    save(tmp_path, "name,age\nA,3\n", "people.csv")
    data = load(tmp_path, pattern="{subject}/{label}_#.*", groups=2)
    assert data.y.tolist() == ["sit", "sit", "walk_fast", "walk_fast"] * 4
    assert data.domains.tolist() == [1] * 8 + [2] * 8
    assert data.recordings[-1] == "s10/walk_fast_1.csv"
    np.testing.assert_array_equal(data.X[0], data.X[2])
    assert "'people.csv'" in data.notes[0]
    for message, options in {
        "both as": {"pattern": "{label}_*.csv"},
        "must fit": {"pattern": "{label}.dat"},
        "may hold": {"pattern": "{person}/*"},
        "at most the number of subjects, 4": {"pattern": "{domain}/sit*", "groups": 5},
        "--label-column does not apply": {"pattern": "{label}_#.*", "label_column": "ax"},
    }.items():
        with pytest.raises(InputError, match=message):
            load(tmp_path, **options)


def test_a_file_without_labels_among_labelled_ones(log, tmp_path):
    save(tmp_path, csv(log), "a.csv")
    save(tmp_path, csv(log.drop(columns="label")), "b.csv")
    with pytest.raises(InputError, match=r"b\.csv gives no label"):
        load(tmp_path)


@pytest.mark.parametrize("options", [{"window": 0}, {"hop": 1.5}, {"window": 5000}, {"channels": "ax,ax"}])
def test_impossible_options(options, log):
    with pytest.raises(InputError, match=next(iter(options))):
        load(log, **options)


def test_sizes_are_checked_before_unpacking(log, tmp_path, monkeypatch):
    pd.DataFrame({"ax": np.zeros(100_000)}).to_parquet(tmp_path / "small.parquet")
    monkeypatch.setitem(LIMITS, "unpacked bytes", 3000)
    assert len(load(log)) == 12
    for source in (log, tmp_path / "small.parquet"):
        with pytest.raises(InputError, match="unpacked bytes"):
            load(source, hop=1)


def test_the_tutorial_recordings(tmp_path):
    script = Path(__file__).parents[2] / "examples" / "make_recordings.py"
    subprocess.run([sys.executable, script, tmp_path], check=True)
    data, watch = load_data(tmp_path / "labelled"), load_data("watch", groups=10)
    assert len(data) == (watch.domains < 10).sum()
    assert (data.channels, data.describe()["classes"]) == (watch.channels, 7)
    assert len(load_data(tmp_path / "new.csv", schema=data.schema)) == (watch.domains == 10).sum()


@pytest.fixture
def long_log():
    """60,000 rows, so that its file is parsed in several blocks."""
    rows, values = np.arange(60_000), np.random.default_rng(0).normal(size=(60_000, 2)).round(3)
    labels = np.array(["walk", "sit", "run"])[rows // 10_000 % 3]
    return pd.DataFrame({"subject": rows // 30_000, "label": labels, "ax": values[:, 0], "ay": values[:, 1]})


def test_columns_that_give_the_label_away_are_no_channels(long_log):
    rows = long_log.index
    code = (rows // 10_000 % 3).to_numpy(float, copy=True)
    code[[0, 77]] = np.nan
    wide = long_log.assign(kind=code, Zeit=rows / 50, utc=1.7e12 + 20 * rows, seconds_elapsed=rows // 50)
    data = load_data(wide.join(pd.get_dummies(wide.label, dtype=int)).assign(steps=rows // 90))
    assert data.channels == ("ax", "ay")


@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ","}, {"quoting": 1}])
def test_an_odd_cell_far_down_a_large_file(form, long_log, tmp_path):
    np.testing.assert_array_equal(load(save(tmp_path, csv(long_log, **form))).X, load(long_log).X)
    long_log.loc[59_000, "ay"] = np.nan
    np.testing.assert_array_equal(
        load(save(tmp_path, csv(long_log, na_rep="NA", **form))).X, load(long_log).X
    )
    with pytest.raises(InputError, match="line 59002, column 'ay': 'lost'"):
        load(save(tmp_path, csv(long_log, na_rep="lost", **form)))


def test_a_point_far_below_decimal_commas_is_refused(long_log, tmp_path):
    with pytest.raises(InputError, match="decimals or thousands"):
        load(save(tmp_path, csv(long_log, sep=";", decimal=",") + "1;run;1.234;0\n"))


def test_a_header_written_by_numpy(log, tmp_path):
    data = load(save(tmp_path, "# " + csv(log[["label", "time", "subject", "ax", "ay"]])))
    assert_is_the_log(data, log)


def test_partitioned_parquet_keeps_its_subjects_and_labels(log, tmp_path):
    log.assign(year=2024).to_parquet(tmp_path / "log.parquet", partition_cols=["year", "subject", "label"])
    data = load(tmp_path / "log.parquet")
    assert (data.y.tolist(), data.channels) == ((["café"] * 3 + ["walk"] * 3) * 2, ("ax", "ay"))
    assert data.domains.tolist() == [1] * 6 + [2] * 6


def test_one_person_is_one_domain_however_spelled(log, tmp_path):
    for name in ("S01/walk_1", "s1/Walk_2", "s10/walk_1"):
        save(tmp_path, csv(log[["ax", "ay"]][:10]), f"{name}.csv")
    data = load(tmp_path, pattern="{domain}/{label}_#.csv")
    assert (data.domains.tolist(), data.y.tolist()) == (["S01", "S01", "s10"], ["walk"] * 3)
    assert set(load(log.assign(subject=np.repeat(["07", "7"], 40))).domains) == {7}


def test_linked_folders_are_read_once(log, tmp_path):
    save(tmp_path, csv(log[:40]), "logs/a.csv")
    save(tmp_path, "lock", "logs/~$a.csv")
    save(tmp_path, csv(log[40:]), "elsewhere/b.csv")
    (tmp_path / "logs/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "logs")
    np.testing.assert_array_equal(load(tmp_path / "logs").X, load(log).X)


def test_a_sparse_channel_is_named(log):
    with pytest.raises(InputError, match="the channel 'pulse'"):
        load(log.assign(pulse=np.where(log.index % 20 > 5, np.nan, log.ay)), window=20)
