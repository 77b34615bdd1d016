"""Adding classes to a trained model from a few windows each. The other classes' weights do not change."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hdsim.model.config import Config
from hdsim.model.trained import Model
from hdsim.training.adaptation import (
    BLENDED,
    LABELLED,
    TRAINED,
    Rehearsal,
    blends,
    room,
    whole_hypervectors,
)
from hdsim.training.deployment import redeployed

#: A new class's weights avoid the directions in which classes vary, and their means by this much,
MEANS = 0.3
RIDGE = 1  #: against this share of the mean variance in every direction.
MOST_DEVIATIONS, MOST_EXAMPLES = 1024, 256
#: Only the new class comes from this person, so it would take whatever is like the person. It is made just
#: strong enough: `SURE` of its examples score `LEAD` times a blend of their best old score and a usual one.
#: Their mean score is also at least `OVER_USUAL` times the usual one.
SURE, LEAD, OLD_SHARE, OVER_USUAL = 0.7, 1.01, 0.75, 0.95
HALVINGS, FINE_BITS = 20, 8


def with_new_classes(
    model: Model, rehearsal: Rehearsal, X: np.ndarray, labels: np.ndarray, seed: int
) -> tuple[Model, Rehearsal]:
    """`labels` number the new classes on from the model's own. Blends of each join the rehearsal."""
    old, new = model.config.classes, np.unique(labels)
    H, old_labels = rehearsal.of_classes(model)
    H = H.astype(np.float32)
    means = np.array([H[old_labels == label].mean(axis=0).round() for label in range(old)])
    deviations, shown = H - means[old_labels], whole_hypervectors(model, X).astype(float)
    centres = np.array([shown[labels == label].mean(axis=0).round() for label in new])
    pool = deviations[:: -(-len(deviations) // BLENDED)]
    streams = new * (LABELLED + 1) + TRAINED
    added = np.vstack(
        [
            blends(centre, pool, room(model), seed, stream)
            for centre, stream in zip(centres, streams, strict=True)
        ]
    )
    new_labels = new.repeat(room(model))

    rows = np.empty((len(model.weights), len(new), model.config.dim), model.weights.dtype)
    for place, label in enumerate(new):
        own = shown[labels == label][:: -(-np.count_nonzero(labels == label) // MOST_EXAMPLES)]
        direction, kept = _direction(own, deviations, np.vstack([means, np.delete(centres, place, 0)]))
        for owner, weights in enumerate(model.weights):
            rows[owner, place] = _weights(model.config, direction, own, kept, weights, means)

    grown = replace(model, config=replace(model.config, classes=old + len(new)))
    tables = grown.tables | {"class": grown.config.memories["class"].zeros()}
    grown = redeployed(
        replace(grown, tables=tables, weights=np.hstack([model.weights, rows])), model.config.bits
    )
    return grown, Rehearsal(
        weights=np.hstack([rehearsal.weights, rows.astype(rehearsal.weights.dtype)]),
        H=np.vstack([rehearsal.H, added]),
        labels=np.r_[rehearsal.labels, new_labels],
        sources=np.r_[rehearsal.sources, np.full(len(added), TRAINED)],
        guesses=np.pad(rehearsal.guesses, (0, len(new))),
        own=np.r_[rehearsal.own, np.zeros(len(added), bool)],
    )


def _direction(H: np.ndarray, deviations: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, float]:
    """Fisher's discriminant of the examples `H`, and the share of their score that one keeps if left out."""
    some = deviations[:: -(-len(deviations) // MOST_DEVIATIONS)].astype(float)
    avoided = np.vstack([some / np.sqrt(len(some)), MEANS * means / np.sqrt(len(means))])
    gram = avoided @ avoided.T + RIDGE * max(np.mean(some**2), 1e-3) * np.eye(len(avoided))
    each = H - np.linalg.solve(gram, avoided @ H.T).T @ avoided
    pairs = H @ each.T
    apart = (pairs.sum() - pairs.trace()) / max(1, len(H) * (len(H) - 1))
    return each.mean(axis=0), float(np.clip(apart / max(pairs.mean(), 1e-9), 0.5, 1))


def _weights(
    config: Config, direction: np.ndarray, H: np.ndarray, kept: float, old: np.ndarray, means: np.ndarray
) -> np.ndarray:
    """Weights along `direction` that are just strong enough for the examples `H`, as are their signs."""
    limit = 1 << (config.accumulator_bits - 3)  # where the class memory's codes end

    def values(weights: np.ndarray, bits: int) -> np.ndarray:
        return 2 * (weights.clip(-limit, limit - 1) // (2 * limit >> bits)) + 1

    def is_enough(row: np.ndarray, rivals: np.ndarray) -> bool:
        usual = max(float(np.einsum("mj,mj->m", means, rivals).mean()), 1)
        best = np.maximum((H @ rivals.T).max(axis=1), usual / 10)
        scores = kept * H @ row
        leads = scores / (best**OLD_SHARE * usual ** (1 - OLD_SHARE))
        return bool(np.quantile(leads, 1 - SURE) >= LEAD and scores.mean() >= OVER_USUAL * usual)

    # Signs have no size to change, so they lean towards the examples' mean, or away from it.
    towards, unit = (each / max(np.abs(each).mean(), 1e-9) for each in (H.mean(axis=0), direction))

    def leaning(share: float) -> np.ndarray:
        return unit + np.tan(np.pi * (share - 0.5)) * towards

    signs = np.sign(
        leaning(_least(lambda share: is_enough(values(np.sign(leaning(share)), 1), values(old, 1))))
    )
    shape = np.where(signs * unit > 0, unit, signs / limit)

    def scaled(share: float) -> np.ndarray:
        return np.floor(2 * share * limit * shape).clip(-limit, limit - 1)

    bits = config.bits if config.bits not in (None, 1) else FINE_BITS
    return scaled(_least(lambda share: is_enough(values(scaled(share), bits), values(old, bits))))


def _least(is_enough: Callable[[float], bool]) -> float:
    """The least share that is enough, or 1."""
    low, high = 0.0, 1.0
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high
