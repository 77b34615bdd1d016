"""The settings of a scale stage, which turns raw values into narrow, centred ones."""

from dataclasses import dataclass

from hdsim.model.memory import Field


@dataclass(frozen=True, kw_only=True)
class Scale:
    """Centres a `raw_bits` value, and shifts it to fit `bits` bits.

    With 1 bit it is `binary`: it keeps only the centred value's sign, as -1 or +1.
    """

    raw_bits: int
    bits: int
    rounding: str

    @property
    def binary(self) -> bool:
        return self.bits == 1

    @property
    def width(self) -> int:
        """The bits of its output as a signed number."""
        return max(self.bits, 2)

    @property
    def peak(self) -> int:
        """The largest magnitude of its output. Adding it makes the output unsigned."""
        return 1 << (self.bits - 1)

    @property
    def max_shift(self) -> int:
        return (1 << self.fields[1].bits) - 1

    @property
    def fields(self) -> tuple[Field, ...]:
        """The calibration of one value."""
        return Field("centre", self.raw_bits, signed=True), Field("shift", (self.raw_bits + 1).bit_length())


@dataclass(frozen=True, kw_only=True)
class RangedScale(Scale):
    """A scale stage as calibration sees it: its shifts put `range` standard deviations at full scale."""

    range: int

    @property
    def sigma(self) -> float:
        """The nominal standard deviation of its output."""
        return 1.0 if self.binary else self.peak / self.range
