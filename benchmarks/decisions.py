"""The decision stage on people left out of training: events, confidence, unknown activities, new classes.

    python -m benchmarks.decisions [events] [peers] [confidence] [unknown] [new_class]

HDSIM_DATA must name the folder that holds `streams/` and `windows/`. Everything runs with seed 0.
"""

import argparse
import copy
import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.common import all_data_sets
from hdsim import Accord, Dataset, evaluate_stream, load_data, make_model
from hdsim.core.jobs import Runner
from hdsim.data import splits
from hdsim.data.events import NONE, Figures
from hdsim.golden.decision import Decoder, settled
from hdsim.report.tables import TextTable, print_table
from hdsim.training.left_out import LeftOut, Profile, in_spans
from hdsim.training.tuning import Recordings, tuned

#: Each stream, how it is read, and the recall that is asked for.
STREAMS: dict[str, tuple[dict[str, Any], float | None]] = {"hapt": ({"groups": 5}, None), "falls": ({}, 0.95)}
COLUMNS = ["data", "method", "accuracy", "macro F1", "events found", "false alarms an hour"]
ACTIVITIES = ("DSADS", "USC-HAD", "watch", "hapt", "wisdm")
EXAMPLES, PENALTY, TREES = 10, 0.3, 100
#: Ways to pick the examples of a new class among so many windows.
CHOICES: dict[str, Callable[[int], np.ndarray]] = {
    "at random": lambda count: np.random.default_rng(0).choice(count, EXAMPLES, replace=False),
    "evenly spread": lambda count: np.arange(EXAMPLES) * count // EXAMPLES,
    "the first": lambda count: np.arange(EXAMPLES),
}
#: From a mask of the training windows to learn from, to a function that scores features.
type Learner = Callable[[np.ndarray], Callable[[np.ndarray], np.ndarray]]


def streams() -> Iterator[tuple[str, Dataset, float | None]]:
    for name, (options, recall) in STREAMS.items():
        path = f"{os.environ['HDSIM_DATA']}/streams/{name}.parquet"
        yield name, load_data(path, window=128, hop=32, background="", **options), recall


def row(name: str, method: str, accuracy: float, f1: float, found: float, alarms: float) -> list[str]:
    return [name, method, *(f"{100 * share:.1f}" for share in (accuracy, f1, found)), f"{alarms:.1f}"]


def events() -> TextTable:
    rows = []
    for name, data, recall in streams():
        models = {
            method: make_model(method, recall=recall) for method in ("accord", "baseline", "domino", "smore")
        }
        models |= {"accord, 1 bit": Accord(bits=1, recall=recall), "accord, no stage": Accord(decision=False)}
        for method, model in models.items():
            r = evaluate_stream(model, data)
            rows.append(row(name, method, r.accuracy, r.macro_f1, r.events_found, r.false_alarms_per_hour))
    return TextTable(COLUMNS, rows, "Whole recordings")


def trees(train: Dataset, test: Dataset, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, Learner]:
    """Scores are log chances, as they would be with classes equally common."""
    from sklearn.ensemble import ExtraTreesClassifier

    from benchmarks.peers import statistics

    F, priors = statistics(train.X), np.log(np.bincount(labels))

    def learn(rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        forest = ExtraTreesClassifier(TREES, random_state=0).fit(F[rows], labels[rows])
        return lambda F: np.log(forest.predict_proba(F) + 1 / TREES) - priors

    return F, statistics(test.X), learn


def rocket(train: Dataset, test: Dataset, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, Learner]:
    """Ridge regression on MiniRocket's features, with every class weighing the same."""
    from aeon.transformations.collection.convolution_based import MiniRocket
    from scipy.linalg import solve

    from benchmarks.peers import KERNELS, standardiser

    scaled, transform = standardiser(train.X), MiniRocket(n_kernels=KERNELS, random_state=0)
    F, G = transform.fit_transform(scaled(train.X)), transform.transform(scaled(test.X))
    centre, spread = F.mean(axis=0), F.std(axis=0) + 1e-6
    F, G = (np.c_[(each - centre) / spread, np.full(len(each), 30, np.float32)] for each in (F, G))
    weights = np.float32(np.sqrt(len(labels) / (labels.max() + 1) / np.bincount(labels)))[labels, None]
    A, Y = F * weights, np.eye(labels.max() + 1, dtype=np.float32)[labels] * weights
    whole = A.T @ A

    def learn(rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        rest = A[~rows]
        gram = whole - rest.T @ rest + np.float32(PENALTY * rows.sum()) * np.eye(len(whole), dtype=np.float32)
        solution = solve(gram, A.T @ (Y * rows[:, None]), assume_a="pos")
        return lambda F: F @ solution

    return F, G, learn


def peer_answers(peer: Any, train: Dataset, test: Dataset, recall: float | None) -> list[list[int]]:
    """The truth and the answers, through a decoder that is tuned as accord's is. No window is declined."""
    classes, labels = np.unique(train.y, return_inverse=True)
    F, G, learn = peer(train, test, labels)
    scores, none = np.empty((len(F), len(classes))), int(classes.searchsorted("none"))
    for domain in np.unique(train.domains):
        scores[train.domains == domain] = learn(train.domains != domain)(F[train.domains == domain])
    inner, outer = (
        1000 * (s - s.mean(axis=1, keepdims=True)) for s in (scores, learn(np.ones(len(F), bool))(G))
    )
    inner, outer = (in_spans(each, Profile.of(inner, labels)).levels for each in (inner, outer))
    tuning, _ = tuned(
        LeftOut(inner, np.zeros(len(inner), int)), labels, 0, Recordings(train.restarts, none, recall)
    )
    paths = Decoder(tuning.bias, tuning.price).answers(
        outer, outer.argmax(axis=1), np.zeros(len(G), bool), test.restarts
    )
    return [
        np.where(each == none, NONE, each).tolist()
        for each in (classes.searchsorted(test.y), settled(paths, test.restarts))
    ]


def peers() -> TextTable:
    rows = []
    for name, data, recall in streams():
        folds = [(data.subset(fold.train), data.subset(fold.test)) for fold in splits.folds(data)]
        restarts = np.concatenate([test.restarts for _, test in folds])
        hours = len(data) * 32 / data.schema["rate"] / 3600
        for method, peer in (("ExtraTrees", trees), ("MiniRocket", rocket)):
            jobs = [(peer, *fold, recall) for fold in folds]
            f = Figures.of(*np.hstack(Runner().map(peer_answers, jobs, method)), restarts)
            rows.append(row(name, method, f.accuracy, f.macro_f1, f.share_found, f.false_alarms / hours))
    return TextTable(COLUMNS, rows, "The peers, with the same decoder")


def table(title: str, figures: dict[str, dict[str, float]]) -> TextTable:
    """`figures` holds, for each data set, each row's share."""
    rows = {name: [100 * each[name] for each in figures.values()] for name in next(iter(figures.values()))}
    cells = [[name, *(f"{x:.1f}" for x in (*values, np.mean(values)))] for name, values in rows.items()]
    return TextTable(["%", *figures, "mean"], cells, title)


def confidence() -> TextTable:
    """The calibration error is the mean gap between confidence and accuracy, in ten bins of confidence."""
    figures = {}
    for name, data in all_data_sets().items():
        chances, right, declined = np.empty((3, len(data)))
        for _, train, test in splits.folds(data):
            model, new = Accord().fit(data.subset(train)), data.subset(test)
            decision = model.decide(new)
            chances[test], declined[test] = decision.confidence, [why is not None for why in decision.reasons]
            right[test] = model.classes_[model.scores(new).argmax(axis=1)] == new.y
        gaps = np.bincount((10 * chances).astype(int), chances - right)
        figures[name] = {"calibration error": np.abs(gaps).sum() / len(data), "declined": declined.mean()}
    return table("Confidence on unseen people", figures)


def without_each_class(data: Dataset) -> Iterator[tuple[Any, Accord, Dataset]]:
    """Each class, a model that lacks it, and the domain that the model has not seen. Folds take turns."""
    folds = splits.folds(data)
    for turn, label in enumerate(np.unique(data.y)):
        _, train, test = folds[turn % len(folds)]
        yield label, Accord().fit(data.subset(train[data.y[train] != label])), data.subset(test)


def unknown() -> TextTable:
    figures, sets = {}, all_data_sets()
    for name in ACTIVITIES:
        runs = []
        for label, model, new in without_each_class(sets[name]):
            decision, is_new = model.decide(new), new.y == label
            declined = np.array([why is not None for why in decision.reasons])
            runs.append([roc_auc_score(~is_new, decision.confidence), declined[is_new].mean()])
        figures[name] = dict(zip(("AUROC", "declined"), np.mean(runs, axis=0), strict=True))
    return table("An activity left out of training", figures)


def lesson(
    model: Accord, person: Dataset, label: Any, choose: Callable[[int], np.ndarray]
) -> tuple[float, float]:
    """The recall of the new class on windows that overlap no example, and what the other classes lose."""
    own, others = np.flatnonzero(person.y == label), person.subset(person.y != label)
    given = own[choose(len(own))]
    taught = copy.copy(model).partial_fit(person.subset(given))
    rest = person.subset(np.setdiff1d(own, given[:, None] + [-1, 0, 1]))
    return taught.score(rest) if len(rest) else np.nan, model.score(others) - taught.score(others)


def new_class() -> TextTable:
    """Every class with every fold, and each of the fold's people in turn."""
    data, runs = load_data("watch"), []
    for fold in splits.folds(data):
        for label in np.unique(data.y):
            model = Accord().fit(data.subset(fold.train[data.y[fold.train] != label]))
            new = data.subset(fold.test)
            people = (new.subset(new.people == name) for name in np.unique(new.people))
            runs += [
                [lesson(model, person, label, choose) for choose in CHOICES.values()] for person in people
            ]
    rows = [
        [name, *(f"{100 * x:.1f}" for x in each)]
        for name, each in zip(CHOICES, np.nanmean(runs, axis=0), strict=True)
    ]
    return TextTable([f"{EXAMPLES} windows", "recall", "points lost"], rows, "A new class on watch")


def main() -> None:
    tables = {each.__name__: each for each in (events, peers, confidence, unknown, new_class)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables), help=", ".join(tables))
    for name in parser.parse_args().tables:
        print_table(tables[name]())


if __name__ == "__main__":
    main()
