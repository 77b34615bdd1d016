"""The engine that trains on the CPU, with the golden arithmetic or the float reference."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hdsim.core.threads import batches, in_threads, stacked
from hdsim.engine.arithmetic import Arithmetic
from hdsim.engine.predictor import Predictor, put_columns
from hdsim.model.config import Config
from hdsim.model.memory import Table
from hdsim.model.trained import InputScaling, Model


@dataclass
class CachedWindows:
    """Windows with their hypervectors, whose column j was encoded when the engine had `versions[j]`."""

    X: np.ndarray
    labels: np.ndarray
    domains: np.ndarray
    hypervectors: np.ndarray
    versions: np.ndarray
    fronts: np.ndarray | None = None


def _batches(count: int, fronts: np.ndarray, dims: np.ndarray) -> list[slice]:
    return batches(count, max(fronts[0].size // 2, len(dims)))


class CpuEngine:
    """Implements `hdsim.engine.protocol.Engine`. Only dimensions that changed are encoded again."""

    def __init__(self, config: Config, scaling: InputScaling) -> None:
        self.config, self.scaling = config, scaling
        dtype = np.float32 if config.bits is None else np.int32
        self.tables = {name: layout.zeros(dtype) for name, layout in config.memories.items()}
        self.models = np.zeros((config.domains, config.classes, config.dim), dtype)
        self.combined = np.zeros_like(self.models[0])
        self.weights = np.zeros_like(self.models[: config.head.models])
        self.arithmetic = Arithmetic(config, self.tables)
        self.saturations = self.arithmetic.saturations
        self.blocks = self.arithmetic.blocks
        self._versions = np.zeros(config.dim, np.int64)

    def windows(self, X: np.ndarray, labels: np.ndarray, domains: np.ndarray) -> CachedWindows:
        hypervectors = np.empty((len(X), self.config.dim), self.blocks.scale.ELEMENT)
        return CachedWindows(X, labels, domains, hypervectors, np.full(self.config.dim, -1))

    def prepare(self, windows: CachedWindows, rows: np.ndarray) -> None:
        self.arithmetic.encoder.prepare(self._predictor().channels(windows.X[rows]))
        windows.fronts = None
        self._versions += 1

    def regenerate(self, dims: np.ndarray, seed: int, generation: int) -> None:
        for name, values in self.config.encoder.draw(self.config, seed, dims, generation).items():
            self.tables["encoder"][name][dims] = values
        self.models[:, :, dims] = 0
        self._versions[dims] += 1

    def calibrate(self, windows: CachedWindows, rows: np.ndarray, dims: np.ndarray) -> None:
        raw, fronts = self.arithmetic.encoder.bind(dims), self._fronts(windows)
        values = stacked(lambda part: raw(fronts[rows[part]]), _batches(len(rows), fronts, dims))
        table, measured = self.tables["calibration"], self.blocks.scale.measure(self.config.scale, values)
        table["centre"][dims, 0], table["shift"][dims, 0] = measured
        self._versions[dims] += 1

    def encode(self, windows: CachedWindows, rows: np.ndarray) -> np.ndarray:
        return self._hypervectors(windows)[rows]

    def bundle(self, windows: CachedWindows, rows: np.ndarray, dims: np.ndarray, step: int) -> None:
        self._count(self._each_domain(self.blocks.learner.bundle, windows, rows, dims, step))

    def normalise(self, dims: np.ndarray) -> None:
        self._count(
            [self.blocks.learner.normalise(self.config, self.models.reshape(-1, self.config.dim), dims)]
        )

    def train(self, windows: CachedWindows, rows: np.ndarray, rate: int) -> int:
        updates, clamped = zip(
            *self._each_domain(self.blocks.learner.train, windows, rows, rate), strict=True
        )
        self._count(clamped)
        return sum(updates)

    def regress(self, windows: CachedWindows, rows: np.ndarray) -> None:
        self.models[:] = 0
        self._count(self._each_domain(self.blocks.regression.regress, windows, rows))

    def rank(self, criterion: str, count: int) -> np.ndarray:
        badness = getattr(self.blocks.ranking, criterion)(self.config, self.models)
        return np.sort(np.argsort(-badness, kind="stable")[:count])

    def ensemble(self, sizes: np.ndarray) -> None:
        self.combined = self.blocks.ensemble.weighted_mean(self.models, sizes)
        self._count([self.blocks.learner.normalise(self.config, self.combined, np.arange(self.config.dim))])

    def quantize(self) -> None:
        ensemble = self.blocks.ensemble
        self.weights = self.combined[None].copy()
        if self.config.head.keeps_domains:
            present = self.blocks.learner.present(self.config, self.models)
            self.weights = np.where(present[:, :, None], self.models, self.combined)
        self.tables["class"]["code"][:], clamped = ensemble.quantize(
            self.config, self.weights, self.config.bits
        )
        self.saturations.add("class", clamped)

    def describe(self, windows: CachedWindows, rows: np.ndarray, step: int) -> None:
        H = self._hypervectors(windows)
        codes, clamped = self.blocks.descriptor.describe(self.config, H, windows.domains, rows, step)
        self.tables["descriptor"]["code"][:] = codes
        self._count([clamped])

    def calibrate_threshold(self, windows: CachedWindows, rows: np.ndarray, outliers: int) -> None:
        similarities = self._predictor().score(self.encode(windows, rows)).outputs["similarity"]
        self.store("threshold", {"threshold": np.sort(similarities.max(axis=1))[outliers]})

    def store(self, memory: str, fields: dict[str, ArrayLike]) -> None:
        self.tables[memory] = self.config.memories[memory].filled(fields, self.models.dtype.type)

    def accumulators(self) -> np.ndarray:
        return self.models.copy()

    def model(self) -> Model:
        tables = {
            name: Table({f: v.copy() for f, v in table.values.items()}) for name, table in self.tables.items()
        }
        return Model(self.config, self.scaling, tables, self.weights.copy())

    def _each_domain[T](
        self, rule: Callable[..., T], windows: CachedWindows, rows: np.ndarray, *settings: object
    ) -> list[T]:
        """Apply a rule to each domain's model and its own windows, the largest domain first."""
        H, owners = self._hypervectors(windows), windows.domains[rows]
        jobs = [(model, H, windows.labels, rows.compress(owners == k)) for k, model in enumerate(self.models)]
        jobs.sort(key=lambda job: -len(job[-1]))
        return in_threads(lambda job: rule(self.config, *job, *settings), jobs)

    def _count(self, clamped: Iterable[int]) -> None:
        self.saturations.add("accumulator", sum(clamped))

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
            fronts, encode = self._fronts(windows), self.arithmetic.bind(stale)

            def refresh(part: slice) -> None:
                if len(stale) == self.config.dim:
                    H[part] = encode(fronts[part])
                else:
                    put_columns(H[part], stale, encode(fronts[part]))

            in_threads(refresh, _batches(len(H), fronts, stale))
            windows.versions = self._versions.copy()
        return H
