"""Values as JSON holds them."""

from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """`value` with NumPy's scalars and arrays replaced by Python's numbers and lists."""
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
