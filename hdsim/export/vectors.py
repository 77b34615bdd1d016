"""Test vectors: windows, and what the golden model makes of them."""

import math
from typing import NamedTuple

import numpy as np

from hdsim.engine.predictor import Predictor
from hdsim.export.templating import hex_lines
from hdsim.model.trained import Model
from hdsim.rtl.bus.frames import result_frames

WINDOWS = 16
STRETCH = 12  #: A bench restarts the decoder after this many windows.
MOST_WINDOWS, MOST_VALUES = 4096, 1 << 24
#: Invented windows are picked from this many, or from as many as hold this many values.
CANDIDATES, CANDIDATE_VALUES = 512, 1 << 22


class Vectors(NamedTuple):
    """Windows in the data's units, as the core's samples, and their result frames."""

    values: np.ndarray
    samples: np.ndarray
    results: np.ndarray
    labels: np.ndarray

    def files(self) -> dict[str, str]:
        return {
            "vectors/values.hex": hex_lines(np.concatenate(self.values)),
            "vectors/samples.hex": hex_lines(np.concatenate(self.samples)),
            "vectors/results.hex": hex_lines(self.results),
        }


def make_vectors(model: Model, X: np.ndarray) -> Vectors:
    predictor = Predictor(model)
    inference = predictor.report(X, np.arange(len(X)) % STRETCH == 0)
    results, labels = result_frames(model.config, inference), inference.scores.argmax(axis=1)
    return Vectors(X.astype(np.float32), predictor.port(X), results, labels)


def invented_windows(model: Model, count: int) -> np.ndarray:
    """Windows that reach as many results as can be found. From the second on, every fourth is an extreme."""
    config, rng = model.config, np.random.default_rng(0)
    shape = config.inputs, config.samples
    pool = _in_units(
        model, _signals(rng, max(count, min(CANDIDATES, CANDIDATE_VALUES // math.prod(shape))), shape)
    )
    windows = pool[_most_varied(model, pool)[:count]]
    # Past full scale: a random sign on each sample, then all low, all high, and alternating.
    signs = rng.choice([-1, 1], shape), -np.ones(1), np.ones(1), (-1) ** np.arange(config.samples)
    for place, sign in zip(range(1, count, 4), signs, strict=False):
        windows[place + 1 :] = windows[place:-1].copy()
        windows[place] = _in_units(model, np.broadcast_to(2 * config.input_range * sign, shape))
    return windows


def _signals(rng: np.random.Generator, count: int, shape: tuple[int, int]) -> np.ndarray:
    """Sensor-like windows, in standard deviations: each channel has a level, a tone and smooth noise."""
    each_window, each_channel = (count, 1, 1), (count, shape[0], 1)
    turns = np.exp(rng.uniform(np.log(0.005), np.log(0.4), each_window)) * np.arange(shape[1])
    tone = np.sin(2 * np.pi * (turns + rng.random(each_channel)))
    noise = 0.6 * rng.normal(size=(count, *shape))
    for t in range(1, shape[1]):
        noise[:, :, t] += 0.8 * noise[:, :, t - 1]
    vigour = np.exp(rng.uniform(np.log(0.05), np.log(2), each_window))
    motion = rng.normal(size=each_channel) * tone + rng.random(each_window) * noise
    return rng.random(each_window) * rng.normal(0, 1.3, each_channel) + vigour * motion


def _in_units(model: Model, deviations: np.ndarray) -> np.ndarray:
    offset, gain = (values.astype(np.float64)[:, None] for values in model.scaling)
    counts = deviations * 2 ** (model.config.input_bits - 1) / model.config.input_range
    largest = np.finfo(np.float32).max
    return np.clip(offset + counts / np.where(gain == 0, 1, gain), -largest, largest).astype(np.float32)


def _most_varied(model: Model, pool: np.ndarray) -> np.ndarray:
    """An order in which results take turns, each led by the windows with the smallest elements.

    Large elements are clamped, which would hide a fault in the encoder.
    """
    predictor = Predictor(model)
    elements = predictor.encode(pool)
    scores, outputs = predictor.score(elements)
    calm = np.argsort(np.abs(elements, dtype=np.int16).sum(axis=1), kind="stable")
    results = (2 * scores.argmax(axis=1) + outputs.get(model.config.head.flag or "", 0))[calm]
    turn = np.empty(len(pool), int)
    for result in np.unique(results):
        turn[results == result] = np.arange(np.sum(results == result))
    return calm[np.argsort(turn, kind="stable")]
