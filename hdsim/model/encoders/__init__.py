"""What the engines share about each encoder: its settings, its memory fields and how they are drawn."""

from __future__ import annotations

import pkgutil
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hdsim.core.checks import check_choice
from hdsim.model.memory import Field

if TYPE_CHECKING:
    from hdsim.model.config import Config

ENCODERS = tuple(module.name for module in pkgutil.iter_modules(__path__))


@dataclass(frozen=True)
class EncoderSpec:
    """An encoder's settings. The module `name` of this package defines the class `Name`."""

    name: ClassVar[str]

    @property
    def defaults(self) -> dict[str, Any]:
        """Fields of `Config` whose defaults differ for this encoder."""
        return {}

    @classmethod
    def suited(cls, channels: int, samples: int) -> dict[str, Any]:
        """Default settings that follow from the window's shape."""
        return {}

    def check(self, config: Config) -> None:
        """Refuse settings that cannot work."""

    def fields(self, config: Config) -> tuple[Field, ...]:
        """One dimension's row of the encoder memory."""
        raise NotImplementedError

    def raw_bits(self, config: Config) -> int:
        """The width of a dimension's signed value before the scale stage."""
        raise NotImplementedError

    def extra_memories(self, config: Config) -> dict[str, tuple[int, tuple[Field, ...]]]:
        """The rows and fields of any further memory."""
        return {}

    def draw(self, config: Config, seed: int, dims: np.ndarray, generation: int) -> dict[str, np.ndarray]:
        """The random fields of the rows `dims`."""
        raise NotImplementedError


def encoder_spec(name: str) -> type[EncoderSpec]:
    check_choice("encoder", name, ENCODERS)
    return getattr(import_module(f"{__name__}.{name}"), name.capitalize())


def scale_fields(raw_bits: int) -> tuple[Field, ...]:
    """The calibration of one value that is `raw_bits` wide."""
    return Field("centre", raw_bits, signed=True), Field("shift", (raw_bits + 1).bit_length())
