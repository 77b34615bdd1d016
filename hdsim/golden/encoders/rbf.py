"""The rbf encoder: products of neighbouring samples, a projection and one look-up in the sine table."""

from collections.abc import Callable
from typing import cast

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden import scale
from hdsim.golden.fixed import MODES, round_shift
from hdsim.golden.products import multiplier
from hdsim.golden.simd import load, splat, total
from hdsim.model.arithmetic import BaseEncoder
from hdsim.model.encoders.rbf import GAIN_SHIFT, PHASE_BITS, SINE, Rbf

LANES = 16


@kernel()
def _product_sums(samples: np.ndarray, gram: tuple, input_bits: int) -> np.ndarray:
    """Product k takes sample t, and sample t + i if bit i - 1 of k is set. n is len(gram), a constant."""
    windows, channels, length = samples.shape
    terms, positions = 1 << (len(gram) - 1), length - len(gram) + 1
    sums = np.empty((windows, channels * terms), np.int32)
    x, valid = np.zeros(channels * length + 2 * LANES, np.int32), np.zeros(length + LANES, np.int32)
    valid[:positions] = -1
    fraction = splat(np.int32(input_bits - 1))
    for window in range(windows):
        narrow = samples[window].reshape(-1)
        for t in range(len(narrow)):
            x[t] = narrow[t]
        for channel in range(channels):
            for k in range(terms):
                lanes = splat(np.int32(0))
                for t in range(0, positions, LANES):
                    product = load(x, channel * length + t) & load(valid, t)
                    for i in range(1, len(gram)):
                        if k >> (i - 1) & 1:
                            product = product * load(x, channel * length + t + i) >> fraction
                    lanes += product
                sums[window, channel * terms + k] = total(lanes)
    return sums


@kernel()
def _sines(projections: np.ndarray, phase: np.ndarray, gain: int, mode: int) -> np.ndarray:
    """Replaces each projection by its sine."""
    for window in range(len(projections)):
        row = projections[window]
        for j in range(len(row)):
            row[j] = (round_shift(row[j] * gain, GAIN_SHIFT, mode) + phase[j]) & (1 << PHASE_BITS) - 1
        for j in range(len(row)):
            row[j] = SINE[np.uint32(row[j])]
    return projections


@Rbf.implemented("golden")
class GoldenRbf(BaseEncoder):
    @property
    def spec(self) -> Rbf:
        return cast(Rbf, self.design.encoder)

    def summary(self, samples: np.ndarray) -> np.ndarray:
        """F before its scale stage."""
        return _product_sums(samples, (0,) * self.spec.n, self.design.input_bits)

    def prepare(self, samples: np.ndarray) -> None:
        table = self.tables["features"]
        measured = scale.measure(self.spec.feature_scale(self.design), self.summary(samples))
        table["centre"][:, 0], table["shift"][:, 0] = measured

    def front(self, sums: np.ndarray) -> np.ndarray:
        """F."""
        table, stage = self.tables["features"], self.spec.feature_scale(self.design)
        features, clamped = scale.apply(
            stage, sums, table["centre"].ravel(), table["shift"].ravel(), table.erased_rows()
        )
        self.saturations.add("feature", clamped)
        return features

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        rows, gain = self.tables["encoder"], self.spec.gain(self.design)
        project, phase = multiplier(2 * rows["base"][dims].T + 1), rows["phase"][dims, 0]
        return lambda features: _sines(project(features), phase, gain, MODES[self.design.element_rounding])
