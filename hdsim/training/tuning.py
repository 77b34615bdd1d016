"""Choosing the settings of the decision stage, from the levels of windows that were left out of training.

Every setting is in units of `1 / SPAN` of a model's span, and so outlasts a change of width or an adaptation.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hdsim.data.events import NONE, Figures
from hdsim.golden import decision
from hdsim.training.left_out import SPAN, LeftOut

CAP = SPAN * 3 // 20  #: A larger margin over the next class is no further evidence.
DECLINED = 0.005  #: The share of sound windows that may be declined,
HIGHEST_FLOOR = -SPAN // 4  #: but none with more evidence than this.
#: A class that is e times as common is favoured by one of these, and none by one of the others too.
PRIOR_WEIGHTS, LEANINGS = range(0, SPAN // 5, SPAN // 64), range(-SPAN, 2 * SPAN + 1, SPAN // 64)
PRICES = tuple(round(SPAN / 16 * 2 ** (step / 2)) for step in range(13))
#: A recall must hold by this many standard errors, since new people are another sample of events.
MARGIN = 1.5
NEWTON_STEPS = 12


class Calibration(NamedTuple):
    """A logistic curve from evidence to the chance that the answer is right."""

    slope: float
    intercept: float

    def __call__(self, evidence: np.ndarray) -> np.ndarray:
        return (1 + np.tanh((self.slope * evidence / SPAN + self.intercept) / 2)) / 2


class Tuning(NamedTuple):
    """`decoded` gives the chance that the decoder is right, and `alone` that a window's best class is."""

    decoded: Calibration
    alone: Calibration
    floor: int
    price: int
    bias: np.ndarray


class Recordings(NamedTuple):
    """What is known of windows that lie at every hop of whole recordings."""

    restarts: np.ndarray
    background: int | None
    recall: float | None


def floor_of(windows: LeftOut, labels: np.ndarray) -> int:
    """The floor that declines few enough of these windows, also with every class counted alike."""
    floors = (
        np.quantile(_evidence(windows), DECLINED, method="inverted_cdf", weights=weights)
        for weights in (None, 1 / np.bincount(labels)[labels])
    )
    return int(min(*floors, HIGHEST_FLOOR))


def _evidence(windows: LeftOut) -> np.ndarray:
    levels, usual = windows
    return decision.evidence(levels, levels.argmax(axis=1), np.zeros(levels.shape[1], np.int64), CAP) - usual


def tuned(
    windows: LeftOut, labels: np.ndarray, floor: int, recordings: Recordings | None
) -> tuple[Tuning, list[str]]:
    """The settings, and a note if they miss the recall. Without `recordings`, each window is judged alone."""
    levels, best, evidence = windows.levels, windows.levels.argmax(axis=1), _evidence(windows)
    answers, price, bias, notes = best, 0, np.zeros(levels.shape[1], np.int64), []
    if recordings:
        search = _Search(levels, labels, evidence < floor, recordings)
        point = search.best()
        answers, price, bias = search.answers(point), point.price, search.bias(point)
        if (found := search.figures(point).share_found) < (recordings.recall or 0):
            notes.append(f"on training domains left out in turn, at most {found:.1%} of the events are found")
    kept = evidence >= floor
    decoded, alone = (_calibrated(evidence[kept], (each == labels)[kept]) for each in (answers, best))
    return Tuning(decoded, alone, floor, price, bias), notes


def _calibrated(evidence: np.ndarray, right: np.ndarray) -> Calibration:
    """Platt's fit, whose softened targets keep it finite where there are no errors. It never falls."""
    hits, misses = right.sum(), (~right).sum()
    targets = np.where(right, (hits + 1) / (hits + 2), 1 / (misses + 2))
    terms, fit = np.stack([evidence / SPAN, np.ones(len(evidence))]), np.zeros(2)
    for _ in range(NEWTON_STEPS):
        chances = Calibration(*fit)(evidence)
        curvature = terms * (chances * (1 - chances)) @ terms.T + 1e-3 * np.eye(2)
        fit += np.linalg.solve(curvature, terms @ (targets - chances))
    if fit[0] < 1:
        fit = np.array([1, np.log((hits + 1) / (misses + 1)) - terms[0].mean()])
    # Rounding hides how the last bits of the arithmetic differ between machines.
    return Calibration(*(np.rint(fit * 64) / 64).tolist())


class _Point(NamedTuple):
    price: int
    prior_weight: int
    leaning: int


class _Search:
    """Looks for the decoder's settings that do best on the windows left out."""

    def __init__(
        self, levels: np.ndarray, labels: np.ndarray, declined: np.ndarray, recordings: Recordings
    ) -> None:
        self._levels, self._best, self._declined = levels, levels.argmax(axis=1), declined
        self._restarts, self._background, self._recall = recordings
        classes = np.arange(levels.shape[1] + 1)
        self._is_none = classes[:-1] == self._background
        self._as_event = np.where(np.r_[self._is_none, True], NONE, classes)
        self._truth = self._as_event[labels]
        rarity = np.log(np.bincount(labels, minlength=levels.shape[1]).clip(1))
        self._priors = np.rint(64 * (rarity - rarity.mean())) / 64
        self._figures: dict[_Point, Figures] = {}

    def bias(self, point: _Point) -> np.ndarray:
        return np.rint(point.prior_weight * self._priors + point.leaning * self._is_none).astype(np.int64)

    def answers(self, point: _Point) -> np.ndarray:
        decoder = decision.Decoder(self.bias(point), point.price)
        return decision.settled(
            decoder.answers(self._levels, self._best, self._declined, self._restarts), self._restarts
        )

    def figures(self, point: _Point) -> Figures:
        if point not in self._figures:
            self._figures[point] = Figures.of(
                self._truth, self._as_event[self.answers(point)], self._restarts
            )
        return self._figures[point]

    def best(self) -> _Point:
        point, before = _Point(PRICES[len(PRICES) // 2], PRIOR_WEIGHTS[len(PRIOR_WEIGHTS) // 3], 0), None
        leanings = [0] if self._background is None else LEANINGS[::2]
        while point != before:
            before = point
            for name, values in (("prior_weight", PRIOR_WEIGHTS), ("leaning", leanings), ("price", PRICES)):
                point = self._finest([point, *(point._replace(**{name: value}) for value in values)])
        return point if self._recall is None else self._reaching(point, self._recall)

    def _finest(self, points: Iterable[_Point]) -> _Point:
        return max(points, key=lambda point: self.figures(point).macro_f1 + self.figures(point).event_f2)

    def _reaching(self, point: _Point, recall: float) -> _Point:
        """`point`, leaning towards none as far as leaves `recall` a margin, and as spares false alarms."""
        events = max(1, self.figures(point).events)
        wanted = min(1, recall + MARGIN * math.sqrt(recall * (1 - recall) / events))
        points = [point._replace(leaning=leaning) for leaning in reversed(LEANINGS)]
        furthest = max(points, key=lambda each: min(self.figures(each).share_found, wanted))
        nearer = [
            each
            for each in reversed(points)
            if point.leaning <= each.leaning < furthest.leaning
            and self.figures(each).share_found >= self.figures(furthest).share_found
        ]
        return min([*nearer, furthest], key=lambda each: self.figures(each).false_alarms)
