"""What the trained quantizer learns from: hypervectors, and the noise that it must withstand."""

from typing import NamedTuple, Self

import numpy as np

from hdsim.model.generator import draw

BATCH = 128
SHADOW_BITS = 16  #: A class code is the top bits of a shadow weight.
VALUE_LIMIT = 255  #: The largest code counts this much in the forward pass, at every width.
CARRY_BITS = 4  #: Fraction bits of the factor on a domain's shift.
LOGIT_BITS = 4  #: Fraction bits of a base-2 logit.
#: Generations of the generator, between those of the bases and those of `shuffled`.
CHOICE_GENERATION, DICE_GENERATION = 1 << 31, (1 << 31) - 1
DICE = 1 << 14
SHIFTS = 1024  #: of each kind, which is enough for every class in every group


class Stage(NamedTuple):
    """Steps of gradient descent that settle the top `bits` bits of every weight."""

    bits: int
    steps: int
    rate: int  #: the mean change of a shadow weight in the first step; it falls linearly to 0
    sharpness: int  #: the base-2 logit of a class of full-scale weights that matches every sign
    keep: int  #: of 256 elements, how many are not dropped
    jitter: int  #: each element moves by this many times its typical shift between domains
    push: int = 0  #: weights move away from 0 by up to this a step, so that signs settle one after another


#: Each stage keeps the bits that the one before settled, so one run serves every width.
STAGES = (
    Stage(bits=1, steps=1600, rate=800, sharpness=40, keep=96, jitter=3, push=60),
    Stage(bits=8, steps=400, rate=700, sharpness=56, keep=112, jitter=0),
)


class Lessons(NamedTuple):
    """Hypervectors with their labels, and how domains move them."""

    H: np.ndarray
    labels: np.ndarray
    shifts: np.ndarray  #: from a class's centre to its mean in a group of domains, or to one of its windows
    spread: np.ndarray  #: the mean size of each dimension's shifts of the first kind
    size: int  #: the mean sum of a hypervector's magnitudes
    dice: np.ndarray  #: random bytes, of which each example reads a run

    @classmethod
    def measure(cls, H: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: int) -> Self:
        between, centres = [], np.zeros((labels.max() + 1, H.shape[1]), np.int16)
        for label in np.unique(labels):
            own, parts = H[labels == label], groups[labels == label]
            means = np.array([_mean(own[parts == group]) for group in np.unique(parts)])
            centres[label] = _mean(means)
            between.append(means - centres[label])
        table, rows = np.concatenate(between), np.arange(SHIFTS) * len(H) // SHIFTS
        shifts = np.vstack([table[np.arange(SHIFTS) % len(table)], H[rows] - centres[labels[rows]]])
        size = max(1, int(np.abs(H.astype(np.result_type(H, np.int16))).sum() // len(H)))
        dice = draw(seed, np.arange(DICE + H.shape[1]), DICE_GENERATION, 0).astype(np.uint8)
        return cls(H, labels, shifts.astype(np.int16), _mean(np.abs(table)).astype(np.int16), size, dice)

    def choices(self, stage: Stage, seed: int) -> np.ndarray:
        """For each example of each step: its row, its shift, the factor on that, and its first die."""
        words = draw(seed, np.arange(stage.steps * BATCH)[:, None], CHOICE_GENERATION + stage.bits, range(3))
        factor = (words[:, 2] & 63) + (words[:, 2] >> 6 & 63) - 63
        columns = (
            words[:, 0] % len(self.H),
            words[:, 1] % len(self.shifts),
            factor,
            (words[:, 2] >> 12) % DICE,
        )
        return np.stack(columns, axis=1).reshape(stage.steps, BATCH, 4)


def _mean(rows: np.ndarray) -> np.ndarray:
    return (2 * rows.sum(axis=0) + len(rows)) // (2 * len(rows))
