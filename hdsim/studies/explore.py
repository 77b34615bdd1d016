"""A sweep of designs: accuracy, fault tolerance and hardware cost, and the smallest that meets a target."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import product, takewhile
from typing import Any

import numpy as np
from sklearn.base import clone

from hdsim.core.checks import check_int, check_real
from hdsim.core.errors import InputError
from hdsim.core.jobs import Runner
from hdsim.core.limits import LIMITS
from hdsim.data import Dataset, splits
from hdsim.faults import Campaign, run_campaign
from hdsim.faults.plan import several
from hdsim.methods.base import HDClassifier
from hdsim.methods.evaluation import train
from hdsim.methods.registry import make_model
from hdsim.model.config import Config
from hdsim.model.encoders import ENCODERS
from hdsim.rtl.hardware import MAX_LANES, Hardware
from hdsim.studies.stage_widths import StageRange, observe_stages
from hdsim.synth.cost import estimate

METHODS = ("accord", "baseline", "domino")
DIMS = (128, 256, 512, 1024)
LANES = (8, 32)
OBSERVED_WINDOWS = 256


@dataclass(frozen=True, kw_only=True)
class Point:
    """One design. `accuracy` is without faults. `settings` are those of a `--config` file, and `luts` is an
    estimate for ECP5.

    The 95% interval of `faulty_accuracy` runs from `assured_accuracy` to `possible_accuracy`. It covers fault
    maps, and neither other training seeds nor other people.
    """

    method: str
    encoder: str
    dim: int
    bits: int
    protect: str
    input_bits: int
    element_bits: int
    lanes: int
    window: int
    stride: int
    accuracy: float
    faulty_accuracy: float
    assured_accuracy: float
    possible_accuracy: float
    memory_bits: int
    cycles: int
    luts: int
    settings: dict[str, Any]
    pareto: bool = False


@dataclass(frozen=True, kw_only=True)
class Exploration:
    """Every design, smallest first. `best` is the first that meets the targets, or None if none does.

    `configuration` holds its settings, and `stages` its observed ranges or else the most accurate design's.
    `unresolved` counts the designs that would come before it, but whose interval spans the target.
    """

    data: str
    rate: float
    memory: str
    trials: int
    seed: int
    min_accuracy: float
    max_cycles: int | None
    points: list[Point]
    best: Point | None
    unresolved: int
    configuration: dict[str, Any] | None
    stages: list[StageRange]
    notes: list[str]


def explore(
    data: Dataset,
    models: Sequence[HDClassifier] | None = None,
    *,
    dims: Iterable[int] = DIMS,
    bits: Iterable[int] = (),
    protect: Iterable[str] = (),
    lanes: Iterable[int] = LANES,
    windows: Iterable[int] = (),
    strides: Iterable[int] = (),
    rate: float = 0.01,
    memory: str = "all",
    min_accuracy: float | None = None,
    max_cycles: int | None = None,
    trials: int = 10,
    seed: int = 0,
    holdout: Any = None,
    runner: Runner | None = None,
) -> Exploration:
    """Cross untrained `models` (by default those of `METHODS`) with dimensions, widths, protections and
    lanes.

    Each is measured by a fault campaign at `rate`, and costed for a model trained on all of `data`. The best
    has the fewest memory bits, then LUTs, among those whose interval under faults lies above `min_accuracy`,
    within `max_cycles`. The default accuracy is one point below the highest low end of any interval. The best
    is then tried with the stage widths that its observed ranges suggest, and that variant competes too.

    `windows` are lengths no longer than that of `data`. Each is the middle of its windows, so all are tested
    at the same instants. `strides` apply to the encoders that have one.
    """
    models = [make_model(method, random_state=seed) for method in METHODS] if models is None else models
    dims, lanes = several(dims), several(lanes)
    _check(models, dims, lanes, min_accuracy, max_cycles)
    common = {"rates": [rate], "memory": [memory], "trials": trials, "seed": seed, "holdout": holdout}
    measured: list[tuple[Point, HDClassifier]] = []
    notes: list[str] = []

    def add(model: HDClassifier, cut: Dataset, **grid: Any) -> None:
        campaign = run_campaign(model, cut, runner=runner, **common, **grid)
        notes.extend(campaign.notes)
        measured.extend((point, model) for point in _points(campaign, cut, lanes))

    models = _with_strides(models, several(strides))
    for window in (windows := several(windows) or (data.X.shape[2],)):
        check_int("window", window, 1, data.X.shape[2])
    for cut in map(data.cropped, windows):
        for model, dim in product(models, dims):
            add(clone(model).set_params(dim=dim), cut, bits=bits, protect=protect)
    leader, _ = max(measured, key=lambda pair: (_in_time(pair[0], max_cycles), pair[0].assured_accuracy))
    target = max(0, leader.assured_accuracy - 0.01) if min_accuracy is None else min_accuracy

    chosen = _smallest([point for point, _ in measured], target, max_cycles) or leader
    model = clone(next(model for point, model in measured if point is chosen)).set_params(bits=chosen.bits)
    cut = data.cropped(chosen.window)
    seen = cut if holdout is None else cut.subset(splits.holdout(cut, holdout)[0])
    stages = observe_stages(train(model, seen), seen.X[splits.spread(seen, OBSERVED_WINDOWS)])
    if narrower := {s.setting: s.suggested_bits for s in stages if s.setting and s.suggested_bits < s.bits}:
        model.set_params(datapath=(model.datapath or {}) | narrower)
        add(model, cut, bits=chosen.bits, protect=chosen.protect)

    points = _marked(sorted((point for point, _ in measured), key=_size))
    best = _smallest(points, target, max_cycles)
    return Exploration(
        data=data.name,
        rate=rate,
        memory=memory,
        trials=trials,
        seed=seed,
        min_accuracy=target,
        max_cycles=max_cycles,
        points=points,
        best=best,
        unresolved=sum(
            _in_time(point, max_cycles) and point.possible_accuracy >= target
            for point in takewhile(lambda point: point is not best, points)
        ),
        configuration=best.settings if best else None,
        stages=stages,
        notes=list(dict.fromkeys(notes)),
    )


def _check(
    models: Sequence[Any], dims: tuple[int, ...], lanes: tuple[int, ...], accuracy: Any, cycles: Any
) -> None:
    if not (models and dims and lanes):
        raise InputError("a sweep needs at least one model, one dimension and one count of lanes")
    for model in models:
        if not isinstance(model, HDClassifier):
            raise InputError(f"only HDC methods have hardware to explore, got {model.method!r}")
    for dim in dims:
        check_int("dim", dim, 1, LIMITS["dimensions"])
    for count in lanes:
        check_int("lanes", count, 1, MAX_LANES)
    if accuracy is not None:
        check_real("min_accuracy (a fraction)", accuracy, 0, 1)
    if cycles is not None:
        check_int("max_cycles", cycles, 1, 1 << 62)


def _with_strides(models: Sequence[HDClassifier], strides: tuple[int, ...]) -> list[HDClassifier]:
    """Each model at each stride, or as it is if its encoder has none."""
    if not strides:
        return list(models)
    strided = [
        model for model in models if "stride" in {field.name for field in fields(ENCODERS[model.encoder])}
    ]
    if not strided:
        raise InputError("only the taps and contrast encoders have a stride; choose one with --encoder")
    return [
        clone(model).set_params(encoder_options=(model.encoder_options or {}) | {"stride": stride})
        for model, stride in product(strided, strides)
    ] + [model for model in models if model not in strided]


def _points(campaign: Campaign, data: Dataset, lanes: tuple[int, ...]) -> Iterator[Point]:
    assert campaign.config is not None and data.y is not None
    whole: dict[str, Any] = {
        "classes": len(np.unique(data.y[data.has_label])),
        "decides": campaign.plan.decide,
    }
    if Config.create(**campaign.config).head.keeps_domains:
        whole["domains"] = len(np.unique(data.domains))
    for row in campaign.rows:
        whole |= {"bits": row.bits, "protect": row.protect}
        config = Config.create(**campaign.config | whole)
        datapath = campaign.configuration["datapath"] | {"protect": row.protect}
        for count in lanes:
            cost = estimate(config, Hardware.suited(config, lanes=count))
            yield Point(
                method=campaign.method,
                encoder=config.encoder.name,
                dim=row.dim,
                bits=row.bits,
                protect=row.protect,
                input_bits=config.input_bits,
                element_bits=config.element_bits,
                lanes=count,
                window=config.samples,
                stride=getattr(config.encoder, "stride", 1),
                accuracy=row.fault_free,
                faulty_accuracy=row.accuracy,
                assured_accuracy=row.fault_free - row.ci95[1],
                possible_accuracy=row.fault_free - row.ci95[0],
                memory_bits=cost.memory_bits,
                cycles=cost.cycles,
                luts=cost.luts,
                settings=campaign.configuration | {"bits": row.bits, "datapath": datapath},
            )


def _size(point: Point) -> tuple[int, int, int]:
    return point.memory_bits, point.luts, point.cycles


def _in_time(point: Point, max_cycles: int | None) -> bool:
    return max_cycles is None or point.cycles <= max_cycles


def _smallest(points: list[Point], accuracy: float, max_cycles: int | None) -> Point | None:
    fit = (point for point in points if point.assured_accuracy >= accuracy and _in_time(point, max_cycles))
    return min(fit, key=_size, default=None)


def _marked(points: list[Point]) -> list[Point]:
    """Mark the designs that no other dominates in both accuracies, memory and latency."""
    costs = np.array(
        [(-point.accuracy, -point.faulty_accuracy, point.memory_bits, point.cycles) for point in points]
    )
    beaten = [((costs <= own).all(axis=1) & (costs < own).any(axis=1)).any() for own in costs]
    return [replace(point, pareto=not lost) for point, lost in zip(points, beaten, strict=True)]
