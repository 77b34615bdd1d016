"""BaselineHD: one OnlineHD model over all domains."""

from hdsim.core.checks import check_int, check_real
from hdsim.core.progress import track
from hdsim.methods.base import HDClassifier
from hdsim.training.trainer import Trainer


class BaselineHD(HDClassifier):
    """OnlineHD (Hernandez-Cano et al., 2021), which ignores domains.

    epochs: passes of the update rule after the class sums.
    learning_rate: the paper's eta, for a hypervector and a class of equal length.
    """

    method = "baseline"
    uses_domains = False

    encoder: str = "ngram"
    dim: int = 4096
    epochs: int = 10
    learning_rate: float = 0.005

    def schedule(self, trainer: Trainer) -> None:
        train_epochs(trainer, self.epochs, self.learning_rate)


def train_epochs(trainer: Trainer, epochs: int, learning_rate: float) -> None:
    """Class sums, then passes of the update rule with the encoder left as drawn."""
    check_int("epochs", epochs, 0, 10_000)
    check_real("learning_rate", learning_rate, 0, 1)
    trainer.start(trainer.dims, generation=0)
    for _ in track(range(epochs), "epochs"):
        trainer.sweep(learning_rate)
    trainer.deploy()
