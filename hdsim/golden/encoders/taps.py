"""The taps encoder, with 32 positions of a window in the lanes of a vector."""

from collections.abc import Callable
from typing import cast

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.simd import clamp, load, pair_products, splat, total
from hdsim.model.arithmetic import BaseEncoder
from hdsim.model.encoders.taps import RAW_BITS, SAMPLE_BITS, Taps

LANES = 32


@kernel()
def _raw(z: np.ndarray, plan: np.ndarray, time_bits: int) -> np.ndarray:
    """A row of `plan` holds a dimension's four places in the flat window, and then its other numbers."""
    windows, samples = len(z), z.shape[2]
    raw = np.empty((windows, len(plan)), np.int32)
    # The last vector of a dimension reads past its positions; `live` keeps those lanes out of the total.
    flat, live = np.zeros(z[0].size + LANES, np.int16), np.zeros(samples + LANES, np.int16)
    live[:samples] = 1
    zero, one, sign_bit = splat(np.int16(0)), splat(np.int16(1)), splat(np.int16(15))
    for window in range(windows):
        source = z[window].reshape(-1)
        for i in range(len(source)):
            flat[i] = source[i]
        for j in range(len(plan)):
            a, b, c, d, positions = plan[j, 0], plan[j, 1], plan[j, 2], plan[j, 3], plan[j, 4]
            pair_sign, second_sign = splat(np.int16(plan[j, 5])), splat(np.int16(plan[j, 6]))
            gated, drop, width = plan[j, 7], splat(np.int16(-plan[j, 8])), plan[j, 9]
            top, sums = splat(np.int16((1 << width) - 1)), splat(np.int32(0))
            for t in range(0, positions, LANES):
                p = load(flat, a + t) + pair_sign * load(flat, b + t)
                q = (load(flat, c + t) + pair_sign * load(flat, d + t)) * second_sign
                s = p * ((q >> sign_bit) + (q >> sign_bit) + one) if gated else p + q
                ramp = clamp(s + drop, zero, top)
                sums += pair_products(ramp, load(live, samples - positions + t))
            raw[window, j] = (total(sums) << RAW_BITS >> (width + time_bits)) - (1 << RAW_BITS - 1)
    return raw


@Taps.implemented("golden")
class GoldenTaps(BaseEncoder):
    def summary(self, samples: np.ndarray) -> np.ndarray:
        """The samples, shifted to the width that taps read."""
        spare = self.design.input_bits - SAMPLE_BITS
        return samples if spare == 0 else samples >> spare if spare > 0 else samples << -spare

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        spec, samples = cast(Taps, self.design.encoder), self.design.samples
        pattern = spec.pattern(self.design, dims, self.tables["encoder"]["key"][dims, 0])
        places = pattern.channels.repeat(2, axis=1) * samples + pattern.offsets
        positions, signs = (
            samples - pattern.offsets.max(axis=1),
            (2 * pattern.level - 1, 1 - 2 * pattern.negate),
        )
        plan = np.column_stack([places, positions, *signs, pattern.gated, pattern.foot, pattern.width])
        return lambda z: _raw(np.ascontiguousarray(z), plan, spec.time_bits(self.design))
