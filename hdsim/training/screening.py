"""Looking over the training windows before any method sees them."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from hdsim.core.windows import check_finite
from hdsim.data.names import listed
from hdsim.data.triples import sensors_of
from hdsim.health.checks import Health, dead_summary
from hdsim.health.dead import DeadCheck
from hdsim.health.extremes import Extremes
from hdsim.health.glitches import without_glitches
from hdsim.health.units import Origins, UnitCheck
from hdsim.training.examples import Training
from hdsim.training.sampling import balanced_rows

#: Units are judged on this many windows, or this many of each class or domain if that is more.
UNIT_WINDOWS, UNIT_WINDOWS_EACH = 512, 32


class Screened(NamedTuple):
    training: Training
    health: Health
    notes: list[str]


def screened(training: Training, channels: Sequence[str] | None, origins: Origins) -> Screened:
    """The windows without their glitches, and what sound ones look like. Mixed units are refused."""
    _, labels, domains = training
    extremes = Extremes.of(training.X)
    if not np.isfinite(extremes).all():
        check_finite(training.X)
    X = np.ascontiguousarray(training.X, np.float32)
    names, notes = channels or list(map(str, range(X.shape[1]))), []

    # Units come first, since a few windows in other units would pass for glitches.
    count = max(UNIT_WINDOWS, UNIT_WINDOWS_EACH * (1 + max(labels.max(), domains.max())))
    rows = balanced_rows(training, seed=0)[:count]
    units = UnitCheck.measure(X, labels, domains, rows, sensors_of(channels, X.shape[1]))
    units.refuse_others(X, rows, names, origins)

    X, glitches = without_glitches(X, labels, extremes)
    if glitches.any():
        extremes, struck = Extremes.of(X), compress(names, glitches)
        notes.append(f"replaced {glitches.sum():,} readings of {listed(struck, 6)} that are plainly glitches")
    health = Health(DeadCheck.measure(X, labels, domains, extremes), units)
    if (dead := health.dead_check.among(extremes)).any():
        notes.append(f"in training, {dead_summary(dead, names)}")
    return Screened(Training(X, labels, domains), health, notes)
