"""Readings that are plainly in other units than those of training.

People and activities differ severalfold, and a resting sensor can be as quiet as it likes, so size alone
shows little. These signs do:

- A three-axis sensor whose length was steady, as gravity keeps an accelerometer's, has another length.
- A sensor reads far more than in the liveliest class.
- A three-axis sensor hardly moves while the others do, which no class showed.
- Every sensor reads far less than in the quietest class.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from hdsim.core.errors import InputError
from hdsim.core.threads import batches, stacked
from hdsim.data.names import listed

#: A window is judged by its length at this many instants: by the second shortest, the median and the longest.
#: So neither a glitch makes it read too much, nor a jump's weightless moments too little.
INSTANTS = 9
LOWER, MIDDLE, UPPER = 1, 4, 8
STEADY_RANGE = 2  #: A steady length differs by less than this factor between classes,
STEADY_MOTION = 0.4  #: and in some class its motion is below this share of it.
#: The factors at which each sign shows, in the order above.
OTHER_LENGTH, FAR_MORE, LAGS, FAR_LESS = 2.5, 10, 20, 200
LIVELY = 0.25  #: A sensor moves if its motion is this share of the liveliest class's.
FEWEST_SAMPLES = 16  #: Shorter windows, and tables of features, vary too freely to be judged.
#: Units are refused where they show in this share of some source's windows, and in at least so many.
#: The share is small because a source may be a group of people, of whom only one has other units.
ODD_SHARE, ODD_WINDOWS = 0.05, 4

#: Where windows come from: for each kind of source, such as "domain", the source of each window.
Origins = dict[str, np.ndarray]


class Sizes(NamedTuple):
    """For each window and sensor: three ranks of the length of its readings, and their usual change.

    That is 0 where an axis is stuck, which says nothing about units.
    """

    lower: np.ndarray
    middle: np.ndarray
    upper: np.ndarray
    motion: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, rows: np.ndarray, sensor: np.ndarray) -> Self:
        # Uneven steps, so that no period of the signal can pass for rest.
        times = (np.sort(np.arange(INSTANTS) * 0.618 % 1) * X.shape[2]).astype(int)
        order = np.argsort(sensor, kind="stable")
        readings = X[rows[:, None, None], order[:, None], times].astype(np.float64)
        firsts = np.flatnonzero(np.diff(sensor[order], prepend=-1))

        def lengths(vectors: np.ndarray) -> np.ndarray:
            return np.sqrt(np.sort(np.add.reduceat(vectors**2, firsts, axis=1), axis=2))

        ranked = lengths(readings)[:, :, [LOWER, MIDDLE, UPPER]]
        (lower, middle, upper), steps = np.moveaxis(ranked, 2, 0), np.diff(readings, axis=2)
        alive = np.logical_and.reduceat(steps.any(axis=2), firsts, axis=1)
        return cls(lower, middle, upper, alive * lengths(steps)[:, :, MIDDLE])


class UnitCheck(NamedTuple):
    """`sensor` numbers each channel's sensor. The others have one value for each sensor."""

    sensor: np.ndarray
    least: np.ndarray  #: the usual length in the class where it is least
    most: np.ndarray
    liveliest: np.ndarray  #: the usual motion in the class where it is most
    steady: np.ndarray
    keeps_up: np.ndarray  #: whether it moves whenever the others do

    @classmethod
    def measure(
        cls,
        X: np.ndarray,
        labels: np.ndarray,
        domains: np.ndarray,
        rows: np.ndarray,
        sensors: list[list[int]],
    ) -> Self:
        """From the windows `rows`, which must cover every class."""
        sensor = np.empty(X.shape[1], np.int64)
        for number, channels in enumerate(sensors):
            sensor[channels] = number
        sizes, triple = Sizes.of(X, rows, sensor), np.bincount(sensor) > 1
        usual = _usual(np.hstack([sizes.middle, sizes.motion]), labels[rows], domains[rows])
        length, motion = np.hsplit(usual, 2)
        least, most, liveliest = length.min(axis=0), length.max(axis=0), motion.max(axis=0)
        steady = (most < STEADY_RANGE * least) & (motion.min(axis=0) < STEADY_MOTION * least)
        keeps_up = ~_lagging(motion, liveliest, LAGS / 4).any(axis=0)
        return cls(sensor, least, most, liveliest, triple & steady, triple & keeps_up)

    def factors(self, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """About how many times too large each sensor reads in these windows, or NaN where it is sound."""
        if X.shape[2] < FEWEST_SAMPLES:
            return np.full((len(rows), len(self.most)), np.nan)
        sizes = Sizes.of(X, rows, self.sensor)
        more = sizes.lower > self.most * np.where(self.steady, OTHER_LENGTH, FAR_MORE)
        less = self.steady & (sizes.upper * OTHER_LENGTH < self.least)
        less |= (sizes.upper * FAR_LESS < self.least).all(axis=1, keepdims=True)
        lags = self.keeps_up & ~self.steady & _lagging(sizes.motion, self.liveliest, LAGS)
        # Beside a sensor that reads too much, all others seem to lag.
        lags &= ~more.any(axis=1, keepdims=True)
        with np.errstate(divide="ignore", invalid="ignore"):
            factors = sizes.middle / np.where(less, self.least, self.most)
        return np.where((more | less | lags) & (self.least > 0) & (sizes.motion > 0), factors, np.nan)

    def refuse_others(self, X: np.ndarray, rows: np.ndarray, names: Sequence[str], origins: Origins) -> None:
        """Refuse the windows `rows` if they, or those of one source, are plainly in other units."""
        if len(rows) < ODD_WINDOWS:
            return
        parts = batches(len(rows), 16 * X.shape[1])
        factors = stacked(lambda part: self.factors(X, rows[part]), parts)
        odd = np.isfinite(factors).any(axis=1)
        if np.count_nonzero(odd) < ODD_WINDOWS:
            return
        blamed, place = None, ""
        for kind, sources in (origins or {"": np.zeros(len(X))}).items():
            values, source = np.unique(sources[rows], return_inverse=True)
            wrong = np.bincount(source, odd) >= np.maximum(ODD_WINDOWS, ODD_SHARE * np.bincount(source))
            # A later, finer kind of source is named if it narrows the odd windows down by half.
            if wrong.any() and (blamed is None or odd[wrong[source]].mean() > 2 * odd[blamed].mean()):
                blamed = wrong[source]
                place = f" of {kind} {listed(values[wrong].tolist(), 6)}" if kind else ""
        if blamed is not None:
            raise self._refusal(factors[odd & blamed], names, place)

    def _refusal(self, factors: np.ndarray, names: Sequence[str], place: str) -> InputError:
        counts = np.isfinite(factors).sum(axis=0)
        blamed = np.flatnonzero(2 * counts >= counts.max())
        channels = np.array(names)[np.isin(self.sensor, blamed)].tolist()
        factor = np.nanmedian(factors[:, counts.argmax()])
        size = f"{factor:,.0f} times more" if factor > 1 else f"{1 / factor:,.0f} times less"
        return InputError(
            f"the channels {listed(channels, 6)}{place} read about {size} than the training data's; "
            "convert them to the same units"
        )


def _usual(values: np.ndarray, labels: np.ndarray, domains: np.ndarray) -> np.ndarray:
    """Each class's median over domains of their medians, so that a domain in other units moves nothing."""
    usual = []
    for label in np.unique(labels):
        own, parts = values[labels == label], domains[labels == label]
        usual.append(_median(np.array([_median(own[parts == domain]) for domain in np.unique(parts)])))
    return np.array(usual)


def _median(rows: np.ndarray) -> np.ndarray:
    return np.sort(rows, axis=0)[(len(rows) - 1) // 2]


def _lagging(motion: np.ndarray, liveliest: np.ndarray, factor: float) -> np.ndarray:
    """Whether each sensor is `factor` times less lively than the usual one, while that moves."""
    shares = np.divide(motion, liveliest, out=np.zeros_like(motion), where=liveliest > 0)
    usual = np.sort(shares, axis=1)[:, [shares.shape[1] // 2]]
    return (usual >= LIVELY) & (shares * factor < usual)
