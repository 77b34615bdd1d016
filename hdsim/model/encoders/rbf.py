"""cos(B.F + c) sin(B.F), where F is the linearly interpolated n-gram encoding."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hdsim.core.checks import check_int, check_real
from hdsim.model.encoders.spec import EncoderSpec
from hdsim.model.generator import draw
from hdsim.model.memory import Field
from hdsim.model.scale import RangedScale

if TYPE_CHECKING:
    from hdsim.model.design import Design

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
    keeps_samples = False
    n: int = 3
    bandwidth: float = 0.5

    @property
    def defaults(self) -> dict[str, Any]:
        # Products gain from a tight range, in which quiet signals still vary; plain features only lose.
        return {"input_range": 4.0 if self.n == 1 else 1.0}

    @classmethod
    def suited(cls, channels: int, samples: int) -> dict[str, Any]:
        return {"n": min(cls.n, samples)}

    def check(self, design: Design) -> None:
        check_int("n", self.n, 1, min(4, design.samples))
        check_real("bandwidth", self.bandwidth, 0.01, 4)

    def positions(self, design: Design) -> int:
        return design.samples - self.n + 1

    def features(self, design: Design) -> int:
        """The length of F: each channel gives 2^(n-1) products."""
        return design.channels << (self.n - 1)

    def feature_scale(self, design: Design) -> RangedScale:
        raw_bits = (self.positions(design) << (design.input_bits - 1)).bit_length() + 1
        return RangedScale(raw_bits=raw_bits, bits=8, range=4, rounding=design.element_rounding)

    def radians(self, design: Design) -> float:
        """The angle for one unit of the integer B.F."""
        spread = self.feature_scale(design).sigma * math.sqrt(BASE_VARIANCE * self.features(design))
        return self.bandwidth / spread

    def gain(self, design: Design) -> int:
        """Steps of the sine table in twice that angle, with `GAIN_SHIFT` fraction bits."""
        return round(self.radians(design) / math.pi * 2 ** (PHASE_BITS + GAIN_SHIFT))

    def fields(self, design: Design) -> tuple[Field, ...]:
        return Field("base", BASE_BITS, self.features(design), signed=True), Field("phase", PHASE_BITS)

    def raw_bits(self, design: Design) -> int:
        return AMPLITUDE.bit_length() + 1

    def draw(self, design: Design, seed: int, dims: np.ndarray, generation: int) -> dict[str, np.ndarray]:
        words = draw(seed, dims[:, None], generation, np.arange(1 + self.features(design)))
        return {
            "base": np.bitwise_count(words[:, 1:] & 0x7FFF).astype(np.int32) - 8,
            "phase": words[:, :1] & (1 << PHASE_BITS) - 1,
        }
