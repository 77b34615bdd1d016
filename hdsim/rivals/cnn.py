"""Plain training of the shared CNN. Each other rival changes one step of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from itertools import islice
from typing import Any, ClassVar

import numpy as np

from hdsim.core.checks import check_int, check_real
from hdsim.core.errors import InputError
from hdsim.core.progress import track
from hdsim.core.windows import check_finite
from hdsim.data.splits import keep_back
from hdsim.methods.estimator import WindowClassifier
from hdsim.rivals.backend import Tensor, cross_entropy, nn, torch
from hdsim.rivals.network import Network
from hdsim.training.examples import Training

BATCH = 128
#: An epoch has at least this many steps, so that a small training set is not stopped untrained.
FEWEST_STEPS = 20
PREDICT_BATCH = 256

#: The check, lowest and highest value of every rival's settings.
RANGES: dict[str, tuple[Callable[..., None], float, float]] = {
    "learning_rate": (check_real, 1e-9, 1),
    "max_epochs": (check_int, 1, 100_000),
    "patience": (check_int, 1, 100_000),
    "feature_share": (check_real, 0, 1),
    "batch_share": (check_real, 0, 1),
    "agreement": (check_real, 0, 1),
    "adaptation_rate": (check_real, 0, 1),
    "adversary_weight": (check_real, 0, 100),
}


class CNN(WindowClassifier):
    """The shared CNN trained by Adam on the pooled domains, keeping its best epoch.

    Training stops after `patience` epochs with no better accuracy on windows that are kept back, and
    overlap none that it learns from. After `fit`: `network_`, and `history_`, that accuracy after each epoch.
    """

    method = "cnn"
    #: Whether a batch is (domains, windows), with as many from each domain, or drawn from the pool.
    _by_domain: ClassVar[bool] = False

    def __init__(
        self,
        *,
        learning_rate: float = 2e-3,
        max_epochs: int = 50,
        patience: int = 5,
        random_state: int | None = 0,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.patience = patience
        self.random_state = random_state

    def _backward(self, batch: Tensor, labels: Tensor) -> None:
        """Leave the gradient of one step on the parameters."""
        cross_entropy(self.network_(batch), labels).backward()

    @contextmanager
    def _trainable(self, rng: np.random.Generator) -> Iterator[list[nn.Parameter]]:
        """The parameters to learn. A rival sets up and drops here what only its training needs."""
        yield list(self.network_.parameters())

    def _fit(self, training: Training, restarts: np.ndarray | None) -> None:
        self._check_settings()
        rng = np.random.default_rng(self.seed_)
        self.network_ = network = self._new_network()
        network.calibrate(training.X)
        X, labels = network.prepare(training.X), torch.from_numpy(training.labels)
        train, validate, doubt = keep_back(training.X, training.labels, training.domains)
        if doubt:
            self.notes_.append(f"the windows {doubt}, so those that decide when to stop may overlap the rest")
        if not len(validate):
            self.notes_.append("too few windows to keep some back; stopped on the training accuracy")
            validate = train
        batches = _batches(train, training.domains[train] if self._by_domain else None, rng)
        steps = max(FEWEST_STEPS, len(train) // BATCH)
        self.history_: list[float] = []
        with self._trainable(rng) as parameters:
            optimizer = torch.optim.Adam(parameters, self.learning_rate, fused=True)
            for epoch in track(range(self.max_epochs), f"Training {self.method}"):
                network.train()
                for rows in islice(batches, steps):
                    optimizer.zero_grad()
                    self._backward(X[rows], labels[rows])
                    optimizer.step()
                network.eval()
                self.history_.append(_accuracy(network, X, labels, validate))
                waited = epoch - np.argmax(self.history_)
                if waited == 0:
                    best = deepcopy(network.state_dict())
                if waited == self.patience:
                    break
        network.load_state_dict(best)
        network.zero_grad()

    def _scores(self, windows: np.ndarray) -> np.ndarray:
        check_finite(windows)
        scores = np.empty((len(windows), len(self.classes_)), np.float32)
        with torch.inference_mode():
            for first in range(0, len(windows), PREDICT_BATCH):
                rows = slice(first, first + PREDICT_BATCH)
                scores[rows] = self.network_(self.network_.prepare(windows[rows])).numpy()
        return scores

    def _state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        arrays = {name: value.numpy() for name, value in self.network_.state_dict().items()}
        return {"history": self.history_, "seed": self.seed_}, arrays

    def _restore(self, state: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self._check_settings()
        self.history_ = state["history"]
        self.seed_ = state["seed"] if "seed" in state else self.get_params()["random_state"]
        check_int("random_state", self.seed_, 0, 2**32 - 1)
        self.network_ = self._new_network().eval()
        try:
            self.network_.load_state_dict({name: torch.from_numpy(value) for name, value in arrays.items()})
        except RuntimeError:
            raise InputError("the model's weights do not fit its network; copy it again or retrain") from None

    def _new_network(self) -> Network:
        channels, samples = self.window_shape_
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed_)
            return Network(channels, samples, len(self.classes_))

    def _check_settings(self) -> None:
        for name, (check, low, high) in RANGES.items():
            if hasattr(self, name):
                check(name, getattr(self, name), low, high)


def _draws(rows: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Endless batches of `size` rows, from one shuffle of `rows` after another."""
    pending = rows[:0]
    while True:
        while len(pending) < size:
            pending = np.concatenate([pending, rng.permutation(rows)])
        yield pending[:size]
        pending = pending[size:]


def _batches(rows: np.ndarray, domains: np.ndarray | None, rng: np.random.Generator) -> Iterator[Tensor]:
    if domains is None:
        return map(torch.from_numpy, _draws(rows, BATCH, rng))
    groups = [rows[domains == domain] for domain in np.unique(domains)]
    # Batch norm needs more than a few windows of each domain.
    size = max(16, BATCH // len(groups))
    streams = [_draws(group, size, rng) for group in groups]
    return (torch.from_numpy(np.stack(parts)) for parts in zip(*streams, strict=True))


def _accuracy(network: Network, X: Tensor, labels: Tensor, rows: np.ndarray) -> float:
    with torch.inference_mode():
        parts = torch.from_numpy(rows).split(PREDICT_BATCH)
        return sum(int((network(X[part]).argmax(1) == labels[part]).sum()) for part in parts) / len(rows)
