"""Finding the clock, telling lost samples from an untidy clock, and bringing recordings to one rate."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from hdsim import InputError, load_data
from hdsim.data import for_model

ROWS = np.arange(3000)
RNG = np.random.default_rng(0)


def with_at(times, rows, change):
    times = times.astype(float)
    times[rows] += change
    return times


def in_bursts(sizes, within):
    last = np.repeat(np.cumsum(sizes), sizes)[: len(ROWS)]
    return 20 * last - within * (last - ROWS)


#: Clocks in milliseconds, of samples that were all taken 20 ms apart.
UNTIDY = {
    "jitter": 20 * ROWS + RNG.uniform(-9, 9, 3000),
    "jitter that reorders": 20 * ROWS + RNG.normal(0, 12, 3000),
    "late samples": with_at(20 * ROWS, slice(50, None, 70), 19),
    "a stall": np.maximum(20 * ROWS, np.where(ROWS > 500, 20 * 530 + ROWS / 1000, 0)),
    "a step back": with_at(20 * ROWS, 700, -45),
    "a stray time": with_at(20 * ROWS, 700, -1000),
    "a stray time ahead": with_at(20 * ROWS, 700, 1e6),
    "missing times": np.where(ROWS % 5, np.nan, 20.0 * ROWS),
    "whole seconds": ROWS // 50 * 1000,
    "coarse ticks": 20 * ROWS // 16 * 16,
    "pairs": in_bursts([2] * 1500, 1),
    "uneven bursts": in_bursts(RNG.integers(2, 9, 1000), 1),
    "long bursts": in_bursts([25] * 120, 1),
    "packets with one time": in_bursts([36] * 84, 0),
}


def read(motion, times, name="time_ms", **options):
    return load_data(motion(len(times)).assign(**{name: times}), **{"window": 100, "hop": 100, **options})


@pytest.mark.parametrize("clock", UNTIDY)
def test_an_untidy_clock_changes_no_sample_and_hides_no_gap(clock, motion):
    data = read(motion, UNTIDY[clock])
    np.testing.assert_array_equal(np.hstack(data.X).T, motion(3000).to_numpy(np.float32))
    assert data.schema["rate"] == pytest.approx(50, rel=0.01)
    gapped = read(motion, UNTIDY[clock] + 2500 * (ROWS >= 1850))
    assert gapped.starts.tolist() == [*range(0, 1800, 100), *range(1850, 2900, 100)]


@pytest.mark.parametrize(
    "times",
    [
        (20 * ROWS + 30_000) % 65_536,
        (20 * ROWS + 2**32 - 9000) % 2**32,
        (20 * ROWS + 2**15 + 5000) % 65_536 - 2**15,
        (20 * ROWS + 41_000) % 60_000,
    ],
)
def test_a_wrap_is_no_gap(times, motion):
    assert (len(data := read(motion, times)), data.notes) == (30, ())


@pytest.mark.parametrize(
    "form",
    [
        "%H:%M:%S:%f",
        "%H:%M:%S,%f",
        "%Y-%m-%d %H:%M:%S:%f",
        "%Y-%m-%dT%H.%M.%S.%f",
        "%Y%m%d_%H%M%S_%f",
        "days",
    ],
)
def test_times_as_devices_write_them(form, motion):
    seconds = np.arange(200) / 50 + 3 * (np.arange(200) >= 110)
    dates = pd.Timestamp("2031-05-01 23:59:59") + pd.to_timedelta(seconds.round(3), unit="s")
    times = 47_969.5 + seconds / 86_400 if form == "days" else dates.round("ms").strftime(form).str[:-3]
    data = load_data(motion(200).assign(written=times), window=50, hop=50)
    assert (data.schema["rate"], data.starts.tolist()) == (50, [0, 50, 110])


def test_midnight_is_no_gap_but_a_restart_is(motion):
    stamps = pd.Timestamp("2031-05-01 23:59:31") + pd.to_timedelta(20 * ROWS, unit="ms")
    assert not read(motion, stamps.strftime("%H:%M:%S.%f"), "Uhrzeit").notes
    assert read(motion, 4 * (ROWS % 256)).starts[:3].tolist() == [0, 100, 256]


def test_frequent_short_losses_are_filled_on_an_even_grid():
    kept = np.flatnonzero((np.random.default_rng(1).random(3000) > 0.04) | (ROWS % 2999 == 0))
    data = load_data(pd.DataFrame({"time": kept / 50, "x": np.sin(kept / 20)}), window=100, hop=100)
    np.testing.assert_allclose(data.X.ravel(), np.sin(ROWS / 20), atol=0.01)
    assert data.schema["rate"] == 50


@pytest.mark.parametrize(
    ("name", "times", "rate"),
    [
        ("Zeit", ROWS / 25, 25),
        ("stamp", 40 * ROWS + 777, 25),
        ("k", 1.8e15 + 5000 * ROWS, 200),
        ("k", 1.8e9 + ROWS, 1),
        ("host_time", UNTIDY["uneven bursts"], 50),
        ("Elapsed (s)", 2 * ROWS, 0.5),
        ("micros", 125 * ROWS, 8000),
        ("when", pd.date_range("2031-01-01", periods=3000, freq="10ms").astype(str), 100),
        ("time", ROWS, None),
    ],
)
def test_a_clock_is_found_by_behaviour_and_gives_the_rate(name, times, rate, motion):
    data = read(motion, times, name)
    assert data.channels == ("x", "y", "z")
    assert data.describe()["rate"] == (rate and pytest.approx(rate, rel=0.01))


WRITTEN = {
    "every row": ROWS.repeat(2),
    "some rows": ROWS.repeat(np.random.default_rng(2).integers(1, 4, 3000)),
    "one row": np.insert(ROWS, 77, 77),
    "a buffer": np.r_[ROWS[:540], ROWS[500:]],
}


@pytest.mark.parametrize(
    ("name", "clock", "rows"),
    [
        *(("time_ms", 20 * ROWS, rows) for rows in WRITTEN),
        ("time_ms", UNTIDY["whole seconds"], "every row"),
        ("n", ROWS % 256, "every row"),
        ("n", ROWS % 256, "one row"),
    ],
)
def test_rows_written_twice_are_read_once(name, clock, rows, motion):
    log = motion(3000).assign(**{name: clock})
    data, clean = load_data(log.iloc[WRITTEN[rows]]), load_data(log)
    np.testing.assert_array_equal(data.X, clean.X)
    assert data.schema == clean.schema
    assert f"dropped {len(WRITTEN[rows]) - 3000:,} rows that were written twice" in data.notes


def test_a_resting_sensor_on_a_coarse_clock_keeps_its_rows():
    flicker = np.random.default_rng(3).random(3000) < 0.2
    data = load_data(pd.DataFrame({"time": ROWS // 5 / 10, "x": 1.0 * flicker}), window=100, hop=100)
    assert (data.X.ravel().tolist(), data.schema["rate"]) == (flicker.tolist(), 50)


COUNTERS = {
    "plain": {"n": ROWS + 17},
    "named as an index": {"index": ROWS},
    "of a byte": {"n": ROWS % 256},
    "from 1 to 100": {"n": ROWS % 100 + 1},
    "wrapping once": {"n": (ROWS + 65_000) % 65_536},
    "of packets": {"n": ROWS // 5 % 128},
    "of packets and within them": {"i": ROWS % 5, "n": ROWS // 5},
    "out of order": {"n": np.r_[:50, 51, 50, 52:3000]},
}


@pytest.mark.parametrize("kind", COUNTERS)
def test_a_counter_shows_a_gap_where_there_is_no_clock(kind, motion):
    log = motion(3000).assign(**COUNTERS[kind])
    assert load_data(log, window=100, hop=100).starts.tolist() == [*range(0, 3000, 100)]
    data = load_data(log.drop(range(1850, 1890)), window=100, hop=100)
    assert data.starts.tolist() == [*range(0, 1800, 100), *range(1850, 2900, 100)]
    assert (data.channels, data.schema["rate"]) == (("x", "y", "z"), None)
    assert "cut the recordings at 1 gaps in the count of samples" in data.notes


def test_short_losses_that_a_counter_shows_are_filled():
    kept = np.flatnonzero((np.random.default_rng(1).random(3000) > 0.04) | (ROWS % 2999 == 0))
    data = load_data(pd.DataFrame({"n": kept % 16, "x": np.sin(kept / 20)}), window=100, hop=100)
    np.testing.assert_allclose(data.X.ravel(), np.sin(ROWS / 20), atol=0.01)


def test_a_count_that_starts_afresh_invents_no_samples(motion):
    counts = np.r_[:200, :197, :195, :198, :200]
    data = load_data(motion(990).assign(n=counts), window=195, hop=195)
    assert (data.starts.tolist(), len(data.notes)) == ([0, 195, 397, 592, 790], 2)


@pytest.mark.parametrize(
    ("name", "ticks", "rate"),
    [
        ("SampleTimeFine", 10_000, 100),
        ("SampleTimeFine", 10_000, 400),
        ("time", 10_000, 60),
        ("ticks", 1024, 32),
        *(("timestamp", 32_768, rate) for rate in (10, 16, 51.2, 100, 512, 1024)),
    ],
)
@pytest.mark.parametrize("first", [4321, 2e9])
def test_odd_ticks_give_no_rate_until_it_is_stated(first, name, ticks, rate, motion):
    times = ((ROWS + 70 * (ROWS >= 1850)) * ticks / rate).round() + first
    unknown, stated = read(motion, times, name), read(motion, times, name, rate=rate)
    assert (unknown.schema["rate"], stated.schema["rate"]) == (None, rate)
    assert unknown.starts.tolist() == [*range(0, 1800, 100), *range(1850, 2900, 100)]
    np.testing.assert_array_equal(stated.X, unknown.X)


def test_a_log_that_would_mostly_be_dropped_is_refused(motion):
    times = 20 * ROWS + 7000 * np.where(ROWS < 300, 0, ROWS // 30)
    with pytest.raises(InputError, match=r"90% of frame would be dropped: .* 90 of them after a gap"):
        read(motion, times)


def tones(rate, seconds=20, start=0):
    """A slow wave, and one that only rates above 80 Hz can hold."""
    time = np.arange(round(rate * seconds)) / rate
    fast = np.sin(2 * np.pi * 41 * time) * (rate > 82)
    return pd.DataFrame({"time": time + start, "x": np.sin(2 * np.pi * 1.3 * time) + fast})


@pytest.mark.parametrize("rate", [12.5, 30, 100, 200, 416])
def test_a_recording_is_resampled_to_the_models_rate(rate):
    trained = load_data(tones(50), window=100)
    for new in (
        load_data(tones(rate), schema=trained.schema),
        load_data(tones(rate)[["x"]], schema=trained.schema, rate=rate),
        load_data(tones(rate), window=100, rate=50),
    ):
        assert (new.schema["rate"], new.starts.tolist()) == (50, trained.starts.tolist())
        np.testing.assert_allclose(new.X[1:-1], trained.X[1:-1], atol=0.02)


@pytest.mark.parametrize("subjects", [True, False])
def test_one_person_at_another_rate_within_a_file(subjects):
    parts = [tones(rate, start=20 * number) for number, rate in enumerate([50, 200, 50])]
    log = pd.concat([part.assign(subject=number * subjects) for number, part in enumerate(parts)])
    data = load_data(log, window=100, hop=100)
    assert (len(data), data.schema["rate"]) == (30, 50)
    np.testing.assert_allclose(data.X[11:19], data.X[1:9], atol=0.02)


def in_ticks(rate):
    log = tones(rate)
    return log[["x"]].assign(ticks=(log.time * 32_768).round())


@pytest.mark.parametrize("stated", [None, 50])
def test_a_model_remembers_its_clocks_ticks(stated):
    trained = load_data(in_ticks(50), window=100, rate=stated)
    new = load_data(in_ticks(200), schema=json.loads(json.dumps(trained.schema)))
    assert new.schema["rate"] == stated
    np.testing.assert_allclose(new.X[1:-1], trained.X[1:-1], atol=0.02)


def test_ticks_that_a_model_has_not_seen_need_their_rate():
    trained = load_data(tones(50), window=100)
    with pytest.raises(InputError, match="give the log's rate with --rate"):
        load_data(in_ticks(200), schema=trained.schema)
    new = load_data(in_ticks(200), schema=trained.schema, rate=200)
    np.testing.assert_allclose(new.X[1:-1], trained.X[1:-1], atol=0.02)


def test_a_slow_log_takes_its_unit_from_the_others(tmp_path):
    for name, rate in enumerate([50, 50, 10]):
        tones(rate).eval("time = time * 1000").round({"time": 0}).to_csv(tmp_path / f"{name}.csv")
    data = load_data(tmp_path, window=100, hop=100)
    assert (len(data), data.schema["rate"]) == (30, 50)
    assert len(load_data(tmp_path / "2.csv", schema=data.schema)) == 10


def test_intervals_in_seconds_need_the_rate_of_odd_ticks(tmp_path):
    (spans := tmp_path / "spans.csv").write_text("start,end,label\n0,8,sit\n10,20,run\n")
    with pytest.raises(InputError, match="give the log's rate with --rate"):
        load_data(in_ticks(50), labels=spans)
    assert load_data(in_ticks(50), labels=spans, rate=50, window=200, hop=200).starts.tolist() == [
        0,
        200,
        500,
        700,
    ]


def test_nearly_equal_rates_stay_as_they_are():
    data = load_data(tones(51), schema=load_data(tones(50)).schema)
    np.testing.assert_array_equal(data.X[0, 0], tones(51).x[:128].astype(np.float32))


def test_a_schema_that_holds_only_a_step_still_resamples():
    schema = {"channels": ["x"], "window": 100, "hop": 50, "groups": None, "step": 20.0}
    assert len(load_data(tones(200), schema=schema)) == len(load_data(tones(50), schema=schema)) == 19
    assert len(load_data(tones(200), schema=schema | {"step": None})) == 79


def test_rates_that_cannot_serve_the_model_are_refused():
    schema = load_data(tones(50)).schema
    model = SimpleNamespace(schema_=schema)
    with pytest.raises(InputError, match=r"takes 50 Hz, but .* cut at 100 Hz"):
        for_model(load_data(tones(100)), model)
    with pytest.raises(InputError, match="too slowly"):
        load_data(tones(2, 200), schema=schema)
    with pytest.raises(InputError, match="leave out --rate"):
        load_data(tones(100), schema=schema, rate=100)


def test_published_sets_have_a_rate():
    whole, half = load_data("watch"), load_data("watch", rate=25, window=64)
    assert (whole.schema["rate"], half.schema["rate"]) == (50, 25)
    assert np.corrcoef(whole.X[0, 0, ::2], half.X[0, 0])[0, 1] > 0.99
