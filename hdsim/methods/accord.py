"""accord: keep the dimensions on which domains agree."""

import numpy as np

from hdsim.core.checks import check_choice, check_int, check_real
from hdsim.core.progress import track
from hdsim.methods.base import HDClassifier
from hdsim.training.examples import Training
from hdsim.training.sampling import balanced_rows, comparable_groups
from hdsim.training.trainer import Trainer

POOL_WINDOWS = 2048  #: The rounds draw on at most this many windows,
ROUND_WINDOWS = 1024  #: and each streams at most this many of them.


class Accord(HDClassifier):
    """Each round fits a model to each domain, and redraws the dimensions on which they agree least.

    rounds: the number of such rounds.
    regeneration_rate: the share of dimensions redrawn in each.
    regeneration: "agreement"; "random" and "none" are controls with as many passes.
    """

    method = "accord"

    encoder: str = "contrast"
    quantizer: str = "trained"
    orientation: str = "roughly-fixed"
    rounds: int = 28
    regeneration_rate: float = 0.25
    regeneration: str = "agreement"

    def _streamed(self, training: Training) -> Training:
        rows = np.sort(balanced_rows(training, self.seed_)[:POOL_WINDOWS])
        labels = training.labels[rows]
        return Training(training.X[rows], labels, comparable_groups(labels, training.domains[rows]))

    def schedule(self, trainer: Trainer) -> None:
        check_int("rounds", self.rounds, 0, 10_000)
        check_real("regeneration_rate", self.regeneration_rate, 0.001, 1)
        check_choice("regeneration", self.regeneration, ("agreement", "random", "none"))
        if len(self.domains_) == 1:
            self.notes_.append("there is one domain, so contiguous parts of each class stood in for domains")

        trainer.draw(trainer.dims, generation=0)
        for i in track(range(self.rounds), "rounds"):
            trainer.regress(ROUND_WINDOWS)
            if self.regeneration != "none":
                count = int(np.ceil(self.regeneration_rate * self.dim))
                worst = (
                    trainer.engine.rank("disagreement", count)
                    if self.regeneration == "agreement"
                    else trainer.random_dims(i, count)
                )
                trainer.draw(worst, generation=i + 1)
                trainer.history[-1]["regenerated"] = count
        trainer.regress(POOL_WINDOWS)
        trainer.deploy()
