"""accord beside its peers, its ablation, its adaptation and its speed, on people left out of training.

    python -m benchmarks.accord [accuracy] [peers] [worn] [stride] [ablation] [adaptation] [speed]

Accuracies are means over all folds and seeds 0, 1 and 2. Set HDSIM_DATA for the sets other than watch.
"""

import argparse
import copy
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numba
import numpy as np

from benchmarks.common import all_data_sets, data_sets, duration, race
from benchmarks.peers import PEERS, Predict, minirocket, peer_accuracy
from hdsim import Accord, Dataset, make_model
from hdsim.core.jobs import Runner
from hdsim.data import splits
from hdsim.methods.evaluation import fit_rows
from hdsim.model.encoders.taps import Contrast
from hdsim.report.tables import TextTable, print_table
from hdsim.training.orientation import units_among
from hdsim.workflows.stress import tilted

SEEDS = (0, 1, 2)
WIDTHS = (8, 4, 2, 1)
LABELS_A_CLASS = 5
VARIANTS: dict[str, dict[str, Any]] = {
    "defaults": {},
    "orientation fixed": {"orientation": "fixed"},
    "no gain spread": {"gain_spread": 0},
    "taps encoder": {"encoder": "taps", "gain_spread": Contrast.gain_spread},
    "random regeneration": {"regeneration": "random"},
    "rounded quantizer": {"quantizer": "rounded"},
}
#: Each orientation, and the angle in degrees that its test windows are turned by. None is any rotation.
WEARINGS = {"fixed": (0, 30), "roughly-fixed": (0, 30, None), "any": (0, None)}


def trained(data: Dataset, settings: dict[str, Any], seed: int) -> Iterator[tuple[Any, Dataset]]:
    """Each fold's model, and the windows that it has not seen."""
    for fold in splits.folds(data):
        yield fit_rows(make_model(**settings, random_state=seed), data, fold.train), data.subset(fold.test)


def width_accuracies(data: Dataset, settings: dict[str, Any], seed: int) -> list[list[float]]:
    return [
        [model.with_bits(bits).score(new.X, new.y) for bits in WIDTHS]
        for model, new in trained(data, settings, seed)
    ]


def turned_accuracies(data: Dataset, settings: dict[str, Any], seed: int) -> list[list[float]]:
    rng, front_end = np.random.default_rng(seed), units_among(data.channels, None)

    def accuracy(model: Any, new: Dataset, degrees: float | None) -> float:
        X = new.X if degrees == 0 else tilted(new.X, front_end, degrees, rng)
        return np.mean(model.classes_[model.scores(X).argmax(axis=1)] == new.y)

    angles = WEARINGS[settings["orientation"]]
    return [
        [accuracy(model, new, degrees) for degrees in angles] for model, new in trained(data, settings, seed)
    ]


def adaptation_gains(data: Dataset, settings: dict[str, Any], seed: int) -> list[list[float]]:
    rng, gains = np.random.default_rng(seed), []
    for model, new in trained(data, settings, seed):
        right, adapted = model.predict(new.X) == new.y, copy.copy(model)
        activities = [np.flatnonzero(new.y == label) for label in rng.permutation(model.classes_)]
        live = np.empty_like(right)
        for rows in activities:
            live[rows] = adapted.predict(new.X[rows]) == new.y[rows]
            with warnings.catch_warnings(action="ignore"):  # It warns until it has seen every class.
                adapted.adapt(new.X[rows])
        given = np.concatenate(
            [rows[np.arange(LABELS_A_CLASS) * len(rows) // LABELS_A_CLASS] for rows in activities]
        )
        # Neighbouring windows may share samples with a labelled one, so they are not tested.
        rest = np.setdiff1d(np.arange(len(new)), given[:, None] + [-1, 0, 1])
        model.partial_fit(new.X[given], new.y[given])
        gains.append(
            [
                live.mean() - right.mean(),
                adapted.score(new.X, new.y) - right.mean(),
                model.score(new.X[rest], new.y[rest]) - right[rest].mean(),
            ]
        )
    return gains


def means(
    measure: Any, sets: dict[str, Dataset], settings: dict[str, Any], seeds: tuple[int, ...] = SEEDS
) -> np.ndarray:
    """Each of the figures that `measure` gives, on each data set, in percent."""
    jobs = [(data, settings, seed) for data in sets.values() for seed in seeds]
    runs = [np.mean(folds, axis=0) for folds in Runner().map(measure, jobs, "models", side_by_side=True)]
    return 100 * np.reshape(runs, (len(sets), len(seeds), -1)).mean(axis=1).T


def with_mean(title: str, sets: dict[str, Dataset], figures: dict[str, Any]) -> TextTable:
    rows = [[name, *(f"{x:.1f}" for x in [*row, np.mean(row)])] for name, row in figures.items()]
    return TextTable(["", *sets, "mean"], rows, title)


def accuracy(sets: dict[str, Dataset]) -> TextTable:
    names = (f"accord, {bits}-bit" for bits in WIDTHS)
    return with_mean("Accuracy", sets, dict(zip(names, means(width_accuracies, sets, {}), strict=True)))


def peers(sets: dict[str, Dataset]) -> TextTable:
    figures = {peer: [100 * peer_accuracy(peer, data) for data in sets.values()] for peer in PEERS}
    return with_mean("Accuracy of the peers, with one seed", sets, figures)


def worn(sets: dict[str, Dataset]) -> TextTable:
    sets, figures = {name: data for name, data in sets.items() if units_among(data.channels, None).units}, {}
    for orientation, angles in WEARINGS.items():
        for degrees, row in zip(
            angles, means(turned_accuracies, sets, {"orientation": orientation}), strict=True
        ):
            figures[f"{orientation}, turned {'anyhow' if degrees is None else degrees}"] = row
    return with_mean("Accuracy with the sensors turned", sets, figures)


def stride(sets: dict[str, Dataset]) -> TextTable:
    variants = {f"stride {step}": {"encoder_options": {"stride": step}} for step in (1, 2, 4, 8)}
    return _variants("Accuracy by stride", sets, variants)


def ablation(sets: dict[str, Dataset]) -> TextTable:
    return _variants("Accuracy with one thing changed", sets, VARIANTS)


def _variants(title: str, sets: dict[str, Dataset], variants: dict[str, dict[str, Any]]) -> TextTable:
    figures = {
        name: means(width_accuracies, sets, settings, SEEDS[:1])[0] for name, settings in variants.items()
    }
    return with_mean(f"{title}, at 8 bits with one seed", sets, figures)


def adaptation(sets: dict[str, Dataset]) -> TextTable:
    names = "adapt, as the activities arrive", "adapt, after all", f"partial_fit, {LABELS_A_CLASS} a class"
    gains = means(adaptation_gains, sets, {})
    rows = [[name, *(f"{gain:+.1f}" for gain in row)] for name, row in zip(names, gains, strict=True)]
    return TextTable(["", *sets], rows, "Points gained")


def speed(sets: dict[str, Dataset]) -> TextTable:
    """MiniRocket is timed without the search for its penalty, which favours it."""
    fits = {
        "accord": lambda data: Accord().fit(data).predict,
        "MiniRocket": partial(minirocket, penalties=(0.3,)),
    }
    rows = []
    for name, data in sets.items():
        few = data.subset(splits.spread(data, 200))
        warm = {key: fit(few) for key, fit in fits.items()}
        jobs = {
            "all folds": {key: partial(all_folds, fit, data) for key, fit in fits.items()},
            "predict 2,000": {key: partial(predict, data.X[:2000]) for key, predict in warm.items()},
            "predict 1": {key: partial(predict, data.X[:1]) for key, predict in warm.items()},
        }
        for step, pair in jobs.items():
            mine, peer = race(pair, turns=1 if step == "all folds" else 3).values()
            rows.append([name, step, duration(mine), duration(peer), f"{peer / mine:.1f}x"])
    return TextTable(["data", "job", *fits, "ratio"], rows, f"Speed, {numba.get_num_threads()} threads")


def all_folds(fit: Callable[..., Predict], data: Dataset) -> None:
    for _, train, test in splits.folds(data):
        fit(data.subset(train))(data.X[test])


def main() -> None:
    tables = {table.__name__: table for table in (accuracy, peers, worn, stride, ablation, adaptation, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables), help=", ".join(tables))
    for name in parser.parse_args().tables:
        print_table(tables[name](data_sets() if name in ("adaptation", "speed") else all_data_sets()))


if __name__ == "__main__":
    main()
