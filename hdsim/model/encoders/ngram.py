"""Level hypervectors, rotated and bound over n samples, then bound to a sensor signature and bundled."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hdsim.core.checks import check_int
from hdsim.model.config import Config
from hdsim.model.encoders import EncoderSpec
from hdsim.model.generator import draw
from hdsim.model.memory import Field


@dataclass(frozen=True)
class Ngram(EncoderSpec):
    """A row holds the `n` columns of the level table that rotation brings to its dimension.

    A column is -1 below its `switch` level and +1 from there up, so 0 means that H_min and H_max agree.
    `negate` is the dimension's bit of each sensor's signature.
    """

    name = "ngram"
    n: int = 3
    level_bits: int = 5

    @classmethod
    def suited(cls, channels: int, samples: int) -> dict[str, Any]:
        return {"n": min(cls.n, samples)}

    def check(self, config: Config) -> None:
        check_int("n", self.n, 1, min(8, config.samples))
        check_int("level_bits", self.level_bits, 1, min(7, config.input_bits))

    def positions(self, config: Config) -> int:
        return config.samples - self.n + 1

    def fields(self, config: Config) -> tuple[Field, ...]:
        return Field("switch", self.level_bits, self.n), Field("negate", 1, config.channels)

    def raw_bits(self, config: Config) -> int:
        return (config.channels * self.positions(config)).bit_length() + 1

    def draw(self, config: Config, seed: int, dims: np.ndarray, generation: int) -> dict[str, np.ndarray]:
        rotations = np.arange(self.n - 1, -1, -1)
        columns = draw(seed, (dims[:, None] - rotations) % config.dim, generation, 0)
        channels = np.arange(config.channels)
        signatures = draw(seed, dims[:, None], generation, 1 + channels[::32] // 32)
        return {
            "switch": (columns & 1) * (columns >> 1 & (1 << self.level_bits) - 1),
            "negate": signatures[:, channels // 32] >> channels % 32 & 1,
        }
