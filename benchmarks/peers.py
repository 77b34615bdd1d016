"""Strong classifiers of time series. Their results are slow to compute, so the job store keeps them."""

from collections.abc import Callable

import numba
import numpy as np
import torch
from aeon.transformations.collection.convolution_based import HydraTransformer, MiniRocket, MultiRocket
from sklearn.ensemble import ExtraTreesClassifier
from torch import nn

from benchmarks.ridge import PENALTIES, ridge
from hdsim import Dataset
from hdsim.core.jobs import Runner
from hdsim.data import splits
from hdsim.model.encoders.taps import Contrast
from hdsim.training.examples import Training
from hdsim.training.orientation import units_among
from hdsim.training.variation import with_variation

KERNELS, MULTI_KERNELS = 4116, 1848
BANDS = 8
#: Each of the CNN's layers: its channels, the length of its kernel and its stride.
LAYERS = ((32, 7, 2), (64, 5, 2), (96, 5, 2), (128, 3, 1))
STEPS, BATCH = 2400, 64
Predict = Callable[[np.ndarray], np.ndarray]


def standardiser(X: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    mean, deviation = X.mean(axis=(0, 2), keepdims=True), X.std(axis=(0, 2), keepdims=True)
    return lambda X: (X - mean) / deviation


def minirocket(data: Dataset, penalties: tuple[float, ...] = PENALTIES) -> Predict:
    scaled, rocket = (
        standardiser(data.X),
        MiniRocket(n_kernels=KERNELS, n_jobs=numba.get_num_threads(), random_state=0),
    )
    classify = ridge(rocket.fit_transform(scaled(data.X)), data.y, data.domains, penalties)
    return lambda X: classify(rocket.transform(scaled(X)))


def multirocket_hydra(data: Dataset) -> Predict:
    """Hydra's counts enter by their square roots, as its authors scale them."""
    scaled = standardiser(data.X)
    rocket = MultiRocket(n_kernels=MULTI_KERNELS, n_jobs=numba.get_num_threads(), random_state=0).fit(
        scaled(data.X)
    )
    hydra = HydraTransformer(n_jobs=torch.get_num_threads(), random_state=0).fit(scaled(data.X))

    def features(X: np.ndarray) -> np.ndarray:
        counts = np.asarray(hydra.transform(scaled(X)))
        return np.hstack([rocket.transform(scaled(X)), np.sqrt(counts.clip(min=0))], dtype=np.float32)

    classify = ridge(features(data.X), data.y, data.domains, (0.03, 0.3, 3))
    return lambda X: classify(features(X))


def turned_cnn(data: Dataset) -> Predict:
    """Each epoch's windows are turned and rescaled afresh, by the rule that accord trains with."""
    torch.manual_seed(0)
    scaled, (classes, labels) = standardiser(data.X), np.unique(data.y, return_inverse=True)
    layers, width = [], data.X.shape[1]
    for channels, length, stride in LAYERS:
        layers += [
            nn.Conv1d(width, channels, length, stride, length // 2),
            nn.BatchNorm1d(channels),
            nn.ReLU(),
        ]
        width = channels
    network = nn.Sequential(
        *layers, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Dropout(0.2), nn.Linear(width, len(classes))
    )
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=STEPS)

    def batches():
        front_end, training = units_among(data.channels, None), Training(data.X, labels, data.domains)
        for epoch in range(STEPS):
            X, y, _ = with_variation(training, front_end, Contrast.gain_spread, epoch)
            for rows in torch.randperm(len(X)).split(BATCH)[:-1]:
                yield torch.from_numpy(scaled(X[rows])), torch.from_numpy(y[rows])

    for _, (X, y) in zip(range(STEPS), batches(), strict=False):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(X), y, label_smoothing=0.1).backward()
        optimiser.step()
        schedule.step()
    network.eval().requires_grad_(False)
    return lambda X: classes[network(torch.from_numpy(scaled(X))).argmax(dim=1).numpy()]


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


def extra_trees(data: Dataset) -> Predict:
    trees = ExtraTreesClassifier(200, n_jobs=numba.get_num_threads(), random_state=0).fit(
        statistics(data.X), data.y
    )
    return lambda X: trees.predict(statistics(X))


PEERS = {
    "MiniRocket": minirocket,
    "MultiRocket with Hydra": multirocket_hydra,
    "CNN, trained with turns": turned_cnn,
    "ExtraTrees": extra_trees,
}


def fold_accuracy(peer: str, data: Dataset, fold: splits.Fold) -> float:
    predict = PEERS[peer](data.subset(fold.train))
    return float(np.mean(predict(data.X[fold.test]) == data.y[fold.test]))


def peer_accuracy(peer: str, data: Dataset) -> float:
    jobs = [(peer, data, fold) for fold in splits.folds(data)]
    return float(np.mean(Runner().map(fold_accuracy, jobs, peer, sources=())))
