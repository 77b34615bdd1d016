"""Multisource domain adversarial networks (Zhao, Zhang, Wu, Moura, Costeira and Gordon, 2018)."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hdsim.core.errors import InputError
from hdsim.core.windows import as_windows, check_finite
from hdsim.methods.estimator import Windows
from hdsim.rivals.backend import Tensor, cross_entropy, nn, torch
from hdsim.rivals.cnn import CNN
from hdsim.rivals.network import FEATURES

#: The paper's gamma: how closely the smoothed maximum follows the worst domain.
SHARPNESS = 10.0


class MDAN(CNN):
    """Learns features in which no training domain can be told from the unlabelled target windows.

    This is the paper's soft version. `adversary_weight` is its mu.
    """

    method = "mdan"
    sees_target = True
    _by_domain = True

    def __init__(
        self,
        *,
        adversary_weight: float = 0.01,
        learning_rate: float = 2e-3,
        max_epochs: int = 50,
        patience: int = 5,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            learning_rate=learning_rate, max_epochs=max_epochs, patience=patience, random_state=random_state
        )
        self.adversary_weight = adversary_weight

    def fit(
        self,
        X: Windows,
        y: ArrayLike | None = None,
        domains: ArrayLike | None = None,
        target: ArrayLike | None = None,
    ) -> Self:
        """Train on `X` and `y`, adapting to the unlabelled windows `target` if they are given."""
        self._target = None if target is None else as_windows(target)
        try:
            return super().fit(X, y, domains)
        finally:
            del self._target

    @contextmanager
    def _trainable(self, rng: np.random.Generator) -> Iterator[list[nn.Parameter]]:
        parameters = list(self.network_.parameters())
        if self._target is None:
            self.notes_.append("no target windows were given, so it trained without domain adversaries")
            yield parameters
            return
        if self._target.shape[1:] != self.window_shape_:
            raise InputError(
                f"target windows must have the shape {self.window_shape_}, got {self._target.shape[1:]}"
            )
        check_finite(self._target)
        self._adversaries = Adversaries(len(self.domains_), self.network_.prepare(self._target), rng)
        yield [*parameters, *self._adversaries.parameters()]
        del self._adversaries

    def _backward(self, batch: Tensor, labels: Tensor) -> None:
        domains, size = labels.shape
        if self._target is not None:
            batch = torch.cat([batch, self._adversaries.draw(size)[None]])
        features = self.network_.features(batch.flatten(0, 1)).unflatten(0, (-1, size))
        logits = self.network_.classifier(features[:domains])
        losses = cross_entropy(logits.mT, labels, reduction="none").mean(1)
        if self._target is not None:
            losses = losses + self.adversary_weight * self._adversaries(features[:domains], features[domains])
        (torch.logsumexp(SHARPNESS * losses, 0) / SHARPNESS).backward()


class Adversaries(nn.Module):
    """One linear classifier for each training domain, telling its features from the target's."""

    def __init__(self, domains: int, target: Tensor, rng: np.random.Generator) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(domains, FEATURES, 1))
        self.bias = nn.Parameter(torch.zeros(domains, 1, 1))
        self.target, self.rng = target, rng

    def draw(self, size: int) -> Tensor:
        """`size` target windows at random."""
        return self.target[self.rng.integers(len(self.target), size=size)]

    def forward(self, sources: Tensor, target: Tensor) -> Tensor:
        """Each classifier's loss. Its gradient reaches the features reversed, so they learn to fool it."""
        source_logits, target_logits = (
            (2 * features.detach() - features) @ self.weight + self.bias for features in (sources, target)
        )
        return (nn.functional.softplus(-source_logits) + nn.functional.softplus(target_logits)).mean((1, 2))
