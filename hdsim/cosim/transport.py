"""What the driver needs of a simulator: the core's three buses, and time."""

from typing import Protocol

import numpy as np

from hdsim.core.errors import ToolError


class CoreError(ToolError):
    """The simulated core hung, refused something, or broke its protocol."""


class Transport(Protocol):
    """A core out of reset, with every memory zero. Simulated time passes only within these calls."""

    def write(self, address: int, words: np.ndarray) -> int:
        """Write each word to the one address. Returns how many the core refused."""

    def read(self, address: int, count: int) -> tuple[np.ndarray, int]:
        """Read the one address `count` times. Returns the words, and how many the core refused."""

    def stream(
        self, frames: np.ndarray, tags: np.ndarray, *, reply: int, stall: float, patience: int
    ) -> np.ndarray:
        """Send `frames` (frames, beats, bytes), and return the unsigned (frames, `reply`) words that result.

        Both streams idle for the share `stall` of the time. No frame may take more than `patience` cycles.
        """

    def wait(self, cycles: int, *, reset: bool = False) -> None:
        """Let `cycles` pass, in reset if asked."""

    def close(self) -> None:
        """End the simulation."""
