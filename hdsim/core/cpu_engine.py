"""The engine that trains on the CPU, with the golden arithmetic or the float reference."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from hdsim.core.arithmetic import Arithmetic
from hdsim.core.config import Config
from hdsim.core.memory import Table
from hdsim.core.model import InputScaling, Model
from hdsim.core.predictor import Predictor
from hdsim.core.threads import batches, in_threads


@dataclass
class CachedWindows:
    """Windows with their hypervectors, whose column j was encoded when the engine had `versions[j]`."""

    X: np.ndarray
    labels: np.ndarray
    domains: np.ndarray
    hypervectors: np.ndarray
    versions: np.ndarray
    fronts: np.ndarray | None = None


@njit(cache=True, nogil=True)
def _put_columns(target: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(values)):
        for i in range(len(columns)):
            target[row, columns[i]] = values[row, i]


class CpuEngine:
    """Implements `hdsim.core.engine.Engine`. Only dimensions that changed are encoded again."""

    def __init__(self, config: Config, scaling: InputScaling) -> None:
        self.config, self.scaling = config, scaling
        dtype = np.float32 if config.bits is None else np.int32
        self.tables = {name: layout.zeros(dtype) for name, layout in config.memories.items()}
        self.models = np.zeros((config.domains, config.classes, config.dim), dtype)
        self.combined = np.zeros_like(self.models[0])
        self.weights = np.zeros_like(self.models[: config.deployed_models])
        self.arithmetic = Arithmetic(config, self.tables)
        self.saturations = self.arithmetic.saturations
        self._learner = self.arithmetic.block("learner")
        self._versions = np.zeros(config.dim, np.int64)

    def windows(self, X: np.ndarray, labels: np.ndarray, domains: np.ndarray) -> CachedWindows:
        hypervectors = np.empty((len(X), self.config.dim), self.arithmetic.scale.ELEMENT)
        return CachedWindows(X, labels, domains, hypervectors, np.full(self.config.dim, -1))

    def prepare(self, windows: CachedWindows, rows: np.ndarray) -> None:
        self.arithmetic.encoder.prepare(self._predictor().samples(windows.X[rows]))
        windows.fronts = None
        self._versions += 1

    def regenerate(self, dims: np.ndarray, seed: int, generation: int) -> None:
        for name, values in self.config.encoder.draw(self.config, seed, dims, generation).items():
            self.tables["encoder"][name][dims] = values
        self.models[:, :, dims] = 0
        self._versions[dims] += 1

    def calibrate(self, windows: CachedWindows, rows: np.ndarray, dims: np.ndarray) -> None:
        encoder, fronts, table = (
            self.arithmetic.encoder,
            self._fronts(windows)[rows],
            self.tables["calibration"],
        )
        encoder.calibrate(fronts, dims)
        measured = self.arithmetic.scale.measure(self.config.scale, encoder.bind(dims)(fronts))
        table["centre"][dims, 0], table["shift"][dims, 0] = measured
        self._versions[dims] += 1

    def encode(self, windows: CachedWindows, rows: np.ndarray) -> np.ndarray:
        return self._hypervectors(windows)[rows]

    def bundle(self, windows: CachedWindows, rows: np.ndarray, dims: np.ndarray, step: int) -> None:
        H = self._hypervectors(windows)

        def bundle_domain(domain: int) -> int:
            own = rows[windows.domains[rows] == domain]
            return self._learner.bundle(self.config, self.models[domain], H, windows.labels, own, dims, step)

        self.saturations.add("accumulator", sum(in_threads(bundle_domain, range(self.config.domains))))

    def normalise(self, dims: np.ndarray) -> None:
        rows = self.models.reshape(-1, self.config.dim)
        self.saturations.add("accumulator", self._learner.normalise(self.config, rows, dims))

    def train(self, windows: CachedWindows, rows: np.ndarray, rate: int) -> int:
        H = self._hypervectors(windows)

        def train_domain(domain: int) -> tuple[int, int]:
            own = rows[windows.domains[rows] == domain]
            return self._learner.train(self.config, self.models[domain], H, windows.labels, own, rate)

        updates, clamped = np.sum(in_threads(train_domain, range(self.config.domains)), axis=0)
        self.saturations.add("accumulator", clamped)
        return int(updates)

    def regress(self, windows: CachedWindows, rows: np.ndarray) -> None:
        H, regress = self._hypervectors(windows), self.arithmetic.block("regression").regress
        self.models[:] = 0
        for domain, model in enumerate(self.models):
            own = rows[windows.domains[rows] == domain]
            self.saturations.add("accumulator", regress(self.config, model, H, windows.labels, own))

    def rank(self, criterion: str, count: int) -> np.ndarray:
        badness = getattr(self.arithmetic.block("ranking"), criterion)(self.config, self.models)
        return np.sort(np.argsort(-badness, kind="stable")[:count])

    def ensemble(self, sizes: np.ndarray) -> None:
        self.combined = self.arithmetic.block("ensemble").weighted_mean(self.models, sizes)
        clamped = self._learner.normalise(self.config, self.combined, np.arange(self.config.dim))
        self.saturations.add("accumulator", clamped)

    def quantize(self) -> None:
        ensemble = self.arithmetic.block("ensemble")
        self.weights = self.combined[None].copy()
        if self.config.adaptive:
            present = self._learner.present(self.config, self.models)
            self.weights = np.where(present[:, :, None], self.models, self.combined)
        self.tables["class"]["code"][:], clamped = ensemble.quantize(
            self.config, self.weights, self.config.bits
        )
        self.saturations.add("class", clamped)

    def describe(self, windows: CachedWindows, rows: np.ndarray, step: int) -> None:
        H = self._hypervectors(windows)
        codes, clamped = self.arithmetic.block("descriptor").describe(
            self.config, H, windows.domains, rows, step
        )
        self.tables["descriptor"]["code"][:] = codes
        self.saturations.add("accumulator", clamped)

    def calibrate_threshold(self, windows: CachedWindows, rows: np.ndarray, outliers: int) -> None:
        similarities = self._predictor().score(self.encode(windows, rows)).similarities
        assert similarities is not None
        self.set_threshold(np.sort(similarities.max(axis=1))[outliers])

    def set_threshold(self, threshold: int) -> None:
        self.tables["threshold"]["threshold"][:] = threshold

    def accumulators(self) -> np.ndarray:
        return self.models.copy()

    def model(self) -> Model:
        tables = {
            name: Table({f: v.copy() for f, v in table.values.items()}) for name, table in self.tables.items()
        }
        return Model(self.config, self.scaling, tables, self.weights.copy())

    def _predictor(self) -> Predictor:
        return Predictor(Model(self.config, self.scaling, self.tables, self.weights))

    def _fronts(self, windows: CachedWindows) -> np.ndarray:
        if windows.fronts is None:
            predictor = self._predictor()
            windows.fronts = predictor.fronts(windows.X)
            for stage, count in predictor.saturations.items():
                self.saturations.add(stage, count)
        return windows.fronts

    def _hypervectors(self, windows: CachedWindows) -> np.ndarray:
        stale, H = np.flatnonzero(windows.versions != self._versions), windows.hypervectors
        if len(stale):
            fronts, encode, columns = (
                self._fronts(windows),
                self.arithmetic.bind(stale),
                stale.astype(np.uint32),
            )

            def refresh(part: slice) -> None:
                if len(stale) == self.config.dim:
                    H[part] = encode(fronts[part])
                else:
                    _put_columns(H[part], columns, encode(fronts[part]))

            in_threads(refresh, batches(len(H), max(fronts[0].size // 8, len(stale))))
            windows.versions = self._versions.copy()
        return H
