"""Running a study: each cell is one stored job, so a run resumes and studies share their cells."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev
from typing import Any

from hdsim.core.checks import check_choice, check_int
from hdsim.core.errors import InputError
from hdsim.core.jobs import Runner
from hdsim.core.versions import versions
from hdsim.data import Dataset
from hdsim.methods.registry import make_model
from hdsim.studies.papers.catalogue import STUDIES
from hdsim.studies.papers.plan import Study
from hdsim.studies.papers.result import StudyResult, check_study_folder

#: The packages on which each family's results depend.
_SHARED = ("core", "model", "engine", "training", "data", "methods", "studies/papers")
SOURCES = {"hdc": (*_SHARED, "golden", "reference"), "cnn": (*_SHARED, "rivals")}


def run_study(
    name: str,
    *datasets: Dataset,
    only: str | None = None,
    seeds: int = 3,
    output: str | os.PathLike[str] | None = None,
    runner: Runner | None = None,
) -> StudyResult:
    """Run the study `name` on each data set, and write its table, JSON and figure into `output` if given.

    `only` keeps to the "hdc" or the "cnn" methods. HDC methods run `seeds` seeds from 0, and CNNs seed 0.
    """
    _check(name, datasets, only, seeds)
    if not _takes_part(name, datasets, only):
        raise InputError(f"the {name} study has no {only} methods; run it without --only")
    if output is not None:
        check_study_folder(output, name)
    study, runner = STUDIES[name], runner or Runner()
    cells = [cell for data in datasets for cell in _measured(study, data, only, seeds, runner)]
    result = StudyResult(name, study.title, _averaged(cells, study.metrics), cells, versions())
    if output is not None:
        result.write(output)
    return result


def run_studies(
    *datasets: Dataset, only: str | None = None, seeds: int = 3, **options: Any
) -> list[StudyResult]:
    """`run_study` for every study that has methods of the kind `only`."""
    for name in STUDIES:
        _check(name, datasets, only, seeds)
    names = [name for name in STUDIES if _takes_part(name, datasets, only)]
    if (output := options.get("output")) is not None:
        for name in names:
            check_study_folder(output, name)
    return [run_study(name, *datasets, only=only, seeds=seeds, **options) for name in names]


def _check(name: str, datasets: Sequence[Dataset], only: str | None, seeds: int) -> None:
    check_choice("study", name, STUDIES)
    check_choice("only", only, (None, *SOURCES))
    check_int("seeds", seeds, 1, 100)
    names = [data.name for data in datasets]
    if not names or len(set(names)) < len(names):
        raise InputError(f"a study needs one or more data sets with different names, got {names}")
    for data in datasets:
        if (found := len(set(data.domains.tolist()))) < (needed := STUDIES[name].fewest_domains):
            raise InputError(
                f"the {name} study needs at least {needed} domains, and {data.name} has {found}; "
                "name them with --domain-column or --pattern"
            )


def _takes_part(name: str, datasets: Sequence[Dataset], only: str | None) -> bool:
    return any(only in (None, cell.contender.family) for cell in STUDIES[name].cells(datasets[0], 0))


def _measured(
    study: Study, data: Dataset, only: str | None, seeds: int, runner: Runner
) -> Iterator[dict[str, Any]]:
    # Every model is made before any is trained, so that a missing extra is reported at once.
    planned = [
        (cell, seed, make_model(cell.contender.method, **cell.contender.params, random_state=seed))
        for seed in range(seeds)
        for cell in study.cells(data, seed)
        if only in (None, cell.contender.family) and (seed == 0 or cell.contender.family == "hdc")
    ]
    for family, sources in SOURCES.items():
        own = [entry for entry in planned if entry[0].contender.family == family]
        jobs = [(model, data, cell.fold, cell.share) for cell, _, model in own]
        results = runner.map(study.measure, jobs, f"{data.name}, {family}", sources=sources)
        for (cell, seed, model), points in zip(own, results, strict=True):
            place = {"data": data.name, "series": cell.contender.name, "x": cell.x, "seed": seed}
            origin = {"fold": cell.fold.name, "train_windows": len(cell.fold.train)}
            yield from (place | origin | point | {"model": model.configuration()} for point in points)


def _averaged(cells: list[dict[str, Any]], metrics: Sequence[str]) -> list[dict[str, Any]]:
    """One row for each point: folds are averaged within a seed, then seeds give the mean and the spread."""
    points: dict[tuple[Any, ...], dict[int, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        points[cell["data"], cell["series"], cell["x"]][cell["seed"]].append(cell)
    rows = []
    for (data, series, x), by_seed in points.items():
        row = {"data": data, "series": series, "x": x, "seeds": len(by_seed)}
        for metric in (metric for metric in metrics if metric in by_seed[0][0]):
            means = [fmean(cell[metric] for cell in folds) for folds in by_seed.values()]
            row |= {metric: fmean(means), f"{metric}_sd": stdev(means) if len(means) > 1 else None}
        rows.append(row)
    return rows
