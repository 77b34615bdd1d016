"""What an encoder declares, for every engine: its settings, its memories and how they are drawn."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hdsim.model.lessons import STAGES, Stage
from hdsim.model.memory import Field
from hdsim.model.parts import Memory, Part
from hdsim.model.scale import RangedScale

if TYPE_CHECKING:
    from hdsim.model.design import Design


@dataclass(frozen=True)
class EncoderSpec(Part):
    """An encoder maps a window to one signed raw value for each dimension.

    The fields of a subclass, which is a frozen dataclass too, are its `encoder_options`.
    """

    kind = "encoder"
    #: Whether hardware keeps the window's samples and shares them among lanes, rather than its features.
    keeps_samples: ClassVar[bool] = True
    #: By default, training scales each channel's swings at random by about this share.
    gain_spread: ClassVar[float] = 0
    #: How the trained quantizer fits the class memory to its hypervectors.
    stages: ClassVar[tuple[Stage, ...]] = STAGES

    def fields(self, design: Design) -> tuple[Field, ...]:
        """One dimension's row of the encoder memory."""
        raise NotImplementedError

    def raw_bits(self, design: Design) -> int:
        """The width of a dimension's signed value before the scale stage, at most 32."""
        raise NotImplementedError

    def draw(self, design: Design, seed: int, dims: np.ndarray, generation: int) -> dict[str, np.ndarray]:
        """The random fields of the rows `dims`."""
        raise NotImplementedError

    @property
    def defaults(self) -> dict[str, Any]:
        """Settings of the datapath whose defaults differ for this encoder."""
        return {}

    @classmethod
    def suited(cls, channels: int, samples: int) -> dict[str, Any]:
        """Default settings that follow from the window's shape."""
        return {}

    def check(self, design: Design) -> None:
        """Refuse settings that cannot work."""

    def features(self, design: Design) -> int:
        """How many values it takes from a window, and scales, before any dimension. Most take none."""
        return 0

    def lane_work(self, design: Design) -> int:
        """How many things hardware's lanes can share: a channel's samples, or else the features."""
        return design.samples if self.keeps_samples else self.features(design)

    def feature_scale(self, design: Design) -> RangedScale:
        """The scale stage of the `features`."""
        raise NotImplementedError

    def memories(self, design: Design) -> dict[str, Memory]:
        """`encoder` has a row for each dimension. A fault in any other is taken to reach them all."""
        memories = {"encoder": Memory(design.dim, self.fields(design), "what each dimension computes")}
        if count := self.features(design):
            fields = self.feature_scale(design).fields
            memories["features"] = Memory(count, fields, "the centre and shift of each feature")
        return memories
