import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from hdsim.core import registry

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds dsads/, USC-HAD.zip, pamap2/ and uea/."""
    if not os.environ.get("HDSIM_DATA"):
        pytest.skip("set HDSIM_DATA to a folder of the public data sets")
    return Path(os.environ["HDSIM_DATA"])


@pytest.fixture(scope="session")
def make_windows():
    """Makes (X, y, domains): classes differ in level and frequency, domains in gain and offset."""

    def make(windows=180, channels=3, samples=24, classes=3, domains=3, noise=0.4, seed=0):
        rng = np.random.default_rng(seed)
        y, domain = np.arange(windows) % classes, np.arange(windows) // classes % domains
        phase = rng.uniform(0, 2 * np.pi, (windows, channels, 1))
        X = np.sin(np.arange(samples) * (0.3 + 0.5 * y[:, None, None]) + phase)
        X += rng.normal(size=(classes, channels, 1))[y]
        X *= rng.uniform(0.9, 1.1, (domains, channels, 1))[domain]
        X += rng.normal(0, 0.1, (domains, channels, 1))[domain] + rng.normal(0, noise, X.shape)
        return X.astype(np.float32), y, domain + 1

    return make


@pytest.fixture(autouse=True)
def plugins_forgotten_afterwards():
    yield
    for added in registry._ADDED.values():
        added.clear()
