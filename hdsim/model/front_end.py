"""The front end: channels that stay the same however a sensor is turned, made from its x, y, z triples."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from hdsim.core.checks import check_int, check_keys
from hdsim.core.errors import InputError

AXES = 3
MEAN_BITS = 8  #: A mean is a sum times a reciprocal of this precision.


class Triple(NamedTuple):
    """The channels of a vector's `axes`, and those of its unit's accelerometer, whose mean is `gravity`."""

    axes: tuple[int, ...]
    gravity: tuple[int, ...]
    unit: int

    @property
    def leads(self) -> bool:
        """Whether it is that accelerometer."""
        return self.axes == self.gravity


@dataclass(frozen=True)
class FrontEnd:
    """Each of `units` lists channels that turn together, three at a time, with the accelerometer first.

    A triple gives the encoder two more channels. One is its length. The other is its motion apart from
    gravity if it is the accelerometer, and otherwise its part along gravity. Without `keeps_axes`, the
    encoder sees these in place of the axes. Without units, the front end does nothing and takes no hardware.
    """

    units: tuple[tuple[int, ...], ...] = ()
    keeps_axes: bool = True

    @classmethod
    def from_dict(cls, settings: dict[str, Any]) -> Self:
        check_keys("front_end", settings, ("units", "keeps_axes"))
        units = settings.get("units", ())
        if not (isinstance(units, list | tuple) and all(isinstance(unit, list | tuple) for unit in units)):
            raise InputError(f"the front end's units must be lists of channels, got {units!r}")
        return cls(tuple(map(tuple, units)), bool(settings.get("keeps_axes", True)))

    def check(self, inputs: int) -> None:
        axes = [channel for unit in self.units for channel in unit]
        for channel in axes:
            check_int("a triple's channel", channel, 0, inputs - 1)
        if len(set(axes)) < len(axes) or any(not unit or len(unit) % AXES for unit in self.units):
            raise InputError(
                "triples must list each unit's channels three at a time, and no channel twice; "
                f"got the channels {[list(unit) for unit in self.units]}, counting from 0"
            )

    @cached_property
    def triples(self) -> list[Triple]:
        return [
            Triple(unit[first : first + AXES], unit[:AXES], number)
            for number, unit in enumerate(self.units)
            for first in range(0, len(unit), AXES)
        ]

    @property
    def derived(self) -> int:
        """How many channels it makes. They follow the `kept` ones."""
        return 2 * len(self.triples)

    def kept(self, inputs: int) -> list[int]:
        """The channels that reach the encoder as they are."""
        dropped = set() if self.keeps_axes else {channel for unit in self.units for channel in unit}
        return [channel for channel in range(inputs) if channel not in dropped]


def reciprocal(samples: int) -> tuple[int, int]:
    """The factor and the shift that stand for a division by `samples`."""
    shift = (samples - 1).bit_length() + MEAN_BITS
    return (1 << shift) // samples, shift


def centres(input_bits: int) -> tuple[int, int]:
    """What is taken off a length and off a motion, to bring them near 0: 3/8 and 1/4 of full scale."""
    return 3 << (input_bits - 4), 1 << (input_bits - 3)
