"""Adding classes to a trained model from a few windows each. The other classes' weights do not change."""

from dataclasses import replace

import numpy as np

from hdsim.model.lessons import Lessons, Stage
from hdsim.model.trained import Model
from hdsim.training.adaptation import (
    BLENDED,
    GUESSED,
    LABELLED,
    TRAINED,
    Rehearsal,
    blends,
    room,
    whole_hypervectors,
)
from hdsim.training.deployment import redeployed
from hdsim.training.quantizer import fitted_weights

STAGES = (
    Stage(bits=1, steps=200, rate=2000, sharpness=22, keep=32, jitter=0, push=120),
    Stage(bits=8, steps=100, rate=1500, sharpness=44, keep=32, jitter=0),
)
#: Only the new classes come from this person, so they would take whatever is like the person. Against that,
#: the old classes are rehearsed as varying this much more than they did, and the new weights are held back.
WIDER, HELD_BACK = 1.5, 15 / 16


def with_new_classes(
    model: Model, rehearsal: Rehearsal, X: np.ndarray, labels: np.ndarray, seed: int
) -> tuple[Model, Rehearsal]:
    """`labels` number the new classes on from the model's own. Blends of each join the rehearsal."""
    old, new = model.config.classes, np.unique(labels)
    known = rehearsal.sources < GUESSED
    H, old_labels = rehearsal.H[known].astype(np.float32), rehearsal.labels[known]
    means = np.array([H[old_labels == label].mean(axis=0).round() for label in range(old)])[old_labels]
    deviations, shown = H - means, whole_hypervectors(model, X)
    pool = deviations[:: -(-len(deviations) // BLENDED)]
    added = np.vstack(
        [
            blends(shown[labels == m].mean(axis=0).round(), pool, room(model), seed, m * (LABELLED + 1))
            for m in new
        ]
    )
    new_labels = new.repeat(room(model))

    examples = np.vstack([np.rint(means + WIDER * deviations).clip(-128, 127).astype(np.int8), added])
    examples = examples if model.config.bits else examples.astype(np.float32)
    lessons = Lessons.measure(examples, np.r_[old_labels, new_labels], np.zeros(len(examples), int), seed)
    starts = np.pad(model.weights, ((0, 0), (0, len(new)), (0, 0)))
    grown = replace(model, config=replace(model.config, classes=old + len(new)), weights=starts)
    rows = np.stack([fitted_weights(grown, start, lessons, STAGES, seed, old)[old:] for start in starts])
    rows = (HELD_BACK * rows if model.config.bits is None else np.floor(HELD_BACK * rows)).astype(
        starts.dtype
    )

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
