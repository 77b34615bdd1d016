"""Choosing between the float reference and the golden model, which have the same blocks."""

from collections.abc import Callable

import numpy as np

from hdsim.golden import blocks as golden
from hdsim.model.arithmetic import BaseEncoder, BaseHead, Saturations
from hdsim.model.design import Design
from hdsim.model.memory import Table
from hdsim.reference import blocks as reference


class Arithmetic:
    """The float reference if `design.bits` is None, and otherwise the golden model.

    An encoder that has only a float form runs in fixed point too, with its raw values rounded.
    """

    def __init__(self, design: Design, tables: dict[str, Table]) -> None:
        self.design, self.tables, self.saturations = design, tables, Saturations()
        self._form = "float" if design.bits is None else "golden"
        self.blocks = reference if design.bits is None else golden
        spec = design.encoder
        borrowed = not spec.has(self._form) and spec.has("float")
        encoder = _RoundedFloat if borrowed else spec.form(self._form)
        self.encoder: BaseEncoder = encoder(design, tables, self.saturations)

    def channels(self, samples: np.ndarray) -> np.ndarray:
        """What the front end makes of the core's samples, for the encoder."""
        if not self.design.front_end.units:
            return samples
        channels, clamped = self.blocks.front_end.apply(self.design, samples)
        self.saturations.add("derived", clamped)
        return channels

    def head(self) -> BaseHead:
        """The head, over the memories as they are now."""
        return self.design.head.form(self._form)(self.design, self.tables)

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function from the fronts of some windows to the elements `dims` of their hypervectors."""
        raw, calibration = self.encoder.bind(dims), self.tables["calibration"]
        centre, shift = calibration["centre"][dims, 0], calibration["shift"][dims, 0]
        erased = np.flatnonzero((self.tables["encoder"].erased_rows() | calibration.erased_rows())[dims])
        stage = self.design.scale

        def elements(front: np.ndarray) -> np.ndarray:
            values, clamped = self.blocks.scale.apply(stage, raw(front), centre, shift, erased)
            self.saturations.add("element", clamped)
            return values

        return elements


class _RoundedFloat(BaseEncoder):
    def __init__(self, design: Design, tables: dict[str, Table], saturations: Saturations) -> None:
        super().__init__(design, tables, saturations)
        self._float: BaseEncoder = design.encoder.form("float")(design, tables, saturations)

    def prepare(self, samples: np.ndarray) -> None:
        self._float.prepare(samples.astype(np.float32))

    def summary(self, samples: np.ndarray) -> np.ndarray:
        return self._float.summary(samples.astype(np.float32))

    def front(self, summary: np.ndarray) -> np.ndarray:
        return self._float.front(summary)

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        raw, limits = self._float.bind(dims), self.design.scale.fields[0].limits
        return lambda front: np.rint(raw(front), dtype=np.float64).clip(*limits).astype(np.int32)
