import numpy as np
import pandas as pd
import pytest

from hdsim import Accord, load_data

READING = {"window": 32, "hop": 8, "background": ""}
QUICK = {"dim": 128, "rounds": 3}


@pytest.fixture(scope="session")
def make_log():
    """Makes a log at 20 Hz: bursts of one tone for each label, amid noise that has no label."""

    def make(people=4, bursts=24, labels=("shake", "wave", "tap"), seed=0, noise=1.0):
        rng, parts = np.random.default_rng(seed), []
        for person in range(1, people + 1):
            kinds = np.ravel([[-1, burst % len(labels)] for burst in range(bursts)])
            kind = kinds.repeat(rng.integers(50, 130, len(kinds)))
            tone = np.sin(np.arange(len(kind))[:, None] * (0.4 + 0.7 * kind[:, None]) + [0, 1, 2])
            values = tone * (kind >= 0)[:, None] * rng.uniform(0.8, 1.2) + rng.normal(0, noise, tone.shape)
            part = pd.DataFrame(values.astype(np.float32), columns=["a", "b", "c"])
            part.insert(0, "time_s", np.arange(len(kind)) / 20)
            parts.append(part.assign(subject=person, label=np.array([*map(str, labels), ""])[kind]))
        return pd.concat(parts, ignore_index=True)

    return make


@pytest.fixture(scope="session")
def read():
    return lambda source, **options: load_data(source, **READING | options)


@pytest.fixture(scope="session")
def quick():
    return lambda **settings: Accord(**QUICK | settings)


@pytest.fixture(scope="session")
def data(make_log, read):
    return read(make_log())


@pytest.fixture(scope="session")
def model(data, quick):
    return quick().fit(data)


@pytest.fixture(scope="session")
def session(make_log):
    """A person that `model` has not seen."""
    return make_log(people=1, seed=1)
