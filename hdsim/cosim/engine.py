"""The engine that trains on the simulated core. The host only streams windows and gives commands."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hdsim.cosim.driver import Driver
from hdsim.engine.predictor import Predictor
from hdsim.model.config import VIEW_BITS
from hdsim.model.trained import InputScaling, Model
from hdsim.rtl.bus.frames import TAG_SLOT
from hdsim.rtl.bus.registers import WRITERS, Command, Register, accumulator_rows


class StreamedWindows(NamedTuple):
    samples: np.ndarray
    tags: np.ndarray


class RtlEngine:
    """Implements `hdsim.engine.protocol.Engine` on a learning core, whose model it replaces."""

    def __init__(self, driver: Driver, scaling: InputScaling) -> None:
        self.driver, self.config, self.scaling = driver, driver.config, scaling
        self._selection = np.empty(0, int)

    def windows(self, X: np.ndarray, labels: np.ndarray, domains: np.ndarray) -> StreamedWindows:
        tables = {name: layout.zeros() for name, layout in self.config.memories.items()}
        samples = Predictor(Model(self.config, self.scaling, tables, np.empty(0))).samples(X)
        return StreamedWindows(samples, domains << TAG_SLOT | labels)

    def _command(self, command: Command, argument: int | None = None, dims: np.ndarray | None = None) -> None:
        """A ranking leaves its dimensions selected, so the host names only those that it chose itself."""
        selected = dims is not None and len(dims) < self.config.dim
        if dims is not None and selected and not np.array_equal(dims, self._selection):
            self.driver.write_memory("selection", np.isin(np.arange(self.config.dim), dims))
            self._selection = dims.copy()
        self.driver.command(command, argument, selected=selected)

    def _send(self, windows: StreamedWindows, rows: np.ndarray) -> None:
        self.driver.send(windows.samples[rows], windows.tags[rows])

    def _measure(self, windows: StreamedWindows, rows: np.ndarray) -> None:
        for command in (Command.SUM, Command.DEVIATE):
            self._command(command)
            self._send(windows, rows)

    def prepare(self, windows: StreamedWindows, rows: np.ndarray) -> None:
        self._command(Command.UNLOCK)
        loaded = {name: layout for name, layout in self.config.memories.items() if name not in WRITERS}
        self.driver.load({name: layout.pack(layout.zeros()) for name, layout in loaded.items()})
        if "features" in self.config.memories:
            self._measure(windows, rows)
            self._command(Command.PREPARE)

    def regenerate(self, dims: np.ndarray, seed: int, generation: int) -> None:
        self.driver.put(Register.SEED, seed)
        self._command(Command.REGENERATE, generation, dims)

    def calibrate(self, windows: StreamedWindows, rows: np.ndarray, dims: np.ndarray) -> None:
        self._measure(windows, rows)
        self._command(Command.CALIBRATE, dims=dims)

    def encode(self, windows: StreamedWindows, rows: np.ndarray) -> np.ndarray:
        return self.driver.classify(windows.samples[rows], trace=True).stages["element"]

    def bundle(self, windows: StreamedWindows, rows: np.ndarray, dims: np.ndarray, step: int) -> None:
        self._command(Command.BUNDLE, step, dims)
        self._send(windows, rows)

    def normalise(self, dims: np.ndarray) -> None:
        self._command(Command.NORMALISE, dims=dims)

    def train(self, windows: StreamedWindows, rows: np.ndarray, rate: int) -> int:
        before = self.driver.get(Register.UPDATES)
        self._command(Command.TRAIN, rate)
        self._send(windows, rows)
        return (self.driver.get(Register.UPDATES) - before) % 2**32

    def regress(self, windows: StreamedWindows, rows: np.ndarray) -> None:
        self._command(Command.REGRESS)
        self._send(windows, rows)

    def rank(self, criterion: str, count: int) -> np.ndarray:
        self._command(Command[f"RANK_{criterion.upper()}"], count)
        self._selection = np.flatnonzero(self.driver.read_memory("selection"))
        return self._selection.copy()

    def ensemble(self, sizes: np.ndarray) -> None:
        self.driver.write_memory("sizes", sizes)
        self._command(Command.ENSEMBLE)

    def quantize(self) -> None:
        self._command(Command.QUANTIZE)

    def describe(self, windows: StreamedWindows, rows: np.ndarray, step: int) -> None:
        self._command(Command.DESCRIBE, step)
        self._send(windows, rows)
        self._command(Command.STORE_DESCRIPTORS)

    def calibrate_threshold(self, windows: StreamedWindows, rows: np.ndarray, outliers: int) -> None:
        self._command(Command.SURVEY)
        self._send(windows, rows)
        self._command(Command.SET_THRESHOLD, outliers)

    def store(self, memory: str, fields: dict[str, ArrayLike]) -> None:
        layout = self.config.memories[memory]
        self.driver.load({memory: layout.pack(layout.filled(fields))})

    def rows(self, name: str) -> np.ndarray:
        """The accumulators of the "models" or of the "ensemble", as (models, classes, dim)."""
        words = self.driver.read_memory("accumulators", accumulator_rows(self.config)[name])
        return words.astype(np.int32).reshape(-1, self.config.classes, self.config.dim)

    def accumulators(self) -> np.ndarray:
        return self.rows("models")

    def model(self) -> Model:
        config, weights = self.config, self.rows("ensemble")
        if config.head.keeps_domains:
            models = self.accumulators()
            present = (models >> (config.accumulator_bits - VIEW_BITS)).any(axis=2, keepdims=True)
            weights = np.where(present, models, weights)
        return Model(config, self.scaling, {}, weights).with_images(self.driver.images())
