"""Softmax regression through the quantizer, on noisy hypervectors."""

import numpy as np
from scipy.special import softmax

from hdsim.model.lessons import CARRY_BITS, SHADOW_BITS, Lessons, Stage


def _disturbed(lessons: Lessons, stage: Stage, batch: np.ndarray) -> np.ndarray:
    """Each hypervector moved as some domain moves some class, jittered, and with elements dropped."""
    row, shift, factor, first = batch.T
    dice = np.lib.stride_tricks.sliding_window_view(lessons.dice, lessons.H.shape[1])[first]
    carried = np.float32(factor[:, None] / 2**CARRY_BITS) * lessons.shifts[shift]
    wobble = stage.jitter * lessons.spread * (2 * (dice & 1).astype(np.int16) - 1)
    return (lessons.H[row] + carried + wobble) * (dice < stage.keep)


def descend(
    shadow: np.ndarray, low: np.ndarray, high: np.ndarray, lessons: Lessons, stage: Stage, choices: np.ndarray
) -> None:
    """Run a stage on the shadow weights, (classes, dim), keeping each between its `low` and `high`."""
    velocity, targets = np.zeros_like(shadow), np.eye(len(shadow), dtype=np.float32)
    gain = np.float32(np.log(2) * stage.sharpness / (lessons.size * stage.keep / 256))
    for step, batch in enumerate(choices):
        H = _disturbed(lessons, stage, batch)
        values = (2 * np.floor(shadow / 2 ** (SHADOW_BITS - stage.bits)) + 1) / (2**stage.bits - 1)
        errors = targets[lessons.labels[batch[:, 0]]] - softmax(gain * H @ values.T, axis=1)
        velocity = 7 / 8 * velocity + errors.T @ H  # straight through the quantizer
        direction = velocity / (np.abs(velocity).mean(axis=1, keepdims=True) + 1 / 256)
        shadow += np.copysign(stage.push * step / stage.steps, shadow)
        np.clip(shadow + stage.rate * (1 - step / stage.steps) * direction, low, high, out=shadow)
