"""The operations that a training schedule may ask of an engine."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from hdsim.model.config import Config
from hdsim.model.trained import Model

#: An engine's own handle to some windows. One engine caches hypervectors in it; another streams it again.
Windows = Any


class Engine(Protocol):
    """Holds one model as it trains. `golden/SPEC.md` defines each operation to the bit.

    `rows` are indices of windows, taken in that order, and `dims` are ascending indices of dimensions.
    An engine is built from a `Config` and an `InputScaling`, with every memory zero.
    """

    config: Config

    def windows(self, X: np.ndarray, labels: np.ndarray, domains: np.ndarray) -> Windows:
        """Take in training windows, with the class and the domain model of each."""

    def prepare(self, windows: Windows, rows: np.ndarray) -> None:
        """Calibrate what all dimensions of the encoder share, on a power-of-two count of windows."""

    def regenerate(self, dims: np.ndarray, seed: int, generation: int) -> None:
        """Draw new bases for `dims` and zero those columns of every domain model."""

    def calibrate(self, windows: Windows, rows: np.ndarray, dims: np.ndarray) -> None:
        """Measure the centre and shift of `dims`, on a power-of-two count of windows."""

    def encode(self, windows: Windows, rows: np.ndarray) -> np.ndarray:
        """The hypervectors, (rows, dim)."""

    def bundle(self, windows: Windows, rows: np.ndarray, dims: np.ndarray, step: int) -> None:
        """Add `step` times each hypervector to its class in its domain model, in the columns `dims`."""

    def normalise(self, dims: np.ndarray) -> None:
        """Scale the columns `dims` of each class of each domain model to the unit root mean square."""

    def train(self, windows: Windows, rows: np.ndarray, rate: int) -> int:
        """One pass of the OnlineHD rule over the domain models. Returns the number of updates."""

    def regress(self, windows: Windows, rows: np.ndarray) -> None:
        """Learn the domain models afresh, by one pass of the least-mean-squares rule."""

    def rank(self, criterion: str, count: int) -> np.ndarray:
        """The `count` dimensions that are worst by `criterion`, in ascending order."""

    def ensemble(self, sizes: np.ndarray) -> None:
        """Form the normalised sum of the domain models, weighted by their numbers of windows."""

    def quantize(self) -> None:
        """Write the class memory: the ensemble, or the domain models if the head keeps them."""

    def describe(self, windows: Windows, rows: np.ndarray, step: int) -> None:
        """Bundle each domain's hypervectors into its descriptor."""

    def calibrate_threshold(self, windows: Windows, rows: np.ndarray, outliers: int) -> None:
        """Set the highest OOD threshold that flags at most `outliers` of these windows."""

    def store(self, memory: str, fields: dict[str, ArrayLike]) -> None:
        """Fill one of the head's memories with values that the host has worked out."""

    def accumulators(self) -> np.ndarray:
        """The domain models, (domains, classes, dim)."""

    def model(self) -> Model:
        """The model as it stands."""
