"""Splitting windows so that nothing of a test set reaches training."""

from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from hdsim.core.errors import InputError
from hdsim.data.dataset import Dataset
from hdsim.data.names import listed
from hdsim.data.overlap import Timeline, shared

LEAVE_ONE_DOMAIN_OUT = "leave-one-domain-out"
CONTIGUOUS = "contiguous"
_CONTIGUOUS_FOLDS = 5
_STRETCH_WINDOWS = 64
#: What a report may say of contiguous folds.
CONTIGUOUS_CLAIM = (
    "There is one domain, so the folds are contiguous stretches, not unseen people. "
    "Training leaves out the windows that were found to overlap a test window."
)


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

    Windows that are found to share samples with a test window are left out of that fold's training.
    `only` names the one domain whose fold is wanted.
    """
    if data.y is None:
        raise InputError(f"{data.name} has no labels to test against; give --label-column or --pattern")
    if only is not None:
        wanted = data.domains[inside(data, only)[:1]]
        if fold_kind(data) == CONTIGUOUS:
            raise InputError(
                f"domain {only!r} is all of {data.name}, so none is left to train on; leave out --holdout"
            )
    elif fold_kind(data) == CONTIGUOUS:
        return _contiguous_folds(data, data.y)
    else:
        wanted = np.unique(data.domains)
    result = _leaving_out(data.X, data.domains, wanted)
    for fold in result:
        if not len(fold.train):
            raise InputError(
                f"every other window of {data.name} repeats samples of domain {fold.name!r}, so none is left "
                "to train on; add recordings of another domain"
            )
    return result


def holdout(data: Dataset, name: Any) -> tuple[np.ndarray, np.ndarray]:
    """The windows outside the domain `name` that repeat none of its samples, and the windows inside it."""
    _, train, test = _leaving_out(data.X, data.domains, data.domains[inside(data, name)[:1]])[0]
    return train, test


def fold_notes(data: Dataset, parts: list[Fold]) -> list[str]:
    """A note for each of the folds `parts` from which windows of other domains were left out."""
    if fold_kind(data) == CONTIGUOUS:
        return []
    return [
        f"fold {name} does not train on {copies:,} windows of other domains that repeat its samples"
        for name, train, test in parts
        if (copies := len(data) - len(train) - len(test))
    ]


def keep_back(X: np.ndarray, y: np.ndarray, domains: np.ndarray) -> tuple[np.ndarray, np.ndarray, str | None]:
    """Windows to train on, windows to check training by, and any doubt that the two are apart.

    The second are the last fifth of each domain's classes, less those that overlap the first.
    """
    timeline = Timeline.traced(X).with_altered(X, y)
    kinds = np.unique(domains, return_inverse=True)[1] * len(X) + np.unique(y, return_inverse=True)[1]
    last = timeline.parts(kinds, _CONTIGUOUS_FOLDS) == _CONTIGUOUS_FOLDS - 1
    train = np.flatnonzero(~last)
    kept = np.setdiff1d(np.flatnonzero(timeline.clear_of(train)), shared(X, last)[0])
    return train, kept, timeline.doubt


def _leaving_out(X: np.ndarray, groups: np.ndarray, wanted: np.ndarray) -> list[Fold]:
    """A fold that tests on each of the `wanted` groups."""
    copies, of_group = shared(X, groups)
    return [
        Fold(
            name,
            np.setdiff1d(np.flatnonzero(groups != name), copies[of_group == name], assume_unique=True),
            np.flatnonzero(groups == name),
        )
        for name in wanted.tolist()
    ]


def _contiguous_folds(data: Dataset, y: np.ndarray) -> list[Fold]:
    timeline = _timeline(data, y)
    if timeline.doubt:
        raise InputError(
            f"the windows of {data.name} {timeline.doubt}, and are not in a recording's order, so a fold "
            "would train on what it tests; give each window's person or recording as `domains`, or save the "
            "windows in the order in which they were cut"
        )
    part = timeline.parts(y, _CONTIGUOUS_FOLDS)
    result = []
    for number, (_, others, test) in enumerate(_leaving_out(data.X, part, np.unique(part)), 1):
        train = others[timeline.clear_of(test)[others]]
        if not len(train):
            raise InputError(
                f"the {len(data)} windows of {data.name} are too few, or repeat each other too much, for "
                "folds that do not overlap; add recordings or use shorter windows"
            )
        result.append(Fold(number, train, test))
    return result


def _timeline(data: Dataset, y: np.ndarray) -> Timeline:
    samples = data.X.shape[2]
    # Lay the recordings end to end as they come, far enough apart that windows of two cannot overlap.
    _, first, recording = np.unique(data.recordings, return_index=True, return_inverse=True)
    timeline = Timeline.traced(data.X, first[recording] * (data.starts.max() + samples) + data.starts)
    # Windows that hdsim cut are as they were recorded, and the cases of a .ts file are series.
    if samples == 1 or data.name.lower().endswith(".npz"):
        return timeline.with_altered(data.X, y)
    if data.name.lower().endswith(".ts"):
        return timeline.with_altered(data.X, y, maybe_features=False)
    return timeline


def inside(data: Dataset, name: Any) -> np.ndarray:
    """The indices of the windows of the domain `name`, which may be typed as text."""
    names = np.unique(data.domains).tolist()
    typed = str(name).strip()
    for domain in names:
        if typed == str(domain) or (typed.isdecimal() and int(typed) == domain):
            return np.flatnonzero(data.domains == domain)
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


def stretches(data: Dataset, n: int) -> np.ndarray:
    """The sorted indices of about `n` windows (or all), in a few runs of consecutive ones."""
    if n >= len(data):
        return np.arange(len(data))
    count = max(1, n // _STRETCH_WINDOWS)
    return np.concatenate(
        [
            part[(len(part) - n // count) // 2 :][: n // count]
            for part in np.array_split(np.arange(len(data)), count)
        ]
    )


def _in_turn(queues: list[list[int]]) -> list[int]:
    return [index for row in zip_longest(*queues) for index in row if index is not None]
