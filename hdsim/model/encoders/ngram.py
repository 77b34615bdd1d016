"""Level hypervectors, rotated and bound over n samples, then bound to a sensor signature and bundled."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hdsim.core.checks import check_int
from hdsim.model.encoders.spec import EncoderSpec
from hdsim.model.generator import draw
from hdsim.model.memory import Field

if TYPE_CHECKING:
    from hdsim.model.design import Design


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

    def check(self, design: Design) -> None:
        check_int("n", self.n, 1, min(8, design.samples))
        check_int("level_bits", self.level_bits, 1, min(7, design.input_bits))

    def positions(self, design: Design) -> int:
        return design.samples - self.n + 1

    def fields(self, design: Design) -> tuple[Field, ...]:
        return Field("switch", self.level_bits, self.n), Field("negate", 1, design.channels)

    def raw_bits(self, design: Design) -> int:
        return (design.channels * self.positions(design)).bit_length() + 1

    def draw(self, design: Design, seed: int, dims: np.ndarray, generation: int) -> dict[str, np.ndarray]:
        rotations = np.arange(self.n - 1, -1, -1)
        columns = draw(seed, (dims[:, None] - rotations) % design.dim, generation, 0)
        channels = np.arange(design.channels)
        signatures = draw(seed, dims[:, None], generation, 1 + channels[::32] // 32)
        return {
            "switch": (columns & 1) * (columns >> 1 & (1 << self.level_bits) - 1),
            "negate": signatures[:, channels // 32] >> channels % 32 & 1,
        }
