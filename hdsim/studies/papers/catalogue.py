"""The papers' experiments. Figure numbers are those of the DOMINO paper."""

from collections.abc import Iterator

import numpy as np

from hdsim.data import Dataset
from hdsim.data.splits import folds
from hdsim.studies.papers.measure import accuracy_and_agreement, threshold_sweep
from hdsim.studies.papers.plan import Contender, Study, StudyCell, cross
from hdsim.studies.papers.subsets import imbalanced, sample, shuffled_folds

BASELINE = Contender("BaselineHD 4096", "baseline", {"dim": 4096})
SMALL_BASELINE = BASELINE.but("BaselineHD 512", dim=512)
DOMINO = Contender("DOMINO", "domino", {"dim": 512, "effective_dim": 4096})
SMORE = Contender("SMORE", "smore")
ACCORD = Contender("accord", "accord")
CNN = Contender("plain CNN", "cnn")
RSC = Contender("RSC", "rsc")
ANDMASK = Contender("AND-mask", "andmask")
TENT = Contender("TENT (sees target)", "tent")
MDAN = Contender("MDANs (sees target)", "mdan")
#: DOMINO's encoder without DOMINO, and DOMINO without its filter.
CONTROLS = (
    BASELINE.but("BaselineHD 512, rbf", dim=512, encoder="rbf"),
    BASELINE.but("BaselineHD 4096, rbf", encoder="rbf"),
    DOMINO.but("DOMINO, none redrawn", regeneration="none"),
    DOMINO.but("DOMINO, random redrawn", regeneration="random"),
)

SHARES = (10, 30, 50, 70, 90)
DIMS = (128, 512, 2048)
EFFECTIVE_DIMS = (512, 1024, 2048, 4096)
RATES = (0.1, 0.25, 0.5, 0.75)
TIMES = ("train_seconds", "predict_seconds")


def _leakage(data: Dataset, seed: int) -> Iterator[StudyCell]:
    for protocol, parts in (("unseen domain", folds(data)), ("shuffled", shuffled_folds(data, seed))):
        once = SMALL_BASELINE.but("BaselineHD 512, 1 epoch", epochs=1)
        yield from cross((once, SMALL_BASELINE, BASELINE), protocol, parts)


def _domains(data: Dataset, seed: int) -> Iterator[StudyCell]:
    everyone = (SMALL_BASELINE, BASELINE, *CONTROLS, DOMINO, SMORE, ACCORD, CNN, RSC, ANDMASK, TENT, MDAN)
    parts = folds(data)
    for fold in parts:
        yield from cross(everyone, f"domain {fold.name}", [fold])
    yield from cross(everyone, "mean", parts)


def _partial(data: Dataset, seed: int) -> Iterator[StudyCell]:
    last = folds(data)[-1]
    for percent in SHARES:
        fold = last._replace(train=sample(last.train, percent / 100, seed))
        yield from cross((DOMINO, SMORE, RSC, ANDMASK), percent, [fold], percent / 100)


def _imbalance(data: Dataset, seed: int) -> Iterator[StudyCell]:
    last, contenders = folds(data)[-1], (DOMINO, RSC, ANDMASK)
    settings = {major: imbalanced(data, last, major, seed) for major in np.unique(data.domains[last.train])}
    for major, fold in settings.items():
        yield from cross(contenders, f"domain {major}", [fold])
    yield from cross(contenders, "mean", list(settings.values()))


def _timing(data: Dataset, seed: int) -> Iterator[StudyCell]:
    return cross((BASELINE, CONTROLS[1], DOMINO, SMORE, RSC, ANDMASK, TENT, MDAN), "a fold", folds(data))


def _dimensions(data: Dataset, seed: int) -> Iterator[StudyCell]:
    parts = folds(data)
    for dim in DIMS:
        for effective in (effective for effective in EFFECTIVE_DIMS if effective >= dim):
            yield from cross([DOMINO.but(f"D = {dim}", dim=dim, effective_dim=effective)], effective, parts)


def _regeneration(data: Dataset, seed: int) -> Iterator[StudyCell]:
    parts = folds(data)
    for rate in RATES:
        yield from cross([DOMINO.but(DOMINO.name, regeneration_rate=rate)], rate, parts)


def _threshold(data: Dataset, seed: int) -> Iterator[StudyCell]:
    return cross([SMORE], None, folds(data))


def _precision(data: Dataset, seed: int) -> Iterator[StudyCell]:
    parts = folds(data)
    for contender in (BASELINE, DOMINO, SMORE):
        yield from cross([contender.but(contender.name, bits=None)], "float", parts)
        yield from cross([contender], "golden, 8 bits", parts)


STUDIES = {
    "leakage": Study(
        title="Leave-one-domain-out against shuffled folds", cells=_leakage, x_label="test set", chart="grid"
    ),
    "domains": Study(
        title="Accuracy on each unseen domain", cells=_domains, x_label="held out", chart="grid"
    ),
    "partial": Study(
        title="Part of the training data, tested on the last domain",
        cells=_partial,
        x_label="% of the training data",
        chart="lines",
    ),
    "imbalance": Study(
        title="Imbalanced training domains, tested on the last domain",
        cells=_imbalance,
        x_label="70% comes from",
        chart="grid",
        fewest_domains=3,
    ),
    "timing": Study(title="Time on one thread", cells=_timing, x_label="method", metrics=TIMES, chart="bars"),
    "scaling": Study(
        title="Time on one thread against data size",
        cells=_partial,
        x_label="% of the data",
        metrics=TIMES,
        chart="lines",
    ),
    "dimensions": Study(
        title="DOMINO's physical and effective dimension",
        cells=_dimensions,
        x_label="effective dimension",
        chart="doubling lines",
    ),
    "regeneration": Study(
        title="DOMINO's regeneration rate", cells=_regeneration, x_label="regeneration rate", chart="lines"
    ),
    "threshold": Study(
        title="SMORE's threshold",
        cells=_threshold,
        x_label="threshold",
        metrics=("accuracy", "flagged_seen", "flagged_unseen", "auroc", "threshold"),
        chart="lines",
        measure=threshold_sweep,
    ),
    "precision": Study(
        title="The golden model against the float reference",
        cells=_precision,
        x_label="engine",
        metrics=("accuracy", "agreement"),
        chart="grid",
        measure=accuracy_and_agreement,
    ),
}
