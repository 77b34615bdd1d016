"""The steps that the schedules are written in."""

import numpy as np

from hdsim.engine.protocol import Engine
from hdsim.model.generator import shuffled
from hdsim.training.examples import Training

CALIBRATION_WINDOWS = 512


class Trainer:
    """An engine with its training windows. `history` gains an entry for each pass."""

    def __init__(self, engine: Engine, training: Training, seed: int) -> None:
        self.engine, self.config, self.training, self.seed = engine, engine.config, training, seed
        count = len(training.X)
        self.windows = engine.windows(*training)
        self.rows, self.dims = np.arange(count), np.arange(self.config.dim)
        self.calibration_rows = shuffled(seed, 0, count)[
            : min(CALIBRATION_WINDOWS, 1 << count.bit_length() - 1)
        ]
        #: The number of windows of each class in each domain.
        self.counts = np.zeros((self.config.domains, self.config.classes), np.int64)
        np.add.at(self.counts, (training.domains, training.labels), 1)
        self.history: list[dict[str, float]] = []
        engine.prepare(self.windows, self.calibration_rows)

    @property
    def comparable(self) -> bool:
        """Whether some class occurs in two domains, without which domains cannot be compared."""
        return bool((np.count_nonzero(self.counts, axis=0) > 1).any())

    def draw(self, dims: np.ndarray, generation: int) -> None:
        """Draw and calibrate `dims`."""
        self.engine.regenerate(dims, self.seed, generation)
        self.engine.calibrate(self.windows, self.calibration_rows, dims)

    def start(self, dims: np.ndarray, generation: int) -> None:
        """Draw `dims`, and start their columns from the class sums."""
        self.draw(dims, generation)
        self.engine.bundle(self.windows, self.rows, dims, self.config.bundle_step(int(self.counts.max())))
        self.engine.normalise(dims)

    def sweep(self, learning_rate: float) -> None:
        """Algorithm 1: one pass of the OnlineHD rule in a fresh order, then normalisation."""
        order = shuffled(self.seed, 1 + 2 * len(self.history), len(self.rows))
        updates = self.engine.train(self.windows, order, self.config.rate(learning_rate))
        self.engine.normalise(self.dims)
        self.history.append({"updates": updates, "accuracy": 1 - updates / len(order), "regenerated": 0})

    def regress(self, count: int) -> None:
        """Learn the domain models afresh from at most `count` windows, each of which is an update."""
        order = shuffled(self.seed, 1 + 2 * len(self.history), len(self.rows))[:count]
        self.engine.regress(self.windows, order)
        self.history.append({"updates": len(order), "regenerated": 0})

    def random_dims(self, round_: int, count: int) -> np.ndarray:
        """The control for a ranking."""
        return np.sort(shuffled(self.seed, 2 + 2 * round_, self.config.dim)[:count])

    def deploy(self) -> None:
        """Weigh the domain models by their sizes, and write the class memory."""
        self.engine.ensemble(self.counts.sum(axis=1))
        self.engine.quantize()
