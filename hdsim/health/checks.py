"""What a model keeps of how sound readings look, and what it says of others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from hdsim.core.threads import batches, stacked
from hdsim.data.names import listed
from hdsim.health.dead import DeadCheck
from hdsim.health.units import UnitCheck


@dataclass(frozen=True)
class Health:
    dead_check: DeadCheck
    unit_check: UnitCheck

    def dead(self, X: np.ndarray) -> np.ndarray:
        """Whether each channel of each window is dead, (windows, channels)."""
        return stacked(
            lambda part: self.dead_check.dead(np.ascontiguousarray(X[part], np.float32)),
            batches(len(X), X[0].size // 8 + 1),
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        parts = self.dead_check._asdict() | self.unit_check._asdict()
        return {f"health.{name}": array for name, array in parts.items()}

    @classmethod
    def from_arrays(cls, channels: int, arrays: dict[str, np.ndarray]) -> Self:
        """Raises ValueError unless the arrays fit the channels: the kernels check no bounds."""
        dead = DeadCheck(*(arrays[f"health.{name}"].astype(np.float32) for name in DeadCheck._fields))
        units = UnitCheck(*(arrays[f"health.{name}"] for name in UnitCheck._fields))
        sensors = np.unique(units.sensor)
        if (
            any(array.shape != (channels,) for array in (*dead, units.sensor))
            or any(array.shape != sensors.shape for array in units[1:])
            or not np.array_equal(sensors, np.arange(len(sensors)))
        ):
            raise ValueError("the health checks do not fit the model")
        return cls(dead, units)


def dead_reasons(dead: np.ndarray, names: Sequence[str]) -> list[str | None]:
    """For each window, why it gets no label, if it has a dead channel."""
    reasons: list[str | None] = [None] * len(dead)
    for window in np.flatnonzero(dead.any(axis=1)):
        reasons[window] = f"dead channel: {', '.join(compress(names, dead[window]))}"
    return reasons


def dead_summary(dead: np.ndarray, names: Sequence[str]) -> str:
    channels = compress(names, dead.max(axis=0))
    count = np.count_nonzero(dead.any(axis=1))
    return f"{count:,} of {len(dead):,} windows have a dead channel ({listed(channels, 6)})"
