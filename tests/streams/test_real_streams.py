"""The figures on public recordings, for `make verify`."""

import pytest

from hdsim import Accord, cosimulate, evaluate_stream, load_data, train

pytestmark = pytest.mark.verify


@pytest.fixture
def recordings(real_data):
    def recordings(name, **options):
        if not (path := real_data / "streams" / f"{name}.parquet").exists():
            pytest.skip(f"HDSIM_DATA has no streams/{name}.parquet")
        return load_data(path, window=128, hop=32, background="", **options)

    return recordings


def test_hapt(recordings):
    result = evaluate_stream(Accord(), recordings("hapt", groups=5))
    assert result.macro_f1 >= 0.84 and result.events_found >= 0.95 and result.false_alarms_per_hour <= 60


def test_falls(recordings):
    result = evaluate_stream(Accord(recall=0.95), recordings("falls"))
    assert result.events_found >= 0.93 and result.false_alarms_per_hour <= 13


def test_the_core_decides_a_held_out_group_as_golden_does(recordings, require, tmp_path):
    data = recordings("hapt", groups=5)
    options = {"simulator": require("native"), "waveform": tmp_path / "w.vcd", "windows": len(data)}
    result = cosimulate(train(Accord(), data, 1), data, holdout=1, **options)
    assert (result.windows, result.mismatches) == ((data.domains == 1).sum(), 0)
