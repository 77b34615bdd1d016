"""Training windows as other wearers would have given them: turned a little, and stronger or weaker."""

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.core.threads import batches, in_threads
from hdsim.model.front_end import AXES, FrontEnd
from hdsim.model.generator import draw
from hdsim.training.examples import Training
from hdsim.training.sampling import balanced_rows

#: A small training set is repeated up to this many times and windows, each copy varied afresh.
MOST_COPIES, ENOUGH_WINDOWS = 4, 12_288
TURN_GENERATION, GAIN_GENERATION = (1 << 31) - 2, (1 << 31) - 3
BELL_DEVIATION = 148
#: A quaternion with this real part, beside three of `_bell`, turns by 10 degrees an axis.
SLIGHT = 1694
MEASURED_WINDOWS, SPREAD_STEPS = 512, 32
DEVIATIONS_A_MEDIAN = 1.5  #: A standard deviation is about this many median distances.
LEVEL_SAMPLES = 16  #: A channel's level in a window is the mean of about this many samples.


def with_variation(training: Training, front_end: FrontEnd, gain_spread: float, seed: int) -> Training:
    """Each unit is turned at random: slightly if the encoder sees the axes, or else anyhow.

    Each channel's swings about its level are then scaled by a factor whose logarithm has the deviation
    `gain_spread`, or less if they vary less within a class, since their exact size may then be the clue.
    """
    if not (front_end.units or gain_spread):
        return training
    count, channels, _ = training.X.shape
    rows = np.repeat(np.arange(count), np.clip(ENOUGH_WINDOWS // count, 1, MOST_COPIES))
    numbers = np.arange(len(rows))[:, None]
    quaternions = _bell(draw(seed, numbers, TURN_GENERATION, np.arange(4 * len(front_end.units))))
    quaternions = quaternions.reshape(len(rows), len(front_end.units), 4)
    quaternions[..., 0] = SLIGHT if front_end.keeps_axes else quaternions[..., 0] | 1
    # (2 + x) / (2 - x) is close to exp(x), and is rounded in the same way everywhere.
    spreads = np.minimum(gain_spread, _natural_spreads(training, seed))
    x = spreads * _bell(draw(seed, numbers, GAIN_GENERATION, np.arange(channels))) / BELL_DEVIATION
    X = varied(training.X, rows, front_end, quaternions, (2 + x) / (2 - x))
    return Training(X, training.labels[rows], training.domains[rows])


def _natural_spreads(training: Training, seed: int) -> np.ndarray:
    """By what share each channel's swing typically differs from its class's, in coarse steps."""
    rows = balanced_rows(training, seed)[:MEASURED_WINDOWS]
    swings, labels = training.X[rows].std(axis=2).astype(float), training.labels[rows]
    usual = np.empty_like(swings)
    for label in np.unique(labels):
        usual[labels == label] = np.median(swings[labels == label], axis=0)
    shares = np.abs(swings - usual) / np.where(usual > 0, usual, 1)
    return np.floor(SPREAD_STEPS * DEVIATIONS_A_MEDIAN * np.median(shares, axis=0)) / SPREAD_STEPS


def _bell(words: np.ndarray) -> np.ndarray:
    """The sum of each word's four bytes, less its mean: nearly normal."""
    return (words & 255) + ((words >> 8) & 255) + ((words >> 16) & 255) + (words >> 24) - 510


def varied(
    X: np.ndarray, rows: np.ndarray, front_end: FrontEnd, quaternions: np.ndarray, gains: np.ndarray
) -> np.ndarray:
    """The float32 windows `rows`, turned by `quaternions` of any length and then with their swings scaled.

    `quaternions` is (rows, units, 4), real part first, and `gains` is (rows, channels).
    """
    w, v = quaternions[..., :1, None], quaternions[..., 1:, None]
    square, identity = v.mT @ v, np.eye(AXES, dtype=int)
    scaled = (w * w - square) * identity + 2 * (v * v.mT + w * np.cross(identity, v.mT))
    matrices, gains = (scaled / (w * w + square)).astype(np.float32), gains.astype(np.float32)
    triples = np.array([(*each.axes, each.unit) for each in front_end.triples], int).reshape(-1, AXES + 1)
    others = np.setdiff1d(np.arange(X.shape[1]), triples[:, :AXES])
    out = np.empty((len(rows), *X.shape[1:]), np.float32)

    def vary(part: slice) -> None:
        _vary(out[part], X, rows[part], others, triples, matrices[part], gains[part])

    in_threads(vary, batches(len(rows), X[0].size))
    return out


@kernel()
def _vary(
    out: np.ndarray,
    X: np.ndarray,
    rows: np.ndarray,
    others: np.ndarray,
    triples: np.ndarray,
    matrices: np.ndarray,
    gains: np.ndarray,
) -> None:
    _, channels, samples = X.shape
    spaced = range(0, samples, max(1, samples // LEVEL_SAMPLES))
    for window in range(len(rows)):
        source = rows[window]
        for channel in others:
            for t in range(samples):
                out[window, channel, t] = X[source, channel, t]
        for number in range(len(triples)):
            x, y, z, unit = triples[number, 0], triples[number, 1], triples[number, 2], triples[number, 3]
            for axis in range(AXES):
                a, b, c = matrices[window, unit, axis]
                channel = triples[number, axis]
                for t in range(samples):
                    out[window, channel, t] = a * X[source, x, t] + b * X[source, y, t] + c * X[source, z, t]
        for channel in range(channels):
            total, gain = 0.0, gains[window, channel]
            for t in spaced:
                total += out[window, channel, t]
            level = np.float32(total / len(spaced))
            for t in range(samples):
                out[window, channel, t] = level + gain * (out[window, channel, t] - level)
