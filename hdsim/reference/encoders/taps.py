"""The taps encoder: the share of a window in which a sum of four samples is above a soft threshold."""

from collections.abc import Callable
from typing import cast

import numpy as np

from hdsim.model.arithmetic import BaseEncoder
from hdsim.model.encoders.taps import RAW_BITS, SAMPLE_BITS, Pattern, Taps


def soft_count(z: np.ndarray, pattern: Pattern, stride: int) -> np.ndarray:
    """One dimension's count in each window. A position adds from 0 to 1 as the sum climbs the ramp."""
    positions = z.shape[2] - pattern.offsets.max()
    a, b, c, d = (
        z[:, channel, offset : offset + positions : stride]
        for channel, offset in zip(pattern.channels.repeat(2), pattern.offsets, strict=True)
    )
    p, q = a + b if pattern.levels[0] else a - b, c + d if pattern.levels[1] else c - d
    if pattern.ratio:
        s = abs(p) - (2 if pattern.negate else 1) * abs(q)
    else:
        q = -q if pattern.negate else q
        s = np.where(q < 0, -p, p) if pattern.gated else p + q
    top = 2 ** int(pattern.width)
    return np.clip(s - int(pattern.foot), 0, top - 1).sum(axis=1) / top


@Taps.implemented("float")
class FloatTaps(BaseEncoder):
    def summary(self, samples: np.ndarray) -> np.ndarray:
        return samples * 2.0 ** (SAMPLE_BITS - self.design.input_bits)

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        spec = cast(Taps, self.design.encoder)
        columns = spec.pattern(self.design, dims, self.tables["encoder"]["key"][dims, 0])
        patterns = [Pattern(*row) for row in zip(*columns, strict=True)]

        def raw(z: np.ndarray) -> np.ndarray:
            counts = np.stack([soft_count(z, pattern, spec.stride) for pattern in patterns], axis=1)
            return (counts / 2 ** spec.time_bits(self.design) - 0.5) * 2**RAW_BITS

        return raw
