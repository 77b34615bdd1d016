"""Faults while a model learns: bit flips in the accumulators."""

import numpy as np

from hdsim.engine.cpu import CachedWindows, CpuEngine
from hdsim.faults.memory import StoredMemory
from hdsim.faults.models import Seed, bernoulli, stream
from hdsim.model.config import Config
from hdsim.model.memory import Field, Layout, Table
from hdsim.model.trained import InputScaling


def accumulator_layout(config: Config) -> Layout:
    """The accumulators of all domain models. They have no check bits."""
    sums = Field("sum", config.accumulator_bits, signed=True)
    return Layout(config.domains * config.classes * config.dim, (sums,), "none", config.word_bits)


class FaultyEngine(CpuEngine):
    """Inverts each accumulator bit with probability `rate` after every pass. `flips` counts them."""

    def __init__(self, config: Config, scaling: InputScaling, rate: float, seed: Seed) -> None:
        super().__init__(config, scaling)
        self.rate, self.flips, self._rng = rate, 0, stream(seed, "accumulator")

    def train(self, windows: CachedWindows, rows: np.ndarray, rate: int) -> int:
        updates = super().train(windows, rows, rate)
        self._strike(self.models)
        return updates

    def regress(self, windows: CachedWindows, rows: np.ndarray) -> None:
        super().regress(windows, rows)
        self._strike(self.models)

    def _strike(self, sums: np.ndarray) -> None:
        layout = accumulator_layout(self.config)
        hits = bernoulli(sums.size * layout.row_bits, self.rate, self._rng)
        sums[...] = (
            StoredMemory(layout, Table({"sum": sums.reshape(-1, 1)})).read(hits)["sum"].reshape(sums.shape)
        )
        self.flips += len(hits)
