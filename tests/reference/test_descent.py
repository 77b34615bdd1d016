"""The two statements of the trained quantizer.

A whole descent is chaotic, since a weight near 0 changes sign on the last bit of a float sum. So the steps
are compared where no sign can change, and whole runs by what they predict.
"""

import numpy as np
import pytest

from hdsim import Accord, load_data
from hdsim.golden import quantizer as golden
from hdsim.model.lessons import STAGES, Lessons
from hdsim.reference import quantizer as reference

#: Golden cuts a logit to a sixteenth of a bit, which moves its odds by 2^(1/32) - 1 on average.
ROUNDING = 0.022


@pytest.fixture(scope="module")
def watch():
    return load_data("watch")


def every_fourth(data):
    return data.X[::4], data.y[::4], data.domains[::4]


@pytest.mark.parametrize("stage", [stage._replace(steps=6) for stage in STAGES], ids=["1 bit", "8 bits"])
def test_a_few_steps_differ_by_rounding_alone(watch, stage):
    X, y, domains = every_fourth(watch)
    model = Accord(dim=128, rounds=0, quantizer="rounded").fit(X, y, domains)
    H, labels, rng = model.transform(X), model.classes_.searchsorted(y), np.random.default_rng(0)
    shape = model.model_.weights.shape[1:]
    start = rng.choice([-1, 1], shape) * rng.integers(14_000, 18_000, shape)

    def moved(engine, stage, element, weight):
        lessons, shadow = Lessons.measure(H.astype(element), labels, domains % 4, 0), start.astype(weight)
        low = np.full_like(shadow, -(2**15))
        engine.descend(shadow, low, -1 - low, lessons, stage, lessons.choices(stage, 0))
        assert np.array_equal(shadow < 0, start < 0)
        return shadow - start

    def distance(**changes):
        exact = moved(reference, stage._replace(**changes), np.float32, np.float32)
        return np.linalg.norm(moved(golden, stage, np.int8, np.int32) - exact) / np.linalg.norm(exact)

    assert distance() < ROUNDING
    # A mistake in any one term would show.
    for name, step in {"rate": 40, "sharpness": 30, "keep": 1, "jitter": 1, "push": 60}.items():
        assert distance(**{name: getattr(stage, name) + step}) > ROUNDING, name


def test_whole_runs_label_other_windows_alike(watch):
    fixed, exact = (Accord(dim=128, bits=bits, rounds=0).fit(*every_fourth(watch)) for bits in (16, None))
    X = watch.X[2::4]
    assert np.mean(fixed.predict(X) == exact.predict(X)) >= 0.98
