"""The training sets of the papers' experiments, cut from leave-one-domain-out folds."""

import numpy as np
from sklearn.model_selection import KFold

from hdsim.data import Dataset
from hdsim.data.splits import Fold, folds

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
    """`rows` to train on, and a stretch of each domain's classes that shares no sample with them."""
    train, kept = [], []
    for domain in np.unique(data.domains[rows]):
        members = rows[data.domains[rows] == domain]
        last = folds(data.subset(members))[-1]
        train.append(members[last.train])
        kept.append(members[last.test])
    return np.sort(np.concatenate(train)), np.sort(np.concatenate(kept))
