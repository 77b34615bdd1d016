"""Splitting windows so that nothing of a test set reaches training."""

from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from hdsim.core.errors import InputError
from hdsim.data.dataset import Dataset
from hdsim.data.names import listed
from hdsim.data.overlap import positions

LEAVE_ONE_DOMAIN_OUT = "leave-one-domain-out"
CONTIGUOUS = "contiguous"
_CONTIGUOUS_FOLDS = 5


class Fold(NamedTuple):
    """Window indices to train and test on, under the held-out domain's name or the fold's number."""

    name: Any
    train: np.ndarray
    test: np.ndarray


def fold_kind(data: Dataset) -> str:
    """Which folds `folds` makes: `LEAVE_ONE_DOMAIN_OUT`, or `CONTIGUOUS` if there is one domain."""
    return LEAVE_ONE_DOMAIN_OUT if len(np.unique(data.domains)) > 1 else CONTIGUOUS


def folds(data: Dataset, only: Any = None) -> list[Fold]:
    """One fold for each domain or, with one domain, up to five that take a stretch of every class.

    Training windows that share a sample with a test window are left out of that fold. `only` names
    the one domain whose fold is wanted.
    """
    if data.y is None:
        raise InputError(f"{data.name} has no labels to test against; give --label-column or --pattern")
    if only is not None:
        train, test = holdout(data, only)
        if not len(train):
            raise InputError(
                f"domain {only!r} is all of {data.name}, so none is left to train on; leave out --holdout"
            )
        return [Fold(data.domains[test[:1]].tolist()[0], train, test)]
    if fold_kind(data) == LEAVE_ONE_DOMAIN_OUT:
        return [Fold(name, *holdout(data, name)) for name in np.unique(data.domains).tolist()]
    return _contiguous_folds(data, data.y)


def _contiguous_folds(data: Dataset, y: np.ndarray) -> list[Fold]:
    samples = data.X.shape[2]
    # Lay the recordings end to end as they come, far enough apart that windows of two cannot overlap.
    _, first, recording = np.unique(data.recordings, return_index=True, return_inverse=True)
    stated = first[recording] * (data.starts.max() + samples) + data.starts
    # A file's word is not enough: its windows may be shuffled, or it may be a copy of another.
    order = stated.argsort(kind="stable")
    found = positions(data.X[order])[order.argsort()]

    part = np.empty(len(data), int)
    for label in np.unique(y):
        members = np.flatnonzero(y == label)
        part[members[found[members].argsort(kind="stable")]] = (
            np.arange(len(members)) * _CONTIGUOUS_FOLDS // len(members)
        )

    result = []
    for number, held in enumerate(np.unique(part), 1):
        test, clear = np.flatnonzero(part == held), np.ones(len(data), bool)
        for starts in (stated, found):
            taken = np.sort(starts[test])
            clear &= taken.searchsorted(starts - samples, "right") == taken.searchsorted(starts + samples)
        if not clear.any():
            raise InputError(
                f"the {len(data)} windows of {data.name} are too few, or repeat each other too much, for "
                "folds that share no samples; add recordings or use shorter windows"
            )
        result.append(Fold(number, np.flatnonzero(clear), test))
    return result


def holdout(data: Dataset, name: Any) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the windows outside and inside the domain `name`, which may be typed as text."""
    names = np.unique(data.domains).tolist()
    typed = str(name).strip()
    for domain in names:
        if typed == str(domain) or (typed.isdecimal() and int(typed) == domain):
            return np.flatnonzero(data.domains != domain), np.flatnonzero(data.domains == domain)
    raise InputError(f"{data.name} has no domain {name!r}; choose one of {listed(names, 40)}")


def spread(data: Dataset, n: int) -> np.ndarray:
    """The sorted indices of `n` windows (or all), shared evenly among classes, and within each, domains."""
    if n < 1:
        raise InputError(f"the number of windows must be at least 1, got {n}")
    labels = np.zeros(len(data)) if data.y is None else data.y
    shuffled = np.random.default_rng(0).permutation(len(data))
    queues = []
    for turn, label in enumerate(np.unique(labels)):
        members = shuffled[labels[shuffled] == label]
        domains = data.domains[members]
        # Each class starts from another domain, so that even a few windows reach them all.
        queues.append(
            _in_turn([members[domains == name].tolist() for name in np.roll(np.unique(domains), -turn)])
        )
    return np.sort(_in_turn(queues)[:n])


def _in_turn(queues: list[list[int]]) -> list[int]:
    return [index for row in zip_longest(*queues) for index in row if index is not None]
