"""Representation Self-Challenging (Huang, Wang, Xing and Huang, ECCV 2020)."""

from hdsim.rivals.backend import Tensor, cross_entropy, nn, torch
from hdsim.rivals.cnn import CNN


class RSC(CNN):
    """Mutes the features that the true class leans on most, so that the others learn too.

    Each step mutes `feature_share` of the features in `batch_share` of the windows.
    """

    method = "rsc"

    def __init__(
        self,
        *,
        feature_share: float = 1 / 3,
        batch_share: float = 1 / 3,
        learning_rate: float = 2e-3,
        max_epochs: int = 50,
        patience: int = 5,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            learning_rate=learning_rate, max_epochs=max_epochs, patience=patience, random_state=random_state
        )
        self.feature_share = feature_share
        self.batch_share = batch_share

    def _backward(self, batch: Tensor, labels: Tensor) -> None:
        features, classifier = self.network_.features(batch), self.network_.classifier
        kept = challenge(features, labels, classifier, self.feature_share, self.batch_share)
        cross_entropy(classifier(features * kept), labels).backward()


@torch.no_grad()
def challenge(
    features: Tensor, labels: Tensor, classifier: nn.Linear, feature_share: float, batch_share: float
) -> Tensor:
    """1 for each feature of each window that is kept, 0 for each that is muted."""
    # The gradient of a class's score with respect to the features is that class's row of weights.
    steepest = classifier.weight.topk(round(feature_share * features.shape[1])).indices
    kept = torch.ones_like(classifier.weight).scatter_(1, steepest, 0)[labels]
    before, after = (classifier(z).softmax(1).gather(1, labels[:, None]) for z in (features, features * kept))
    least_hurt = (before - after)[:, 0].argsort(descending=True)[round(batch_share * len(labels)) :]
    return kept.index_fill_(0, least_hurt, 1)
