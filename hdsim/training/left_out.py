"""How a model would score people that it has not seen: quick models, each without one group of domains."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from hdsim.core.threads import in_threads
from hdsim.engine.arithmetic import Arithmetic
from hdsim.engine.predictor import Predictor
from hdsim.model.generator import shuffled
from hdsim.model.lessons import Lessons, Stage
from hdsim.model.trained import Model
from hdsim.training.deployment import redeployed
from hdsim.training.examples import Encoded
from hdsim.training.quantizer import fitted_weights
from hdsim.training.sampling import comparable_groups

QUICK = (Stage(bits=8, steps=100, rate=6000, sharpness=20, keep=112, jitter=1),)
PASSES, LEARNING_RATE = 2, 0.005
#: The models that are left out have this width, so that what is learned from them serves every width.
BITS = 8


class Profile(NamedTuple):
    """Each class's `usual` level on its own windows, and the `span` by which that exceeds other levels."""

    usual: np.ndarray
    span: float

    @classmethod
    def of(cls, levels: np.ndarray, labels: np.ndarray) -> Self:
        present = np.unique(labels)
        means = np.array([levels[labels == label].mean(axis=0) for label in present])
        own = means[np.arange(len(present)), present]
        usual = np.full(levels.shape[1], own.mean())
        usual[present] = own
        return cls(usual, max(float(own.mean() - means.mean()), 1))


class LeftOut(NamedTuple):
    """For each window, from a model that never saw its group: its `levels`, and its best class's `usual` one.

    Both are in units of `1 / SPAN` of that model's span.
    """

    levels: np.ndarray
    usual: np.ndarray


SPAN = 1 << 10


def in_spans(levels: np.ndarray, profile: Profile) -> LeftOut:
    scaled = np.rint(levels * (SPAN / profile.span)).astype(np.int32)
    return LeftOut(
        scaled, np.rint(profile.usual * (SPAN / profile.span))[scaled.argmax(axis=1)].astype(np.int32)
    )


def at_common_width(model: Model) -> Model:
    """`model` at `BITS` with exact scores, unless it is float."""
    exact = replace(model, config=replace(model.config, score_bits=None))
    return redeployed(exact, BITS) if model.config.bits else model


def left_out(model: Model, examples: Encoded, tested: Encoded, quantizer: str, seed: int) -> LeftOut:
    """Learn from `examples` as `quantizer` would, only faster, and score `tested`."""
    learn = _descended if quantizer == "trained" else _bundled
    taught, asked = (comparable_groups(each.labels, each.domains) for each in (examples, tested))

    def without(group: int) -> LeftOut:
        seen, known = _others(taught, group), _others(asked, group)
        weights = learn(model, Encoded(examples.H[seen], examples.labels[seen], taught[seen]), seed)
        quick = redeployed(
            replace(model, weights=np.broadcast_to(weights, model.weights.shape)), model.config.bits
        )
        levels = Predictor(quick).levels(tested.H)
        return in_spans(levels[asked == group], Profile.of(levels[known], tested.labels[known]))

    parts, order = in_threads(without, range(asked.max() + 1)), np.argsort(asked, kind="stable").argsort()
    return LeftOut(*(np.concatenate(each)[order] for each in zip(*parts, strict=True)))


def _others(groups: np.ndarray, group: int) -> np.ndarray:
    """With a single window of each class, there is only one group, and nothing can be left out."""
    return groups != group if groups.any() else groups == 0


def _descended(model: Model, examples: Encoded, seed: int) -> np.ndarray:
    groups = comparable_groups(examples.labels, examples.domains)
    lessons = Lessons.measure(examples.H, examples.labels, groups, seed)
    return fitted_weights(model, np.zeros_like(model.weights[0]), lessons, QUICK, seed)


def _bundled(model: Model, examples: Encoded, seed: int) -> np.ndarray:
    config, (H, labels, _) = model.config, examples
    learner, weights = Arithmetic(config, model.tables).blocks.learner, np.zeros_like(model.weights[0])
    rows, dims = shuffled(seed, 1, len(H)), np.arange(config.dim)
    learner.bundle(config, weights, H, labels, rows, dims, config.bundle_step(int(np.bincount(labels).max())))
    learner.normalise(config, weights, dims)
    for _ in range(PASSES):
        learner.train(config, weights, H, labels, rows, config.rate(LEARNING_RATE))
        learner.normalise(config, weights, dims)
    return weights
