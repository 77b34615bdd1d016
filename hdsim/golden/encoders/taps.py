"""The taps encoder, with 32 positions of a window in the lanes of a vector."""

from collections.abc import Callable
from typing import cast

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.simd import clamp, copy, load, magnitude, narrow_total, pair_products, splat
from hdsim.model.arithmetic import BaseEncoder
from hdsim.model.encoders.taps import RAW_BITS, SAMPLE_BITS, Taps

LANES = 32
#: A dimension is set up once for as many windows as hold this many samples, which stay in cache.
BLOCK_SAMPLES = 1 << 16
_SUM, _GATED, _RATIO = range(3)


@kernel(inline="always")
def _count(
    raw: np.ndarray, flat: np.ndarray, size: int, live: np.ndarray, row: np.ndarray, shift: int, kind: int
) -> None:
    """One dimension's value in each window. `row` holds its four places, then its other numbers."""
    a, b, c, d, positions = row[0], row[1], row[2], row[3], row[4]
    b_sign, d_sign, q_factor = splat(np.int16(row[5])), splat(np.int16(row[6])), splat(np.int16(row[7]))
    foot, top = splat(np.int16(row[8])), splat(np.int16((1 << row[9]) - 1))
    zero, one, sign_bit = splat(np.int16(0)), splat(np.int16(1)), splat(np.int16(15))
    skipped = len(live) // 2 - positions
    for window in range(len(raw)):
        start, sums = window * size, splat(np.int32(0))
        for t in range(0, positions, LANES):
            p = load(flat, start + a + t) + b_sign * load(flat, start + b + t)
            q = (load(flat, start + c + t) + d_sign * load(flat, start + d + t)) * q_factor
            if kind == _SUM:
                s = p + q
            elif kind == _GATED:
                s = p * ((q >> sign_bit) | one)
            else:
                s = magnitude(p) - magnitude(q)
            sums += pair_products(clamp(s - foot, zero, top), load(live, skipped + t))
        raw[window] = ((narrow_total(sums) << RAW_BITS) >> (row[9] + shift)) - (1 << (RAW_BITS - 1))


@kernel()
def _raw(z: np.ndarray, plan: np.ndarray, time_bits: int) -> np.ndarray:
    windows, size = len(z), z[0].size
    raw, block = np.empty((windows, len(plan)), np.int32), min(windows, max(1, BLOCK_SAMPLES // size))
    # The last vector of a dimension reads past its positions; `live` keeps those lanes out of the total.
    flat, live = np.zeros(block * size + LANES, np.int16), np.zeros(2 * (z.shape[2] + LANES), np.int16)
    live[: len(live) // 2] = 1
    for first in range(0, windows, block):
        part = raw[first : first + block]
        copy(flat, z[first:], len(part) * size)
        for j in range(len(plan)):
            # Each kind is a constant in its own copy of the loop.
            if plan[j, 10] == _SUM:
                _count(part[:, j], flat, size, live, plan[j], time_bits, _SUM)
            elif plan[j, 10] == _GATED:
                _count(part[:, j], flat, size, live, plan[j], time_bits, _GATED)
            else:
                _count(part[:, j], flat, size, live, plan[j], time_bits, _RATIO)
    return raw


@Taps.implemented("golden")
class GoldenTaps(BaseEncoder):
    def summary(self, samples: np.ndarray) -> np.ndarray:
        """The samples, shifted to the width that taps read.

        With a stride, each channel is dealt into that many rows, so that a tap reads neighbours.
        """
        spec, spare = cast(Taps, self.design.encoder), self.design.input_bits - SAMPLE_BITS
        z = samples if spare == 0 else samples >> spare if spare > 0 else samples << -spare
        if spec.stride == 1:
            return z
        dealt = np.zeros((len(z), z.shape[1] * spec.stride, spec.lane_work(self.design)), z.dtype)
        for phase in range(spec.stride):
            taken = z[:, :, phase :: spec.stride]
            dealt[:, phase :: spec.stride, : taken.shape[2]] = taken
        return dealt

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        spec = cast(Taps, self.design.encoder)
        pattern = spec.pattern(self.design, dims, self.tables["encoder"]["key"][dims, 0])
        whole, phase = np.divmod(pattern.offsets, spec.stride)
        rows = pattern.channels.repeat(2, axis=1) * spec.stride + phase
        plan = np.column_stack(
            [
                rows * spec.lane_work(self.design) + whole,
                -((pattern.offsets.max(axis=1) - self.design.samples) // spec.stride),
                2 * pattern.levels - 1,
                np.where(pattern.negate, np.where(pattern.ratio, 2, -1), 1),
                pattern.foot,
                pattern.width,
                np.select([pattern.gated, pattern.ratio], [_GATED, _RATIO], _SUM),
            ]
        )
        return lambda z: _raw(np.ascontiguousarray(z), plan, spec.time_bits(self.design))
