"""Softmax regression through the quantizer, on noisy hypervectors."""

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.accumulators import TOGETHER, all_dots, vector_rows
from hdsim.model.lessons import CARRY_BITS, LOGIT_BITS, SHADOW_BITS, VALUE_LIMIT, Lessons, Stage

#: 2^(16 - i/16), for the fraction of a logit.
POWERS = np.rint(2 ** (16 - np.arange(1 << LOGIT_BITS) / (1 << LOGIT_BITS))).astype(np.int64)
ERROR_BITS = 8
NOISY_LIMIT = 511


@kernel(inline="always")
def _disturb(h: np.ndarray, lessons: Lessons, stage: Stage, choice: np.ndarray) -> None:
    clean, shift, dice = lessons.H[choice[0]], lessons.shifts[choice[1]], lessons.dice[choice[3] :]
    factor, jitter, keep = np.int16(choice[2]), np.int16(stage.jitter), np.int16(stage.keep)
    for j in range(len(clean)):
        carried = np.int16(np.int16(factor * shift[j] + (1 << CARRY_BITS - 1)) >> CARRY_BITS)
        wobble = np.int16(jitter * lessons.spread[j] * (2 * (dice[j] & 1) - 1))
        value = min(max(np.int16(clean[j] + carried + wobble), np.int16(-NOISY_LIMIT)), np.int16(NOISY_LIMIT))
        h[j] = value if dice[j] < keep else np.int16(0)


@kernel(error_model="numpy")
def _add_gradient(velocity: np.ndarray, h: np.ndarray, odds: np.ndarray, label: int, gain: int) -> None:
    """`odds` comes in as the class scores."""
    best = odds.max()
    for m in range(len(odds)):
        behind = (best - odds[m]) * gain >> 32
        odds[m] = POWERS[behind & (1 << LOGIT_BITS) - 1] >> min(behind >> LOGIT_BITS, 31)
    share = (1 << (ERROR_BITS + 32)) // odds.sum()
    for m in range(len(odds)):
        error = np.int16(((m == label) << ERROR_BITS) - ((odds[m] * share + (1 << 31)) >> 32))
        if error:
            for j in range(velocity.shape[1]):
                velocity[m, j] += np.int32(error * h[j])


@kernel(error_model="numpy")
def _add_gradients(
    velocity: np.ndarray,
    values: np.ndarray,
    noisy: np.ndarray,
    lessons: Lessons,
    stage: Stage,
    batch: np.ndarray,
) -> None:
    scores = np.empty((TOGETHER, len(velocity)), np.int64)
    gain = (stage.sharpness << (LOGIT_BITS + 8 + 32)) // (VALUE_LIMIT * lessons.size * stage.keep)
    for first in range(0, len(batch), TOGETHER):
        choices = batch[first : first + TOGETHER]
        for i in range(len(choices)):
            _disturb(noisy[i], lessons, stage, choices[i])
        all_dots(scores, noisy, values)
        for i in range(len(choices)):
            _add_gradient(velocity, noisy[i], scores[i], lessons.labels[choices[i, 0]], gain)


@kernel(error_model="numpy")
def _descend(
    shadow: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    values: np.ndarray,
    noisy: np.ndarray,
    lessons: Lessons,
    stage: Stage,
    choices: np.ndarray,
) -> None:
    classes, dim = shadow.shape
    velocity = np.zeros((classes, dim), np.int32)
    hidden, unit = (SHADOW_BITS - stage.bits) & 15, np.int16(VALUE_LIMIT // ((1 << stage.bits) - 1))
    for step in range(stage.steps):
        for m in range(classes):
            for j in range(dim):
                values[m, j] = (2 * (shadow[m, j] >> hidden) + 1) * unit
        _add_gradients(velocity, values, noisy, lessons, stage, choices[step])
        rate = stage.rate * (stage.steps - step) // stage.steps
        push = stage.push * step // stage.steps
        for m in range(classes):
            size = 0
            for j in range(dim):
                size += abs(velocity[m, j])
            gain = (rate << 24) // (size // dim + 1)
            for j in range(dim):
                moved = shadow[m, j] + (-push if shadow[m, j] < 0 else push)
                moved += (velocity[m, j] * gain + (1 << 23)) >> 24
                shadow[m, j] = min(max(moved, low[m, j]), high[m, j])
                velocity[m, j] -= (velocity[m, j] + 4) >> 3


def descend(
    shadow: np.ndarray, low: np.ndarray, high: np.ndarray, lessons: Lessons, stage: Stage, choices: np.ndarray
) -> None:
    """Run a stage on the shadow weights, (classes, dim), keeping each between its `low` and `high`."""
    values, noisy = vector_rows(*shadow.shape), vector_rows(TOGETHER, shadow.shape[1])
    _descend(shadow, low, high, values, noisy, lessons, stage, choices)
