"""The range of values that each stage of a trained model produces, and the width that it calls for."""

import math
from dataclasses import dataclass

import numpy as np

from hdsim.methods.base import HDClassifier

#: A stage that is scaled to fill its width keeps at least this many steps in its typical variation.
STEPS = 4


@dataclass(frozen=True)
class StageRange:
    """`setting` is the stage's key in `[datapath]`, or None where its width is derived so that it cannot
    overflow. `saturated` is the share of values that were clamped.
    """

    stage: str
    setting: str | None
    low: int
    high: int
    saturated: float
    bits: int
    suggested_bits: int


def observe_stages(model: HDClassifier, X: np.ndarray) -> list[StageRange]:
    """Run the windows `X` through a fixed-point model, and size each stage by what passes.

    Input and elements fill any width, so they can lose low bits: down to `STEPS` steps in the median
    deviation of a channel within a window, or of an element between windows. Sums can lose high bits: down
    to the observed range and one bit to spare.
    """
    config, trace, clamped = model.model_.config, model.trace(X), model.saturations(X)

    def stage(name: str, setting: str | None, bits: int, suggested: int) -> StageRange:
        values = trace[name]
        share = clamped.get(name, 0) / values.size
        return StageRange(
            name, setting, int(values.min()), int(values.max()), share, bits, min(bits, suggested)
        )

    def scaled(name: str, axis: int, least: int) -> StageRange:
        values, bits = trace[name], getattr(config, f"{name}_bits")
        deviation = np.median(values.std(axis=axis if values.shape[axis] > 1 else 0))
        spare = math.floor(math.log2(max(1, deviation / STEPS)))
        return stage(name, f"{name}_bits", bits, max(least, bits - spare))

    def summed(name: str, bits: int) -> StageRange:
        return stage(name, None, bits, int(np.abs(trace[name]).max()).bit_length() + 2)

    return [
        scaled("input", 2, max(4, getattr(config.encoder, "level_bits", 0))),
        summed("raw", config.scale.raw_bits),
        scaled("element", 0, 2),
        summed("score", config.scoring.bits),
    ]
