import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HDSIM_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def log():
    """80 rows at 50 Hz: two subjects do two things for 20 rows each. `ax` is the row's number over 8."""
    rows = np.arange(80)
    return pd.DataFrame(
        {
            "time": rows / 50,
            "subject": rows // 40 + 1,
            "label": np.where(rows // 20 % 2, "café", "walk"),
            "ax": rows / 8,
            "ay": (rows * 7 % 11 - 5) / 4,
        }
    )


@pytest.fixture
def motion():
    """Makes `rows` samples of three swinging, noisy axes, which differ with `seed`."""

    def make(rows, seed=0):
        rng = np.random.default_rng(seed)
        swing = np.sin(np.arange(rows)[:, None] * [0.21, 0.33, 0.13] + rng.uniform(0, 6, 3))
        return pd.DataFrame((swing + rng.normal(0, 0.1, (rows, 3))).round(3), columns=["x", "y", "z"])

    return make
