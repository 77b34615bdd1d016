"""Ridge regression to one-hot labels, with the penalty that does best leaving out each training domain."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve

PENALTIES = (0.003, 0.03, 0.3, 3, 30)  #: for each training window, on standardised features


def _solved(gram: np.ndarray, right: np.ndarray, penalty: float) -> np.ndarray:
    ridge = gram.copy()
    ridge[np.diag_indices(len(ridge))] += penalty
    return cho_solve(cho_factor(ridge.T, overwrite_a=True, check_finite=False), right, check_finite=False)


def ridge(
    F: np.ndarray, y: np.ndarray, domains: np.ndarray, penalties: tuple[float, ...] = PENALTIES
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from features to labels. `F` is overwritten. It solves with the smaller Gram matrix."""
    centre, spread = F.mean(axis=0), F.std(axis=0) + 1e-6
    F -= centre
    F /= spread
    classes, labels = np.unique(y, return_inverse=True)
    prior = np.float32(np.bincount(labels) / len(y))
    Y = np.eye(len(classes), dtype=np.float32)[labels] - prior
    wide, strengths = F.shape[1] > len(F), [penalty * len(y) for penalty in penalties]
    gram = F @ F.T if wide else F.T @ F

    def validated(own: np.ndarray) -> list[float]:
        if wide:
            rest, across = gram[np.ix_(~own, ~own)], gram[np.ix_(own, ~own)]
            right = Y[~own]
        else:
            across = F[own]
            rest, right = gram - across.T @ across, F.T @ Y - across.T @ Y[own]
        scores = (across @ _solved(rest, right, strength) + prior for strength in strengths)
        return [np.mean(each.argmax(axis=1) == labels[own]) for each in scores]

    best = strengths[0]
    if strengths[1:]:
        best = strengths[np.sum([validated(domains == name) for name in np.unique(domains)], axis=0).argmax()]
    weights = F.T @ _solved(gram, Y, best) if wide else _solved(gram, F.T @ Y, best)
    return lambda F: classes[((F - centre) / spread @ weights + prior).argmax(axis=1)]
