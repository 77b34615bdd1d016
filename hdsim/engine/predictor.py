"""Inference on the CPU, batch by batch, so that memory does not grow with the input."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.core.threads import batches, in_threads, stacked
from hdsim.core.windows import check_finite
from hdsim.engine.arithmetic import Arithmetic
from hdsim.engine.decider import Decider, Verdicts
from hdsim.golden.input import readings
from hdsim.health.extremes import Extremes
from hdsim.model.arithmetic import BaseHead, Inference
from hdsim.model.trained import Model


@kernel()
def put_columns(target: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    """target[:, columns] = values, several times faster."""
    for row in range(len(values)):
        for i in range(len(columns)):
            target[row, np.uint64(columns[i])] = values[row, i]


class Predictor:
    """Runs a model, erased words included, on the golden model or, if it is float, on the reference.

    `X` is (windows, channels, samples) in the data's own units. `saturations` adds up over all calls.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._arithmetic = Arithmetic(model.config, model.tables)
        self._blocks = self._arithmetic.blocks
        self.saturations = self._arithmetic.saturations.counts

    def samples(self, X: np.ndarray, first: int = 0) -> np.ndarray:
        """The samples that the front end receives; errors number the windows from `first`."""
        with np.errstate(over="ignore"):
            X = np.ascontiguousarray(X, np.float32)
        samples, clamped, finite = self._blocks.input.quantize(self.model.config, self.model.scaling, X)
        if not finite:
            check_finite(X, first)
        self._arithmetic.saturations.add("input", clamped)
        return samples

    def port(self, X: np.ndarray) -> np.ndarray:
        """What the core takes in: readings if it decides, and otherwise samples."""
        samples = self.samples(X)
        if not self.model.config.decides:
            return samples
        return readings(self.model.config, self.model.port_scaling, X.astype(np.float32))

    def channels(self, X: np.ndarray, first: int = 0) -> np.ndarray:
        """The samples that the encoder receives."""
        return self._arithmetic.channels(self.samples(X, first))

    def summaries(self, X: np.ndarray) -> np.ndarray:
        """Each window after the steps that read no memory."""
        return stacked(lambda part: self._summary(X, part), self._parts(X))

    def fronts(self, X: np.ndarray) -> np.ndarray:
        """What the dimensions read of each window: its levels, features or samples."""
        return stacked(lambda part: self._front(X, part), self._parts(X))

    def elements(self, summaries: np.ndarray, dims: np.ndarray) -> np.ndarray:
        """The elements `dims` of the hypervectors, from `summaries`."""
        encode, front = self._arithmetic.bind(dims), self._arithmetic.encoder.front
        parts = batches(len(summaries), max(summaries[0].size // 2, len(dims)))
        return stacked(lambda part: encode(front(summaries[part])), parts)

    def encode(self, X: np.ndarray) -> np.ndarray:
        """The hypervectors, (windows, dim)."""
        encode = self._encode
        return stacked(lambda part: encode(self._front(X, part)), self._parts(X))

    def dots(self, hypervectors: np.ndarray) -> np.ndarray:
        """The products from which the head makes its scores."""
        multiply = self._multiply
        return stacked(lambda part: multiply(hypervectors[part]), _batches(hypervectors))

    def score(self, hypervectors: np.ndarray, dots: np.ndarray | None = None) -> Inference:
        """A caller that already has their `dots` may pass them."""
        if dots is not None:
            return self._scored(hypervectors, dots)
        multiply = self._multiply
        return _joined(
            in_threads(
                lambda H: self._scored(H, multiply(H)), [hypervectors[p] for p in _batches(hypervectors)]
            )
        )

    def levels(self, hypervectors: np.ndarray, scores: np.ndarray | None = None) -> np.ndarray:
        """The scores as the decision stage takes them. A caller that already has them may pass them."""
        scores = self.score(hypervectors).scores if scores is None else scores
        return self._blocks.similarity.levels(self.model.config, self.model.tables, scores, hypervectors)

    def infer(self, X: np.ndarray, *, levels: bool = False) -> Inference:
        """Up to the head. With `levels`, the outputs also hold those."""
        encode, multiply = self._encode, self._multiply

        def infer(part: slice) -> Inference:
            hypervectors = encode(self._front(X, part))
            result = self._scored(hypervectors, multiply(hypervectors))
            if levels:
                result.outputs["level"] = self.levels(hypervectors, result.scores)
            return result

        return _joined(in_threads(infer, self._parts(X)))

    def decide(self, X: np.ndarray, restarts: np.ndarray, decider: Decider) -> tuple[Inference, Verdicts]:
        """Through the decision stage too."""
        result = self.infer(X, levels=True)
        return result, decider.decide(Extremes.of(X), result.scores, result.outputs["level"], restarts)

    def report(self, X: np.ndarray, restarts: np.ndarray) -> Inference:
        """All that the model's core sends for these windows, from its reset on."""
        if not self.model.config.decides:
            return self.infer(X)
        (scores, outputs), verdicts = self.decide(X, restarts, Decider(self.model))
        return Inference(scores, outputs | verdicts.outputs)

    def trace(self, X: np.ndarray) -> dict[str, np.ndarray]:
        """The output of every stage, in the order of the datapath."""
        encoder, samples = self._arithmetic.encoder, self.samples(X)
        channels = self._arithmetic.channels(samples)
        front = encoder.front(encoder.summary(channels))
        elements = self._encode(front)
        result = self.score(elements)
        return {
            "input": samples,
            **({"channels": channels} if self.model.config.front_end.units else {}),
            "front": front,
            "raw": encoder.bind(np.arange(self.model.config.dim))(front),
            "element": elements,
            **result.outputs,
            "score": result.scores,
            "class": result.scores.argmax(axis=1),
        }

    @cached_property
    def _encode(self) -> Callable[[np.ndarray], np.ndarray]:
        return self._arithmetic.bind(np.arange(self.model.config.dim))

    @cached_property
    def _multiply(self) -> Callable[[np.ndarray], np.ndarray]:
        return self._blocks.similarity.bind(
            self.model.config, self.model.tables, self._arithmetic.saturations
        )

    @cached_property
    def _head(self) -> BaseHead:
        return self._arithmetic.head()

    def _scored(self, hypervectors: np.ndarray, dots: np.ndarray) -> Inference:
        scores, outputs = self._head.score(hypervectors, dots)
        return Inference(self._blocks.similarity.narrowed(self.model.config, scores), outputs)

    def _parts(self, X: np.ndarray) -> list[slice]:
        return batches(len(X), max(X[0].size, self.model.config.dim))

    def _front(self, X: np.ndarray, part: slice) -> np.ndarray:
        return self._arithmetic.encoder.front(self._summary(X, part))

    def _summary(self, X: np.ndarray, part: slice) -> np.ndarray:
        return self._arithmetic.encoder.summary(self.channels(X[part], part.start))


def _batches(hypervectors: np.ndarray) -> list[slice]:
    return batches(len(hypervectors), max(1, hypervectors[0].nbytes // 8))


def _joined(parts: list[Inference]) -> Inference:
    if len(parts) == 1:
        return parts[0]
    outputs = {name: np.concatenate([part.outputs[name] for part in parts]) for name in parts[0].outputs}
    return Inference(np.concatenate([part.scores for part in parts]), outputs)
