"""Fitting the class memory on the host, through the quantizer and under noise."""

from dataclasses import replace

import numpy as np

from hdsim.engine.arithmetic import Arithmetic
from hdsim.engine.predictor import Predictor
from hdsim.model.lessons import SHADOW_BITS, Lessons, Stage
from hdsim.model.trained import Model
from hdsim.training.deployment import redeployed
from hdsim.training.examples import Encoded, Training
from hdsim.training.sampling import balanced_rows, comparable_groups

MOST_WINDOWS = 16_384


def encoded(model: Model, training: Training, most: int, seed: int) -> Encoded:
    """At most `most` of the windows, chosen evenly and kept in order."""
    rows = np.sort(balanced_rows(training, seed)[:most])
    H = Predictor(model).encode(training.X if len(rows) == len(training.X) else training.X[rows])
    return Encoded(H, training.labels[rows], training.domains[rows])


def trained_quantizer(model: Model, examples: Encoded, seed: int) -> Model:
    """`model` with its class memory fitted afresh."""
    H, labels, domains = examples

    def fitted(own: np.ndarray) -> np.ndarray:
        # A class that a SMORE domain lacks is learned from the other domains.
        own = own | ~np.isin(labels, labels[own])
        groups = comparable_groups(labels[own], domains[own])
        lessons = Lessons.measure(H[own], labels[own], groups, seed)
        return fitted_weights(
            model, np.zeros_like(model.weights[0]), lessons, model.config.encoder.stages, seed
        )

    owners = domains if model.config.head.keeps_domains else np.zeros_like(domains)
    weights = np.stack([fitted(owners == owner) for owner in range(model.config.head.models)])
    return redeployed(replace(model, weights=weights), model.config.bits)


def fitted_weights(
    model: Model, start: np.ndarray, lessons: Lessons, stages: tuple[Stage, ...], seed: int
) -> np.ndarray:
    """Weights, (classes, dim), descended from `start`, whose top bits are a good model at every width."""
    descend = Arithmetic(model.config, model.tables).blocks.quantizer.descend
    unit, span = 1 << model.config.accumulator_bits - 2 - SHADOW_BITS, 1 << SHADOW_BITS
    low = np.full_like(model.weights[0], -span // 2)
    shadow = np.clip(start // unit, low, low + span - 1).astype(low.dtype)
    for stage in stages:
        descend(shadow, low, low + span - 1, lessons, stage, lessons.choices(stage, seed))
        span = 1 << SHADOW_BITS - stage.bits
        low = shadow // span * span
    return shadow * unit
