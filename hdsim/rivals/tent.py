"""TENT: test-time entropy minimisation (Wang, Shelhamer, Liu, Olshausen and Darrell, ICLR 2021)."""

from copy import deepcopy

import numpy as np

from hdsim.core.windows import check_finite
from hdsim.rivals.backend import nn, torch
from hdsim.rivals.cnn import CNN

TEST_BATCH = 200
#: Fewer windows than this give no usable batch statistics, and are predicted without adapting.
FEWEST_WINDOWS = 64


class Tent(CNN):
    """Trains plainly, then adapts its batch norm to the unlabelled windows of each `predict` call.

    Each call starts from the trained network, and should hold a mix of classes from one domain.
    `adaptation_rate` is the learning rate of the one Adam step that follows each batch.
    """

    method = "tent"
    sees_target = True

    def __init__(
        self,
        *,
        adaptation_rate: float = 1e-3,
        learning_rate: float = 2e-3,
        max_epochs: int = 50,
        patience: int = 5,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            learning_rate=learning_rate, max_epochs=max_epochs, patience=patience, random_state=random_state
        )
        self.adaptation_rate = adaptation_rate

    def _scores(self, windows: np.ndarray) -> np.ndarray:
        if len(windows) < FEWEST_WINDOWS:
            return super()._scores(windows)
        check_finite(windows)
        network = deepcopy(self.network_).train().requires_grad_(False)
        norms = [layer for layer in network.modules() if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d)]
        adapted = [parameter.requires_grad_() for layer in norms for parameter in layer.parameters()]
        optimizer = torch.optim.Adam(adapted, self.adaptation_rate, fused=True)
        scores = np.empty((len(windows), len(self.classes_)), np.float32)
        # Recordings come one class at a time, and the statistics of one class would erase it.
        order = np.random.default_rng(self.seed_).permutation(len(windows))
        for rows in np.array_split(order, -(-len(order) // TEST_BATCH)):
            logits = network(network.prepare(windows[rows]))
            scores[rows] = logits.detach().numpy()
            optimizer.zero_grad()
            entropy = -(logits.softmax(1) * logits.log_softmax(1)).sum(1)
            entropy.mean().backward()
            optimizer.step()
        return scores
