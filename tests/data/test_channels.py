"""Which columns become channels, and how a model finds them and its labels in a new log."""

import numpy as np
import pandas as pd
import pytest

from hdsim import BaselineHD, InputError, load_data, predict, train

ROWS = np.arange(6000)
CODE = ROWS // 500 % 3
RNG = np.random.default_rng(0)


def noise(size):
    return RNG.normal(0, size, len(ROWS))


@pytest.fixture
def labelled(motion):
    return motion(6000).assign(time=ROWS / 50, label=np.array(["sit", "walk", "run"])[CODE])


NO_SENSORS = {
    "one odd cell": ("k", np.where(ROWS == 1234, -1, CODE)),
    "many odd cells": ("k", np.where(RNG.random(6000) < 0.05, RNG.integers(0, 3, 6000), CODE)),
    "lagging": ("k", np.roll(CODE, 3)),
    "lagging far": ("k", np.roll(CODE, 40) / 4),
    "two codes in turn": ("k", 2 * CODE + ROWS % 2),
    "two codes at random": ("k", 10 * CODE + RNG.integers(0, 2, 6000)),
    "two codes by halves": ("k", CODE + 3.5 * (ROWS % 500 > 250)),
    "one code for two labels": ("k", np.roll(CODE > 0, 2) * 1),
    "a number for each bout": ("k", np.roll(RNG.permutation(12)[ROWS // 500], 3)),
    "a clock that resets": ("k", ROWS % 500 / 50),
    "a clock that jitters": ("k", ROWS * 20 + noise(25)),
    "a clock that runs down": ("k", 200 - ROWS / 50),
    "a coarse clock": ("k", ROWS // 50),
    "a coarse date": ("k", 1.9e9 + ROWS // 50),
    "a clock in bursts": ("k", ROWS // 6 * 0.12 + ROWS % 6 * 0.001),
    "a short counter": ("k", ROWS % 8),
    "a counter that skips": ("k", RNG.integers(1, 4, 6000).cumsum() % 256),
    "a count of steps": ("k", (RNG.random(6000) < 0.03).cumsum()),
    "a constant": ("k", 0 * ROWS + 7),
    "a position": ("k", 48.1 + CODE / 100 + noise(1e-5)),
    "a moving position": ("GPS_Lon", 11.5 + noise(1e-4).cumsum()),
    "a battery": ("batteryVoltage", 3.9 - ROWS / 1e5 + noise(0.004)),
    "a noisy voltage": ("voltage", 3.9 - ROWS / 1e4 + noise(0.05)),
    "a voltage in counts": ("Voltage (mV)", (3700 + noise(20)).round()),
    "a very noisy battery": ("vbat", 3.7 + noise(0.3)),
    "a noisy rail": ("VDDA", 3.3 + noise(0.2)),
    "a status": ("Status", ROWS // 170 % 2 * 128),
    "a signal strength": ("RSSI (dBm)", RNG.integers(-80, -50, 6000)),
    "a checksum": ("crc", RNG.integers(0, 256, 6000)),
    "the time since the last row": ("dt_ms", RNG.integers(15, 25, 6000)),
    "part of a time": ("minute", (58 + ROWS // 700) % 60),
    "nearly empty": ("k", np.where(ROWS % 97, np.nan, noise(1))),
}
SENSORS = {
    "resting": ("k", (1 + noise(0.003)).round(2)),
    "resting in postures": ("k", (CODE / 2 + noise(0.004)).round(3)),
    "resting but for one label": ("k", (noise(1) * (CODE == 2)).round(2)),
    "one brief event": ("k", noise(1) * (abs(ROWS - 3200) < 10)),
    "skin temperature": ("k", (33 + np.sin(ROWS / 700) + noise(0.01)).round(2)),
    "a coarse temperature": ("k", (16 * (30 + np.sin(ROWS / 900))).round() / 16),
    "a warming sensor": ("k", (25 + ROWS / 3000 + noise(0.02)).round(2)),
    "air pressure": ("k", (1013 + noise(0.002).cumsum() + noise(0.02)).round(2)),
    "heart rate": ("k", (70 + 20 * CODE + 6 * np.sin(ROWS // 50 / 2)).round()),
    "a pulse wave": ("k", np.exp(-(ROWS % 43) / 15) + noise(0.002)),
    "a heartbeat in volts": ("voltage", 1.65 + 0.3 * np.exp(-(ROWS % 43) / 3) + noise(0.01)),
    "a vibration in volts": ("voltage", 2.5 + 0.1 * np.sin(2.5 * ROWS) + noise(0.01)),
    "a muscle in volts": ("voltage", noise(0.2)),
    "a switch": ("k", ROWS // 27 % 2),
    "raw counts": ("frame_acc", (2048 + noise(3)).round()),
    "lateral acceleration in counts": ("acc_lat", (2048 + noise(30)).round()),
    "a motion capture marker": ("marker_z", 1500 + noise(20)),
    "lateral acceleration": ("acc_lat", noise(1)),
}


@pytest.mark.parametrize("kind", NO_SENSORS)
def test_what_is_no_sensor_is_left_out_unless_named(kind, labelled):
    name, values = NO_SENSORS[kind]
    data = load_data(labelled.assign(**{name: values}))
    assert data.channels == ("x", "y", "z")
    assert repr(name) in data.notes[0]
    if kind != "nearly empty":
        assert load_data(labelled.assign(**{name: values}), channels=["x", name]).channels == ("x", name)


@pytest.mark.parametrize("kind", SENSORS)
def test_slow_and_resting_sensors_stay(kind, labelled):
    name, values = SENSORS[kind]
    data = load_data(labelled.assign(**{name: values}))
    assert (data.channels, data.notes) == (("x", "y", "z", name), ())


def test_a_sole_voltage_is_the_signal():
    data = load_data(pd.DataFrame({"n": ROWS, "voltage": 1.65 + noise(0.05)}))
    assert data.channels == ("voltage",)


def test_a_code_is_found_across_files_named_for_their_labels(motion, tmp_path):
    for code, label in enumerate(["sit", "walk", "run"]):
        motion(300, code).assign(k=np.where(np.arange(300) == 9, 8, code)).to_csv(tmp_path / f"{label}.csv")
    assert load_data(tmp_path, pattern="{label}.csv").channels == ("x", "y", "z")


def test_a_glitch_is_missing_but_a_peak_stays(labelled):
    log = labelled.copy()
    log.loc[100, ["x", "y"]] = 2147483647, -32768
    log.loc[200:202, "z"] = 15, 160, 40
    data = load_data(log)
    assert np.abs(data.X).max(axis=(0, 2)).round().tolist() == [1, 1, 160]
    assert "2 values for glitches" in data.notes[0]


@pytest.mark.parametrize("names", [["sit", "walk", "run"], [4, 5, 6]])
def test_only_labelled_windows_count(names, labelled):
    log = labelled.assign(label=np.array(names, object)[CODE], x=labelled.x + 4 * CODE)
    model = train(BaselineHD(dim=64), load_data(log))
    log.loc[700:2900, "label"] = None
    partly = load_data(log, schema=model.schema_)
    result, bare = predict(model, partly), load_data(log.drop(columns="label"), schema=model.schema_)
    assert result.predictions == predict(model, bare).predictions
    truths = log.label[partly.starts + 64]
    right = [said == true for said, true in zip(result.predictions, truths, strict=True) if pd.notna(true)]
    assert result.accuracy == np.mean(right) > 0.8
    assert model.score(partly) == np.mean((model.predict(partly) == truths)[truths.notna()])
    assert BaselineHD(dim=16).fit(partly).classes_.tolist() == sorted(names)


def test_a_model_without_names_needs_the_channels_in_order(labelled):
    data = load_data(labelled)
    model, swapped = BaselineHD(dim=64).fit(data.X, data.y), labelled[["z", "x", "y", "label"]]
    with pytest.raises(InputError, match="list them in that order with --channels"):
        predict(model, load_data(swapped))
    assert predict(model, load_data(swapped, channels="x,y,z")).predictions == model.predict(data.X).tolist()
