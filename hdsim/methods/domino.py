"""DOMINO: regenerate the dimensions on which domain models differ."""

import math

from hdsim.core.checks import check_choice, check_int, check_real
from hdsim.core.progress import track
from hdsim.methods.base import HDClassifier
from hdsim.training.trainer import Trainer


class Domino(HDClassifier):
    """DOMINO (Wang, Chen and Al Faruque, 2023).

    dim: the physical dimension, D.
    effective_dim: D*, the number of dimensions ever drawn; None is 8 D.
    regeneration_rate: R, the share of dimensions redrawn in each round.
    learning_rate: eta, for a hypervector and a class of equal length.
    regeneration: "variance" is the paper's filter; "random" and "none" are controls with as many passes.
    """

    method = "domino"

    encoder: str = "rbf"
    effective_dim: int | None = None
    regeneration_rate: float = 0.25
    learning_rate: float = 0.005
    regeneration: str = "variance"

    def schedule(self, trainer: Trainer) -> None:
        check_real("learning_rate", self.learning_rate, 0, 1)
        check_choice("regeneration", self.regeneration, ("variance", "random", "none"))
        rounds, count = regeneration_plan(self.dim, self.effective_dim, self.regeneration_rate)
        regeneration = self.regeneration
        if regeneration == "variance" and not trainer.comparable:
            self.notes_.append("no class occurs in two domains, so no dimension was regenerated")
            regeneration = "none"

        trainer.start(trainer.dims, generation=0)
        for i in track(range(rounds), "rounds"):
            trainer.sweep(self.learning_rate)  # Algorithm 1
            if regeneration != "none":
                variant = (
                    trainer.engine.rank("variance", count)  # Algorithm 2
                    if regeneration == "variance"
                    else trainer.random_dims(i, count)
                )
                trainer.start(variant, generation=i + 1)
                trainer.history[-1]["regenerated"] = count
        trainer.sweep(self.learning_rate)
        trainer.deploy()


def regeneration_plan(dim: int, effective_dim: int | None, rate: float) -> tuple[int, int]:
    """The number of rounds, and of dimensions redrawn in each: D* = D + D R rounds."""
    check_real("regeneration_rate", rate, 0.001, 1)
    effective_dim = 8 * dim if effective_dim is None else effective_dim
    check_int("effective_dim", effective_dim, dim, 1024 * dim)
    count = dim - math.floor(round((1 - rate) * dim, 9))
    return math.ceil((effective_dim - dim) / count), count
