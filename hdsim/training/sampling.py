"""Choosing training windows, and the groups whose models are compared."""

import numpy as np

from hdsim.model.generator import shuffled
from hdsim.training.examples import Training

MOST_GROUPS = 4
PARTS = 3
#: A stream of `shuffled` that no pass of a schedule reaches.
SAMPLING_STREAM = 1 << 20


def ranks_within(keys: np.ndarray) -> np.ndarray:
    """How many earlier items have the same key."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks


def balanced_rows(training: Training, seed: int) -> np.ndarray:
    """Every window, in a random order whose beginnings cover classes, and domains within each, evenly."""
    rows = shuffled(seed, SAMPLING_STREAM, len(training.labels))
    for keys in (training.domains * (training.labels.max() + 1) + training.labels, training.labels):
        rows = rows[np.argsort(ranks_within(keys[rows]), kind="stable")]
    return rows


def with_rare_repeated(training: Training) -> Training:
    """Each class's windows, as many whole times as they fit in the mean size of the other classes."""
    counts = np.bincount(training.labels)
    times = np.maximum(1, (counts.sum() - counts) // (len(counts) - 1) // counts)
    if (times == 1).all():
        return training
    rows = np.repeat(np.arange(len(training.labels)), times[training.labels])
    return Training(*(values[rows] for values in training))


def comparable_groups(labels: np.ndarray, domains: np.ndarray) -> np.ndarray:
    """The group of each window, such that every class with two windows occurs in two groups.

    Many domains are dealt into a few groups. A class that only one group has is cut into contiguous parts
    instead, which in recorded order differ most.
    """
    groups = domains % MOST_GROUPS
    parts = groups.max() + 1 if groups.any() else PARTS
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        if np.ptp(groups[own]) == 0:
            groups[own] = np.arange(len(own)) * parts // len(own)
    return np.unique(groups, return_inverse=True)[1]
