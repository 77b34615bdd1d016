"""The RTL in a simulator: its driver, its training engine, and the comparison with the golden model."""

from importlib import import_module
from typing import Any

# Names are imported on first use, so that a simulator's process loads only what its bench needs.
_HOMES = {"Cosimulation": "cosimulation", "cosimulate": "cosimulation", "run_images": "replay"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
