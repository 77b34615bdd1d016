import numpy as np
import pytest

from hdsim import load_data
from hdsim.data import splits
from hdsim.faults.deployment import train_widths
from hdsim.faults.models import Fault
from hdsim.faults.statistics import mean_interval, tolerance
from hdsim.faults.trials import Bench, Build, Strike, run_trials
from hdsim.methods.registry import make_model

STEP = 1e-3
#: Losses as campaigns meet them: a sampler, and its true mean.
LOSSES = {
    "symmetric": (lambda rng, n: rng.normal(0.05, 0.01, n), 0.05),
    "skewed": (lambda rng, n: rng.gamma(2, 0.02, n), 0.04),
    "skewed the other way": (lambda rng, n: 0.6 - rng.gamma(2, 0.02, n), 0.56),
    "a window now and then": (lambda rng, n: STEP * rng.poisson(0.03, n), 0.03 * STEP),
    "windows either way": (lambda rng, n: STEP * (rng.poisson(3, n) - rng.poisson(2, n)), STEP),
}


@pytest.mark.parametrize("trials", [5, 20, 100])
@pytest.mark.parametrize("shape", LOSSES)
def test_intervals_cover_the_true_mean(shape, trials):
    sample, mean = LOSSES[shape]
    rng, runs = np.random.default_rng(0), 2000
    low, high = np.transpose([mean_interval(sample(rng, trials), STEP) for _ in range(runs)])
    assert np.mean((low <= mean) & (mean <= high)) >= 0.95 - 3 * np.sqrt(0.95 * 0.05 / runs)


def test_intervals_are_little_longer_than_students():
    values = np.random.default_rng(0).normal(0, 1, 100)
    low, high = mean_interval(values, STEP)
    assert (high - low) / 2 == pytest.approx(1.984 * values.std(ddof=1) / 10, rel=0.1)


def test_equal_trials_do_not_claim_certainty():
    low, high = mean_interval(np.zeros(20), STEP)
    assert low < 0 < high


def test_one_trial_bounds_nothing():
    assert mean_interval(np.array([0.1]), STEP) == (-np.inf, np.inf)


WITHIN, SPANS, BEYOND = (-0.004, 0.01), (-0.007, 0.011), (0.02, 0.03)


@pytest.mark.parametrize(
    ("intervals", "expected"),
    [
        ((WITHIN, WITHIN, WITHIN), (3, None, True)),
        ((WITHIN, BEYOND, WITHIN), (1, 2, True)),
        ((BEYOND, BEYOND, BEYOND), (None, 1, True)),
        ((WITHIN, SPANS, BEYOND), (1, 3, False)),
        ((WITHIN, SPANS, WITHIN), (1, None, False)),
        (((-np.inf, np.inf),) * 3, (None, None, False)),
    ],
)
def test_a_tolerated_rate_is_resolved_only_if_the_next_rate_surely_fails(intervals, expected):
    assert tolerance(list(enumerate(intervals, 1))[::-1], 0.01) == expected


@pytest.mark.verify
@pytest.mark.parametrize("method", ["accord", "domino", "smore"])
def test_coverage_of_real_losses_in_all_memories(method):
    """Intervals of 20 trials, drawn from 1,000 on `watch`. One fold is the hard case: no mean smooths it."""
    data, design, rng = load_data("watch"), Build(8, 256, "none"), np.random.default_rng(0)
    fold = splits.folds(data)[0]
    bench = Bench(
        data, fold, {256: train_widths(make_model(method, dim=256), data, fold, (8,), False)}, False
    )
    coverage = []
    for rate in (1e-5, 1e-4, 1e-3, 1e-2, 0.1):
        outcomes = run_trials(bench, (design,), Strike("all", Fault("flip"), rate), 0, tuple(range(1000)))
        pool = -np.array(outcomes)[:, 0, 0]
        low, high = np.transpose([mean_interval(rng.choice(pool, 20), 1) for _ in range(2000)])
        coverage.append(np.mean((low <= pool.mean()) & (pool.mean() <= high)))
    print(method, np.round(coverage, 3))
    assert np.mean(coverage) >= 0.95 and min(coverage) >= 0.9
