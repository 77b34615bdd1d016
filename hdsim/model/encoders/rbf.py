"""cos(B.F + c) sin(B.F), where F is the linearly interpolated n-gram encoding."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hdsim.core.checks import check_int, check_real
from hdsim.model.config import Config, Scale
from hdsim.model.encoders import EncoderSpec, scale_fields
from hdsim.model.generator import draw
from hdsim.model.memory import Field

BASE_BITS = 4
BASE_VARIANCE = 15
PHASE_BITS = 10
GAIN_SHIFT = 20
AMPLITUDE = 2047
#: One turn of the sine, the only copy of the table.
SINE = np.rint(AMPLITUDE * np.sin(2 * np.pi * np.arange(1 << PHASE_BITS) / (1 << PHASE_BITS))).astype(
    np.int32
)


@dataclass(frozen=True)
class Rbf(EncoderSpec):
    """A row holds B as codes q of value 2q + 1, binomial and so nearly Gaussian, and c in 1/1024 turns.

    `bandwidth` is the standard deviation of B.F, in radians.
    """

    name = "rbf"
    n: int = 3
    bandwidth: float = 0.5

    @property
    def defaults(self) -> dict[str, Any]:
        # Products gain from a tight range, in which quiet signals still vary; plain features only lose.
        return {"input_range": 4.0 if self.n == 1 else 1.0}

    @classmethod
    def suited(cls, channels: int, samples: int) -> dict[str, Any]:
        return {"n": min(cls.n, samples)}

    def check(self, config: Config) -> None:
        check_int("n", self.n, 1, min(4, config.samples))
        check_real("bandwidth", self.bandwidth, 0.01, 4)

    def positions(self, config: Config) -> int:
        return config.samples - self.n + 1

    def features(self, config: Config) -> int:
        """The length of F: each channel gives 2^(n-1) products."""
        return config.channels << (self.n - 1)

    def feature_scale(self, config: Config) -> Scale:
        raw_bits = (self.positions(config) << (config.input_bits - 1)).bit_length() + 1
        return Scale(raw_bits, 8, 4, config.element_rounding)

    def radians(self, config: Config) -> float:
        """The angle for one unit of the integer B.F."""
        spread = self.feature_scale(config).sigma * math.sqrt(BASE_VARIANCE * self.features(config))
        return self.bandwidth / spread

    def gain(self, config: Config) -> int:
        """Steps of the sine table in twice that angle, with `GAIN_SHIFT` fraction bits."""
        return round(self.radians(config) / math.pi * 2 ** (PHASE_BITS + GAIN_SHIFT))

    def fields(self, config: Config) -> tuple[Field, ...]:
        return Field("base", BASE_BITS, self.features(config), signed=True), Field("phase", PHASE_BITS)

    def raw_bits(self, config: Config) -> int:
        return AMPLITUDE.bit_length() + 1

    def extra_memories(self, config: Config) -> dict[str, tuple[int, tuple[Field, ...]]]:
        return {"features": (self.features(config), scale_fields(self.feature_scale(config).raw_bits))}

    def draw(self, config: Config, seed: int, dims: np.ndarray, generation: int) -> dict[str, np.ndarray]:
        words = draw(seed, dims[:, None], generation, np.arange(1 + self.features(config)))
        return {
            "base": np.bitwise_count(words[:, 1:] & 0x7FFF).astype(np.int32) - 8,
            "phase": words[:, :1] & (1 << PHASE_BITS) - 1,
        }
