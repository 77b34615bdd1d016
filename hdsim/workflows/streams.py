"""How a model does on whole recordings of people that training never saw."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hdsim.core.errors import InputError
from hdsim.core.progress import track
from hdsim.data import Dataset, splits
from hdsim.data.dataset import background_of
from hdsim.data.events import NONE, Figures, Runs
from hdsim.data.names import natural_order
from hdsim.methods.answers import Places
from hdsim.methods.base import HDClassifier
from hdsim.methods.estimator import WindowClassifier
from hdsim.methods.evaluation import fit_rows
from hdsim.model.decision import LAG
from hdsim.training.left_out import SPAN

#: The curve moves the bias of none by each of these. It is for looking at, and chooses nothing.
LEANINGS = tuple(SPAN * step // 20 for step in (-8, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 6, 8))
DRAWN_RECORDINGS = 4


@dataclass(frozen=True)
class OperatingPoint:
    events_found: float
    false_alarms_per_hour: float


@dataclass(frozen=True)
class StreamFold:
    domain: Any
    hours: float
    accuracy: float
    macro_f1: float
    events: int
    events_found: float
    false_alarms_per_hour: float


@dataclass(frozen=True)
class LabelResult:
    label: Any
    events: int
    found: int
    false_alarms: int


@dataclass(frozen=True)
class Timeline:
    """A recording's true and predicted events, each as its label, and its start and end in seconds."""

    recording: Any
    seconds: float
    true: list[tuple[Any, float, float]]
    predicted: list[tuple[Any, float, float]]


@dataclass(frozen=True)
class StreamEvaluation:
    """The figures that `docs/streams.md` defines, with counts pooled over folds.

    `delay_s` is the median time from the start of an event that is found until its first answer is final.
    `declined` is the share of windows that had a reason to get no label. `curve` has other operating points.
    """

    accuracy: float
    macro_f1: float
    events_found: float
    false_alarms_per_hour: float
    delay_s: float | None
    declined: float
    hours: float
    events: int
    folds: list[StreamFold]
    per_class: list[LabelResult]
    curve: list[OperatingPoint]
    timelines: list[Timeline]
    split: str
    sees_target: bool
    notes: list[str]
    configuration: dict[str, Any]


def evaluate_stream(model: WindowClassifier, data: Dataset, holdout: Any = None) -> StreamEvaluation:
    """Leave each domain out in turn, or only `holdout`, and run `decide` on its recordings.

    `data` must have been read with `stream` or `background`. One domain is cut into stretches of time.
    """
    _check(data)
    labels, truth = _truth(data)
    folds = splits.folds(replace(data, y=np.zeros(len(data))), holdout)
    notes = [*data.notes, *splits.fold_notes(data, folds)]
    hop_seconds = data.schema["hop"] / data.schema["rate"]
    answers, declined, results = [], 0, []
    others: list[list[np.ndarray]] = []
    for name, rows, test in track(folds, "folds"):
        fitted, unseen = fit_rows(model, data, rows, test, deciding=True), data.subset(test)
        numbers = np.array(
            [*(labels.index(label) if label in labels else NONE for label in map(str, fitted.classes_)), NONE]
        )
        given = fitted._answers(unseen)
        answers.append(numbers[given.classes])
        others.append([numbers[other._answers(unseen).classes] for other in _leaning(fitted)])
        declined += len(test) - given.reasons.count(None)
        results.append(_fold(name, truth[test], answers[-1], unseen.restarts, hop_seconds))
        notes += fitted.notes_
        if lacking := [labels[each] for each in np.setdiff1d(truth[test], numbers)]:
            notes.append(
                f"fold {name} holds the only windows of the classes {lacking}, which count as errors"
            )

    # In the order of recording, an event that the edge of a fold cut in two is one again.
    tested = np.concatenate([fold.test for fold in folds])
    order = tested.argsort()
    tested, said = tested[order], np.concatenate(answers)[order]
    true, apart = truth[tested], (data.restarts[tested] | (np.diff(tested, prepend=-2) != 1))
    whole = _fold(None, true, said, apart, hop_seconds)
    moved = (
        _fold(None, true, np.concatenate(each)[order], apart, hop_seconds)
        for each in zip(*others, strict=False)
    )
    delay = _delay(true, said, apart)
    wait = LAG * fitted._smooths * hop_seconds + data.X.shape[2] / 2 / data.schema["rate"]
    return StreamEvaluation(
        accuracy=whole.accuracy,
        macro_f1=whole.macro_f1,
        events_found=whole.events_found,
        false_alarms_per_hour=whole.false_alarms_per_hour,
        delay_s=None if delay is None else delay * hop_seconds + wait,
        declined=declined / len(tested),
        hours=whole.hours,
        events=whole.events,
        folds=results,
        per_class=_per_class(labels, true, said, apart),
        curve=[OperatingPoint(each.events_found, each.false_alarms_per_hour) for each in moved],
        timelines=list(_timelines(data, tested, labels, true, said, apart)),
        split=splits.fold_kind(data),
        sees_target=model.sees_target,
        notes=list(dict.fromkeys(notes)),
        configuration=fitted.configuration(),
    )


def _check(data: Dataset) -> None:
    if not data.schema.get("stream"):
        raise InputError(
            f"{data.name} was cut at its labels; read whole recordings, with stream=True or a background"
        )
    if data.y is None:
        raise InputError(f"{data.name} has no labels to test against; give --label-column or --labels")
    if not data.schema["rate"]:
        raise InputError(
            f"false alarms an hour need the sample rate, which {data.name} does not show; give --rate"
        )


def _truth(data: Dataset) -> tuple[list[str], np.ndarray]:
    """The labels of events, as text, and each window's place among them."""
    names, background = np.asarray(data.y).astype(str), background_of(data.schema)
    is_event = data.has_label & ((names != str(background)) | (background is None))
    labels = sorted(set(names[is_event].tolist()), key=natural_order)
    places = {label: place for place, label in enumerate(labels)}
    return labels, np.array([places.get(name, NONE) for name in names.tolist()])


def _leaning(model: WindowClassifier) -> Iterator[WindowClassifier]:
    """The model at other operating points."""
    if not isinstance(model, HDClassifier) or model.stage_ is None or model.background_ is None:
        return
    tuning, is_none = model.stage_.tuning, np.arange(len(model.classes_)) == model.background_
    for leaning in LEANINGS:
        other = copy.copy(model)
        other.stage_ = replace(model.stage_, tuning=tuning._replace(bias=tuning.bias + leaning * is_none))
        other._redeploy(model.model_)
        yield other


def _fold(
    name: Any, truth: np.ndarray, answers: np.ndarray, restarts: np.ndarray, hop_seconds: float
) -> StreamFold:
    figures, hours = Figures.of(truth, answers, restarts), len(truth) * hop_seconds / 3600
    return StreamFold(
        name,
        hours,
        figures.accuracy,
        figures.macro_f1,
        figures.events,
        figures.share_found,
        figures.false_alarms / hours,
    )


def _delay(truth: np.ndarray, answers: np.ndarray, restarts: np.ndarray) -> float | None:
    """The median number of windows from the start of an event that is found to its first right one."""
    events, right = Runs.of(truth, restarts), truth == answers
    firsts, places = events.first[events.hit(right)], np.flatnonzero(right)
    return float(np.median(places[places.searchsorted(firsts)] - firsts)) if len(firsts) else None


def _per_class(
    labels: list[str], truth: np.ndarray, answers: np.ndarray, restarts: np.ndarray
) -> list[LabelResult]:
    true, said, right = Runs.of(truth, restarts), Runs.of(answers, restarts), truth == answers
    counts = (
        np.bincount(each, minlength=len(labels)).tolist()
        for each in (true.labels, true.labels[true.hit(right)], said.labels[~said.hit(right)])
    )
    return list(map(LabelResult, labels, *counts, strict=True))


def _timelines(
    data: Dataset,
    tested: np.ndarray,
    labels: list[str],
    truth: np.ndarray,
    answers: np.ndarray,
    restarts: np.ndarray,
) -> Iterator[Timeline]:
    """Recordings with events, spread evenly over those tested, and so over folds."""
    recordings, rate = data.recordings[tested], data.schema["rate"]
    stretches = np.split(np.arange(len(tested)), np.flatnonzero(restarts)[1:])
    eventful = [rows for rows in stretches if (truth[rows] != NONE).any()]
    for place in np.unique(
        np.linspace(0, len(eventful) - 1, min(len(eventful), DRAWN_RECORDINGS)).astype(int)
    ):
        rows = eventful[place]
        starts = data.starts[tested[rows]]
        places = Places(
            recordings[rows], starts - starts[0], restarts[rows], data.X.shape[2], data.schema["hop"]
        )
        true, said = (
            [
                (event.label, event.start / rate, event.end / rate)
                for event in places.events(each[rows], labels)
            ]
            for each in (truth, answers)
        )
        name = f"{recordings[rows[0]]}, from sample {starts[0]:,}"
        yield Timeline(name, float(places.starts[-1] + places.window) / rate, true, said)
