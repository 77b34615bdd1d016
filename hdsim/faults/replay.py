"""Any trial again, from its seed: as memory images or in the RTL."""

import random
from collections.abc import Iterator
from itertools import product
from typing import Any, cast

import numpy as np

from hdsim.core.progress import track
from hdsim.engine.decider import Decider
from hdsim.engine.predictor import Predictor
from hdsim.faults.deployment import at_width
from hdsim.faults.measurement import Cell
from hdsim.faults.models import Chance, Fault, inverted, struck_layouts
from hdsim.faults.plan import Plan
from hdsim.faults.result import Replay, Row
from hdsim.faults.subjects import HDSubject
from hdsim.faults.trials import Build, trial_seed
from hdsim.methods.base import HDClassifier, hardware_model
from hdsim.model.trained import Model


def trial_images(
    model: HDClassifier, row: Row, *, seed: int, trial: int, fold: Any, decide: bool = False
) -> dict[str, np.ndarray]:
    """The bits of every memory in one trial of `row`, check bits included.

    `model` is the one trained for that fold, `fold` is one of the campaign's `folds`, and `seed` and `decide`
    are its plan's.
    """
    deployed = hardware_model(at_width(model, row.bits), decide).with_protection(row.protect)
    images = deployed.images()
    layouts = struck_layouts(deployed.config.memories, row.memory)
    faults = Fault.parse(row.fault).draw(layouts, images, row.rate, Chance(trial_seed(seed, trial, fold)))
    return images | inverted(images, faults)


def replay_rows(cells: list[Cell], plan: Plan) -> list[Replay]:
    """Run the trials that `plan` asks for in the RTL, on one build for each design and fold's shape."""
    builds: dict[tuple[Build, int], list[tuple[int, int]]] = {}
    for row, trial, fold in _chosen(cells, plan):
        builds.setdefault((cells[row].design, fold), []).append((row, trial))
    replays = [
        replay
        for (design, fold), trials in track(builds.items(), "RTL replays", total=len(builds))
        for replay in _replay(cells, plan, design, fold, trials)
    ]
    return sorted(replays, key=lambda replay: (replay.row, replay.trial))


def _chosen(cells: list[Cell], plan: Plan) -> list[tuple[int, int, int]]:
    """The (row, trial, fold) of each replay. Spot checks take maps that invert nothing last."""
    chosen = set()
    if plan.replay is not None:
        chosen |= set(product(range(len(cells)), [plan.replay], range(len(cells[0].benches))))
    if plan.spot_check:
        flips = {
            (row, trial, fold): count
            for row, cell in enumerate(cells)
            for trial, folds in enumerate(cell.outcomes)
            for fold, (_, count) in enumerate(folds)
        }
        maps = random.Random(plan.seed).sample(list(flips), len(flips))
        chosen |= set(sorted(maps, key=lambda each: not flips[each])[: plan.spot_check])
    return sorted(chosen)


def _replay(
    cells: list[Cell], plan: Plan, design: Build, fold: int, trials: list[tuple[int, int]]
) -> Iterator[Replay]:
    from hdsim.cosim.replay import run_images

    bench = cells[0].benches[fold]
    subject = cast(HDSubject, bench.subject(design))
    count = min(plan.windows, len(bench.X))
    windows = np.arange(count) * len(bench.X) // count
    sound, expected = subject.model.images(), []

    def images() -> Iterator[dict[str, np.ndarray]]:
        for row, trial in trials:
            faults = subject.draw(*cells[row].strike, Chance(trial_seed(plan.seed, trial, bench.name)))
            struck = inverted(sound, faults)
            decisions = _decisions(subject.model.with_images(struck), bench.X[windows]) if plan.decide else {}
            expected.append((subject.scores(faults)[windows], decisions))
            yield struck

    results = run_images(subject.model, bench.X[windows], images(), simulator=plan.simulator)
    for (row, trial), result, (scores, decisions) in zip(trials, results, expected, strict=True):
        differs = (result.scores != scores).any(axis=1) | (result.labels != scores.argmax(axis=1))
        for name, values in decisions.items():
            differs |= (result.outputs[name] != values).any(axis=1)
        yield Replay(row=row, trial=trial, fold=bench.name, windows=count, mismatches=int(differs.sum()))


def _decisions(model: Model, X: np.ndarray) -> dict[str, np.ndarray]:
    """What the decision stage reports for these windows, each alone."""
    return Predictor(model).decide(X, np.ones(len(X), bool), Decider(model))[1].outputs
