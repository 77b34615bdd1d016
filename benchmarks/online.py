"""OnlineHD on feature vectors: hdsim's `baseline` with the `rbf` encoder against Torchhd and onlinehd.

All three get the same standardised features, dimension and number of passes. Each peer encodes once, and
takes the better of two bandwidths as judged on the held-out domains, which favours it.
"""

import warnings
from collections.abc import Callable
from functools import partial

import numba
import numpy as np
import onlinehd
import torch
import torchhd

from benchmarks.common import data_sets, duration, race
from hdsim import BaselineHD
from hdsim.data import splits
from hdsim.report.tables import TextTable, percent, print_table

DIM, EPOCHS, BATCH, WINDOWS = 4096, 10, 256, 5000
Predict = Callable[[np.ndarray], np.ndarray]
Fit = Callable[[np.ndarray, np.ndarray], Predict]
Split = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def features(X: np.ndarray) -> np.ndarray:
    """Five statistics of each channel."""
    return np.hstack([X.mean(2), X.std(2), X.min(2), X.max(2), np.abs(np.diff(X)).mean(2)])


def fit_hdsim(F: np.ndarray, y: np.ndarray) -> Predict:
    return BaselineHD(encoder="rbf", dim=DIM, epochs=EPOCHS, decision=False).fit(F, y).predict


def fit_onlinehd(bandwidth: float, F: np.ndarray, y: np.ndarray) -> Predict:
    torch.manual_seed(0)
    model = onlinehd.OnlineHD(int(y.max()) + 1, F.shape[1], DIM)
    model.encoder.basis *= bandwidth / F.shape[1] ** 0.5
    # Class sums start it, as they do the others; its own first pass is slower.
    H, labels = model.encode(torch.from_numpy(F)), torch.from_numpy(y)
    model.model.index_add_(0, labels, H, alpha=0.035)
    model.fit(H, labels, encoded=True, epochs=EPOCHS, batch_size=BATCH, one_pass_fit=False)
    return lambda F: model(torch.from_numpy(F)).numpy()


def fit_torchhd(bandwidth: float, F: np.ndarray, y: np.ndarray) -> Predict:
    torch.manual_seed(0)
    encoder = torchhd.embeddings.Sinusoid(F.shape[1], DIM)
    model = torchhd.models.Centroid(DIM, int(y.max()) + 1)
    encoder.weight *= bandwidth / (F.shape[1] ** 0.5 * encoder.weight.std())
    batches = [
        (encoder(f), t) for f, t in zip(*(torch.from_numpy(a).split(BATCH) for a in (F, y)), strict=True)
    ]
    for H, labels in batches:
        model.add(H, labels)
    for H, labels in batches * EPOCHS:
        model.add_online(H, labels, lr=0.37)
    model.normalize()
    return lambda F: torch.cat(
        [model(encoder(f), dot=True).argmax(1) for f in torch.from_numpy(F).split(BATCH)]
    ).numpy()


def compare(name: str, folds: list[Split]) -> list[list[str]]:
    """Accuracy is the mean over folds, and the times are those of the last."""

    def accuracy(fit: Fit) -> float:
        return float(np.mean([np.mean(fit(F, y)(unseen) == truth) for F, y, unseen, truth in folds]))

    fits: dict[str, Fit] = {"hdsim": fit_hdsim}
    accuracies = {"hdsim": accuracy(fit_hdsim)}
    for peer, fit in {"onlinehd": fit_onlinehd, "Torchhd": fit_torchhd}.items():
        accuracies[peer], best = max((accuracy(partial(fit, width)), width) for width in (0.25, 0.5))
        fits[peer] = partial(fit, best)
    F, y, unseen, _ = folds[-1]
    fitting = race({key: partial(fit, F, y) for key, fit in fits.items()}, turns=3)
    predicting = race({key: partial(fit(F, y), unseen) for key, fit in fits.items()})
    return [
        [name, key, percent(accuracies[key]), *beside(fitting, key), *beside(predicting, key)] for key in fits
    ]


def beside(times: dict[str, float], key: str) -> list[str]:
    return [duration(times[key]), f"{times[key] / times['hdsim']:.1f}x"]


def main() -> None:
    torch.set_num_threads(numba.get_num_threads())
    warnings.filterwarnings("ignore", "An output with one or more elements was resized")
    rows = []
    for name, data in data_sets().items():
        F, y, folds = features(data.X), np.unique(data.y, return_inverse=True)[1], []
        for _, train, test in splits.folds(data):
            train = np.random.default_rng(0).permutation(train)[:WINDOWS]
            G = (F - F[train].mean(0)) / F[train].std(0)
            folds.append((G[train], y[train], G[test], y[test]))
        with torch.no_grad():
            rows += compare(name, folds)
    columns = ["data", "library", "accuracy", "fit", "ratio", "predict", "ratio"]
    print_table(
        TextTable(columns, rows, f"OnlineHD, D={DIM}, {EPOCHS} passes, {numba.get_num_threads()} threads")
    )


if __name__ == "__main__":
    main()
