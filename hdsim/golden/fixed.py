"""Rounding, saturation, division and square root, as the specification's notation defines them."""

import math

from hdsim.core.kernel import kernel

FLOOR, NEAREST, EVEN = range(3)
#: Kernels take a rounding as its number here.
MODES = {"floor": FLOOR, "nearest": NEAREST, "even": EVEN}


@kernel(inline="always")
def round_shift(value: int, shift: int, mode: int) -> int:
    """value / 2^shift, to the `FLOOR` or to the nearest integer. Halves go up, or to the `EVEN` neighbour."""
    half = ((mode != FLOOR) << shift) >> 1
    if mode == EVEN:
        return (value + half - ((half != 0) & ~(value >> shift) & 1)) >> shift
    return (value + half) >> shift


@kernel(inline="always")
def saturate(value: int, bits: int) -> int:
    return min(max(value, -(1 << (bits - 1))), (1 << (bits - 1)) - 1)


@kernel(error_model="numpy")
def divide(value: int, divisor: int) -> int:
    """value / divisor truncated towards zero, for a positive divisor and a value below 2^53 in magnitude.

    Vector units divide only floats. In that range no quotient is rounded up to an integer.
    """
    return int(value / divisor)


@kernel(inline="always")
def isqrt(value: int) -> int:
    """The floor of the square root, exact below 2^62: the processor's root is off by at most one."""
    root = int(math.sqrt(value))
    return root - (root * root > value) + ((root + 1) * (root + 1) <= value)
