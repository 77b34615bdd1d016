"""What can be told of overlap once windows are reduced to features, and their samples are gone.

Rows in a recording's order resemble their neighbours. Shuffled rows of overlapping windows have near twins
elsewhere in the file. Rows with neither are as good as independent.
"""

import numpy as np

from hdsim.data.overlap.altered import FEWEST_SAMPLES

#: Of a signal's variance, the place in the window explains less than this. Of a spectrum's it explains more.
_PLACE_EXPLAINS = 0.25
#: Neighbours that differ by less than this share of what any two rows of a class do are in order.
_ALIKE = 0.8
#: There are twins if the second share of rows is as close to another as the first share of independent rows.
_CLOSEST, _TWINS = 0.1, 0.25
#: Overlap makes the difference between rows grow about as their distance. Past this power, it has ended.
_GROWTH = 0.3
_FEWEST_ROWS = 10
_MOST_FEATURES = 512
#: Weaker principal components are mostly noise, which would hide twins.
_COMPONENTS = 12
_PROBES = 200


def are_features(X: np.ndarray) -> bool:
    """Whether the last axis holds too few values, or too unlike ones, to be taken for time."""
    if X.shape[2] < FEWEST_SAMPLES:
        return True
    some = X[np.random.default_rng(0).permutation(len(X))[:_PROBES]].astype(float)
    explained = some.mean(axis=0).var(axis=1) / np.maximum(some.var(axis=(0, 2)), np.finfo(float).tiny)
    return bool(np.median(explained) > _PLACE_EXPLAINS)


def by_class(X: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """The rows of each class that is large enough to judge, as centred ranks, which tame outliers."""
    from scipy.stats import rankdata

    rows = X.reshape(len(X), -1)
    rows = rows[:, np.random.default_rng(0).permutation(rows.shape[1])[:_MOST_FEATURES]]
    classes = (rows[y == label] for label in np.unique(y))
    return [(rankdata(each, axis=0) - 0.5) / len(each) - 0.5 for each in classes if len(each) >= _FEWEST_ROWS]


def reach(classes: list[np.ndarray]) -> int:
    """How many rows on each side may overlap a row, or 0 if the order is not a recording's."""

    def difference(apart: int) -> float:
        return float(np.concatenate([np.square(rows[apart:] - rows[:-apart]) for rows in classes]).mean())

    if not classes or difference(1) >= _ALIKE * 2 * np.square(np.concatenate(classes)).mean():
        return 0
    apart, farthest = 1, max(map(len, classes)) // _FEWEST_ROWS
    while apart < farthest and difference(2 * apart) > 2**_GROWTH * difference(apart):
        apart *= 2
    return apart


def have_twins(classes: list[np.ndarray]) -> bool:
    """Whether rows lie closer to their nearest than rows drawn independently with the same spread do."""
    rng, close = np.random.default_rng(0), []
    for rows in classes:
        rows = rng.permutation(np.unique(rows, axis=0))
        if len(rows) >= _FEWEST_ROWS:
            components = (
                rows @ np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False).Vh[:_COMPONENTS].T
            )
            by_chance = _nearest(rng.permuted(components, axis=0))
            close += (_nearest(components) < np.quantile(by_chance, _CLOSEST)).tolist()
    return sum(close) > _TWINS * len(close) + _FEWEST_ROWS


def _nearest(rows: np.ndarray) -> np.ndarray:
    """The distance from each of the first rows to the nearest other."""
    from scipy.spatial.distance import cdist

    return np.partition(cdist(rows[:_PROBES], rows), 1, axis=1)[:, 1]
