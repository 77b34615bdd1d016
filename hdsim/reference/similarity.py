"""The dot products of hypervectors with normalised classes. Floats have no width, so none saturates."""

from collections.abc import Callable

import numpy as np

from hdsim.model.arithmetic import Saturations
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
