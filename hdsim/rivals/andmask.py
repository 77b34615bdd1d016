"""The AND-mask (Parascandolo, Neitz, Orvieto, Gresele and Schölkopf, ICLR 2021)."""

import numpy as np

from hdsim.rivals.backend import Tensor, cross_entropy, torch
from hdsim.rivals.cnn import CNN
from hdsim.training.examples import Training


class ANDMask(CNN):
    """Moves a weight only where the domains' gradients agree in sign.

    `agreement` is the paper's tau: the least magnitude of the mean sign over domains.
    """

    method = "andmask"
    _by_domain = True

    def __init__(
        self,
        *,
        agreement: float = 0.5,
        learning_rate: float = 2e-3,
        max_epochs: int = 50,
        patience: int = 5,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            learning_rate=learning_rate, max_epochs=max_epochs, patience=patience, random_state=random_state
        )
        self.agreement = agreement

    def _fit(self, training: Training, restarts: np.ndarray | None) -> None:
        if len(self.domains_) == 1:
            self.notes_.append("one domain always agrees with itself, so no gradient was masked for conflict")
        super()._fit(training, restarts)

    def _backward(self, batch: Tensor, labels: Tensor) -> None:
        parameters = list(self.network_.parameters())
        by_domain = [
            torch.autograd.grad(cross_entropy(self.network_(windows), truth), parameters)
            for windows, truth in zip(batch, labels, strict=True)
        ]
        for parameter, *gradients in zip(parameters, *by_domain, strict=True):
            parameter.grad = agreed(torch.stack(gradients), self.agreement)


def agreed(gradients: Tensor, agreement: float) -> Tensor:
    """The mean of one layer's (domains, ...) gradients where they agree, over the share that does."""
    mask = gradients.sign().sum(0).abs_().ge_(agreement * len(gradients))
    return gradients.mean(0).mul_(mask).div_(mask.mean() + 1e-10)
