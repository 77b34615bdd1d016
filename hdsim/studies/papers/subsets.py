"""The training sets of the papers' experiments, cut from leave-one-domain-out folds."""

import numpy as np
from sklearn.model_selection import KFold

from hdsim.core.errors import InputError
from hdsim.data import Dataset, splits
from hdsim.data.splits import Fold
from hdsim.training.examples import labels_of

MAJOR_SHARE = 0.7


def sample(rows: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A random `share` of `rows`, in order. With one seed, a larger share holds every smaller one."""
    return np.sort(np.random.default_rng(seed).permutation(rows)[: max(1, round(share * len(rows)))])


def shuffled_folds(data: Dataset, seed: int) -> list[Fold]:
    """As many folds as there are domains, drawn with no regard to them. They leak on purpose."""
    splitter = KFold(len(np.unique(data.domains)), shuffle=True, random_state=seed)
    return [Fold(number, *rows) for number, rows in enumerate(splitter.split(data.domains), 1)]


def imbalanced(data: Dataset, fold: Fold, major: object, seed: int) -> Fold:
    """The largest part of `fold` that takes 70% of its training windows from the domain `major`."""
    inside = data.domains[fold.train] == major
    parts = (fold.train[inside], MAJOR_SHARE), (fold.train[~inside], 1 - MAJOR_SHARE)
    total = min(len(rows) / share for rows, share in parts)
    train = np.concatenate([sample(rows, total * share / len(rows), seed) for rows, share in parts])
    return fold._replace(train=np.sort(train))


def keep_back(data: Dataset, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`rows` to train on, and a stretch of each domain's classes that does not overlap them."""
    train, kept, doubt = splits.keep_back(data.X[rows], labels_of(data)[rows], data.domains[rows])
    if doubt:
        raise InputError(
            f"the windows of {data.name} {doubt}; save them in the order in which they were cut, so that "
            "some can be kept back"
        )
    if not len(kept):
        raise InputError(
            f"{data.name} has too few windows of each domain's classes to keep some back; add more"
        )
    return rows[train], rows[kept]
