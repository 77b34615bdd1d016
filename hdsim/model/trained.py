"""A trained model as plain numbers: input scaling and memory contents."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.core.threads import in_threads
from hdsim.model.config import Config
from hdsim.model.memory import Layout, Table


@kernel()
def _moments(X: np.ndarray, channel: int) -> tuple[float, float]:
    """A channel's mean and standard deviation, summed in an order that no library version can change."""
    windows, _, samples = X.shape
    origin, sums, squares = np.float64(X[0, channel, 0]), np.zeros(samples), np.zeros(samples)
    for window in range(windows):
        for t in range(samples):
            step = X[window, channel, t] - origin
            sums[t] += step
            squares[t] += step * step
    mean = sums.sum() / (windows * samples)
    return origin + mean, np.sqrt(max(squares.sum() / (windows * samples) - mean * mean, 0))


class InputScaling(NamedTuple):
    """Maps each channel onto the core's integer range as (x - offset) * gain, in float32."""

    offset: np.ndarray
    gain: np.ndarray

    @classmethod
    def measure(cls, config: Config, X: np.ndarray) -> Self:
        """Put full scale at the mean plus and minus `input_range` standard deviations.

        A triple must stay a vector, so its axes keep their zero and share their root mean square.
        """
        taken = np.ascontiguousarray(X, np.float32)
        mean, deviation = np.transpose(in_threads(partial(_moments, taken), range(config.inputs)))
        for triple in config.front_end.triples:
            axes = list(triple.axes)
            mean[axes], deviation[axes] = 0, np.sqrt(sum(mean[axes] ** 2 + deviation[axes] ** 2) / len(axes))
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

    @property
    def port_scaling(self) -> InputScaling:
        """The scaling onto what the core takes in."""
        return self.scaling._replace(gain=self.scaling.gain * np.float32(1 << self.config.port_shift))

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

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The arrays of the model file."""
        fields = {
            f"{name}.{f}": values for name, table in self.tables.items() for f, values in table.values.items()
        }
        return {
            "input.offset": self.scaling.offset,
            "input.gain": self.scaling.gain,
            "weights": self.weights,
        } | fields

    @classmethod
    def from_arrays(cls, config: Config, arrays: dict[str, np.ndarray]) -> Self:
        """Raises ValueError unless the arrays fit the configuration: the kernels check no bounds."""
        dtype = np.float32 if config.bits is None else np.int32
        scaling = InputScaling(
            *(_read(arrays, f"input.{name}", np.float32, (config.inputs,)) for name in ("offset", "gain"))
        )
        tables = {name: read_table(arrays, name, layout, dtype) for name, layout in config.memories.items()}
        return cls(
            config,
            scaling,
            tables,
            _read(arrays, "weights", dtype, (config.head.models, config.classes, config.dim)),
        )


def read_table(arrays: dict[str, np.ndarray], name: str, layout: Layout, dtype: type) -> Table:
    """The memory `name` among the arrays of a model file."""
    table = Table(
        {f.name: _read(arrays, f"{name}.{f.name}", dtype, (layout.rows, f.count)) for f in layout.fields}
    )
    if dtype is np.int32 and any(
        (table[f.name] != table[f.name].clip(*f.limits)).any() for f in layout.fields
    ):
        raise ValueError(f"{name} does not fit its fields")
    return table


def _read(arrays: dict[str, np.ndarray], name: str, dtype: type, shape: tuple[int, ...]) -> np.ndarray:
    array = arrays[name]
    if array.dtype != dtype or array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"{name} does not fit the configuration")
    return np.ascontiguousarray(array)
