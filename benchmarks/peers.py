"""Two strong classifiers of time series. Their results are slow to compute, so the job store keeps them."""

from collections.abc import Callable

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket
from scipy.linalg import cho_factor, cho_solve
from sklearn.ensemble import ExtraTreesClassifier

from hdsim import Dataset
from hdsim.core.jobs import Runner
from hdsim.data import splits

KERNELS = 4116
PENALTIES = (0.003, 0.03, 0.3, 3, 30)
BANDS = 8
Predict = Callable[[np.ndarray], np.ndarray]


def minirocket(
    X: np.ndarray, y: np.ndarray, domains: np.ndarray, penalties: tuple[float, ...] = PENALTIES
) -> Predict:
    """Ridge on standardised features, with the penalty that does best leaving out each training domain."""
    mean, deviation = X.mean(axis=(0, 2), keepdims=True), X.std(axis=(0, 2), keepdims=True)
    rocket = MiniRocket(n_kernels=KERNELS, n_jobs=-1, random_state=0)
    F = rocket.fit_transform((X - mean) / deviation)
    centre, spread = F.mean(axis=0), F.std(axis=0) + 1e-6
    F = (F - centre) / spread
    classes, labels = np.unique(y, return_inverse=True)
    prior = np.float32(np.bincount(labels) / len(y))
    Y = np.eye(len(classes), dtype=np.float32)[labels] - prior
    parts = [(F[domains == name], Y[domains == name]) for name in np.unique(domains)]
    grams = [part.T @ part for part, _ in parts]
    gram, moments = sum(grams), F.T @ Y

    def solved(gram: np.ndarray, moments: np.ndarray, penalty: float) -> np.ndarray:
        ridge = gram + np.diag(np.full(len(gram), penalty * len(y), np.float32))
        return cho_solve(cho_factor(ridge, overwrite_a=True), moments)

    def best(scores: np.ndarray) -> np.ndarray:
        return (scores + prior).argmax(axis=1)

    def validated(penalty: float) -> float:
        return sum(
            np.mean(best(part @ solved(gram - own, moments - part.T @ truth, penalty)) == best(truth))
            for (part, truth), own in zip(parts, grams, strict=True)
        )

    weights = solved(gram, moments, max(penalties, key=validated) if penalties[1:] else penalties[0])
    return lambda X: classes[best((rocket.transform((X - mean) / deviation) - centre) / spread @ weights)]


def statistics(X: np.ndarray) -> np.ndarray:
    """Each channel's moments, quantiles, roughness and band powers."""
    centred = X - X.mean(axis=2, keepdims=True)
    bands = np.array_split(np.abs(np.fft.rfft(centred)[:, :, 1:]) ** 2, BANDS, axis=2)
    columns = [X.mean(axis=2), X.std(axis=2), np.abs(np.diff(X)).mean(axis=2)]
    columns += [
        *np.quantile(X, (0, 0.25, 0.5, 0.75, 1), axis=2),
        *(np.log(b.sum(axis=2) + 1e-9) for b in bands),
    ]
    return np.hstack(columns)


def extra_trees(X: np.ndarray, y: np.ndarray, domains: np.ndarray) -> Predict:
    trees = ExtraTreesClassifier(200, n_jobs=-1, random_state=0).fit(statistics(X), y)
    return lambda X: trees.predict(statistics(X))


PEERS = {"MiniRocket, tuned ridge": minirocket, "ExtraTrees": extra_trees}


def fold_accuracy(peer: str, data: Dataset, fold: splits.Fold) -> float:
    predict = PEERS[peer](data.X[fold.train], data.y[fold.train], data.domains[fold.train])
    return float(np.mean(predict(data.X[fold.test]) == data.y[fold.test]))


def peer_accuracy(peer: str, data: Dataset) -> float:
    jobs = [(peer, data, fold) for fold in splits.folds(data)]
    return float(np.mean(Runner().map(fold_accuracy, jobs, peer, sources=())))
