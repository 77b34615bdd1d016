"""The dot products of hypervectors with normalised classes. Floats have no width, so none saturates."""

from collections.abc import Callable

import numpy as np

from hdsim.model.arithmetic import Saturations
from hdsim.model.decision import UNIT_BITS
from hdsim.model.design import Design
from hdsim.model.memory import Table


def bind(
    design: Design, tables: dict[str, Table], saturations: Saturations
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from hypervectors to their products with the head's `multiplied` memories."""
    codes = np.hstack([tables[name]["code"] for name in design.head.multiplied], dtype=np.float64)
    return lambda H: H @ codes


def narrowed(design: Design, scores: np.ndarray) -> np.ndarray:
    return scores


def levels(design: Design, tables: dict[str, Table], scores: np.ndarray, H: np.ndarray) -> np.ndarray:
    """The scores as shares of the largest possible. They are whole: decisions have no float form."""
    largest = np.abs(H).sum(axis=1, keepdims=True) * float(np.abs(tables["class"]["code"]).max())
    return (scores * 2.0 ** (UNIT_BITS - design.head.growth) / np.maximum(largest, 1e-30)).astype(np.int32)
