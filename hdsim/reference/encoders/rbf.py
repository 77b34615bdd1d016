"""DOMINO, section II-D: h_i = cos(B_i . F + c) sin(B_i . F).

Interpolation gives a sample u in [-1, 1] the hypervector (H_max + H_min + u (H_max - H_min)) / 2.
Binding n of those and bundling over time gives a fixed linear map of the time sums of products of the u. F is
those sums; products that differ only by a delay are kept once.
"""

from collections.abc import Callable
from typing import cast

import numpy as np

from hdsim.model.arithmetic import BaseEncoder
from hdsim.model.encoders.rbf import AMPLITUDE, PHASE_BITS, Rbf
from hdsim.reference import scale


@Rbf.implemented("float")
class FloatRbf(BaseEncoder):
    @property
    def spec(self) -> Rbf:
        return cast(Rbf, self.design.encoder)

    def summary(self, samples: np.ndarray) -> np.ndarray:
        """F before it is standardised."""
        full_scale, positions = 2 ** (self.design.input_bits - 1), self.spec.positions(self.design)
        products = [samples[:, :, :positions]]
        for i in range(1, self.spec.n):
            u = samples[:, :, i : i + positions] / full_scale
            products += [product * u for product in products]
        return np.stack([product.sum(axis=2) for product in products], axis=2).reshape(len(samples), -1)

    def prepare(self, samples: np.ndarray) -> None:
        table = self.tables["features"]
        measured = scale.measure(self.spec.feature_scale(self.design), self.summary(samples))
        table["centre"][:, 0], table["shift"][:, 0] = measured

    def front(self, sums: np.ndarray) -> np.ndarray:
        """F."""
        table, stage = self.tables["features"], self.spec.feature_scale(self.design)
        F, _ = scale.apply(stage, sums, table["centre"].T, table["shift"].T, table.erased_rows())
        return F

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        rows = self.tables["encoder"]
        B = ((2 * rows["base"][dims] + 1) * self.spec.radians(self.design)).astype(np.float32)
        c = (2 * np.pi * rows["phase"][dims, 0] / 2**PHASE_BITS).astype(np.float32)

        def raw(F: np.ndarray) -> np.ndarray:
            angle = F @ B.T
            h = np.cos(angle + c) * np.sin(angle)
            return AMPLITUDE * (2 * h + np.sin(c))  # The sine table's units; centring removes the constant.

        return raw
