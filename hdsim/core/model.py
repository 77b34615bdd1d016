"""A trained model as plain numbers: input scaling and memory contents."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from hdsim.core.config import Config
from hdsim.core.memory import Table

#: Input statistics come from about this many samples of each channel, spread over the training windows.
STATISTICS_SAMPLES = 1 << 17


class InputScaling(NamedTuple):
    """Maps each channel onto the core's integer range as (x - offset) * gain, in float32."""

    offset: np.ndarray
    gain: np.ndarray

    @classmethod
    def measure(cls, config: Config, X: np.ndarray) -> Self:
        """Put full scale at the mean plus and minus `input_range` standard deviations."""
        count = min(len(X), max(STATISTICS_SAMPLES // config.samples, 1024))
        sample = X[np.arange(count) * len(X) // count]
        channels = [sample[:, channel].astype(np.float64) for channel in range(config.channels)]
        mean, deviation = np.array([(values.mean(), values.std()) for values in channels]).T
        # A constant channel tells nothing, so whatever it holds later reads as 0.
        varies = deviation > np.maximum(1e-9 * np.abs(mean), 1e-30)
        gain = varies * 2.0 ** (config.input_bits - 1) / (config.input_range * np.where(varies, deviation, 1))
        return cls(mean.astype(np.float32), gain.astype(np.float32))

    @property
    def bits(self) -> int:
        return 8 * (self.offset.nbytes + self.gain.nbytes)


@dataclass(frozen=True)
class Model:
    """All that an engine needs for inference.

    `tables` holds the contents of `config.memories`. `weights` (deployed models, classes, dim) are the
    accumulators that the class memory was quantized from; they stay on the host.
    """

    config: Config
    scaling: InputScaling
    tables: dict[str, Table]
    weights: np.ndarray

    def images(self) -> dict[str, np.ndarray]:
        """The stored bits of each memory, as (rows, row_bits) arrays of 0 and 1."""
        _ = self.config.class_bits
        return {name: layout.pack(self.tables[name]) for name, layout in self.config.memories.items()}

    def with_images(self, images: dict[str, np.ndarray]) -> Self:
        """The model that runs when these memories hold these bits."""
        read = {name: self.config.memories[name].unpack(image) for name, image in images.items()}
        return replace(self, tables=self.tables | read)

    def with_protection(self, protect: str) -> Self:
        return replace(self, config=replace(self.config, protect=protect))

    def stored_bits(self) -> dict[str, int]:
        """The size of each memory, and of the input scaling that is applied before the core."""
        return {name: layout.bits for name, layout in self.config.memories.items()} | {
            "input": self.scaling.bits
        }
