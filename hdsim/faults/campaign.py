"""A fault campaign, from an estimator and a data set to rows."""

from dataclasses import replace
from itertools import product
from typing import Any

import numba
import numpy as np

from hdsim.core.checks import check_keys
from hdsim.core.errors import InputError
from hdsim.core.jobs import Runner
from hdsim.core.plain import plain
from hdsim.core.versions import versions
from hdsim.data import Dataset, for_model, splits
from hdsim.faults import deployment
from hdsim.faults.measurement import Cell, measure
from hdsim.faults.models import Fault
from hdsim.faults.plan import RATES, WIDTHS, Plan
from hdsim.faults.replay import replay_rows
from hdsim.faults.result import Campaign
from hdsim.faults.trials import Bench, Build, Strike, TrainingBench
from hdsim.methods.base import HDClassifier
from hdsim.methods.estimator import WindowClassifier
from hdsim.model import decision
from hdsim.model.config import DATAPATH
from hdsim.training.examples import labels_of

#: The sensitivity analysis strikes whole memories at the first rate and single bit positions at the second.
MEMORY_RATE, BIT_RATE = 0.01, 0.15


def run_campaign(
    model: WindowClassifier, data: Dataset, *, holdout: Any = None, runner: Runner | None = None, **plan: Any
) -> Campaign:
    """Measure what faults in its stored bits cost `model`. The keywords in `plan` are those of `Plan`.

    An untrained model is trained for every fold of `data`, or for the one that holds out the domain
    `holdout`. A trained model is tested as it is, on all of `data` or on that domain. `runner` says where the
    work runs and is kept; by default on this machine's cores and in hdsim's cache.
    """
    settled, runner = _settled(Plan(**plan), model, data), runner or Runner()
    data = for_model(data.labelled(), model) if _trained(model) else data.labelled()
    folds = _folds(model, data, holdout)
    dims, archives = _deploy(model, data, folds, settled, runner)
    make_bench = TrainingBench if settled.fault == "training" else Bench
    benches = [
        make_bench(data, fold, models, bool(settled.decide))
        for fold, models in zip(folds, archives, strict=True)
    ]
    cells: dict[tuple[Build, Strike], Cell] = {}

    def cell(design: Build, memory: str, fault: str, rate: float) -> Cell:
        key = design, Strike(memory, Fault.parse(fault), float(rate))
        return cells.get(key) or cells.setdefault(key, Cell(*key, benches))

    grid = product(settled.equal, settled.protect, settled.memory, settled.bits, settled.rates or [0])
    main = [
        (equal, cell(Build(bits, dims[equal, bits], protect), memory, settled.fault, rate))
        for equal, protect, memory, bits, rate in grid
    ]
    equal, bits = settled.equal[0], settled.bits[-1]
    widest, by_memory, by_bit = Build(bits, dims[equal, bits], settled.protect[0]), [], []
    if settled.sensitivity and make_bench is Bench:
        names = benches[0].subject(widest).memories
        by_memory = [cell(widest, name, "flip", MEMORY_RATE) for name in names]
        codes = "class" if "class" in names else "weights"
        by_bit = [cell(widest, codes, f"bit:{bit}", BIT_RATE) for bit in range(bits)]
    hdc = isinstance(model, HDClassifier)
    measure(list(cells.values()), settled, runner, quick=hdc and make_bench is Bench, side_by_side=hdc)

    rows = [each.row(equal) for equal, each in main]
    notes = [*data.notes, *_notes(model, data, folds)]
    if settled.precision and (loose := sum(row.margin > settled.precision for row in rows)):
        notes.append(f"{loose} rows did not reach the precision within max_trials; raise it")
    example = deployment.extracted(archives[0][dims[equal, settled.bits[0]]], settled.bits[0])
    return Campaign(
        data=data.name,
        method=model.method,
        configuration=plain(example.configuration()),
        config=plain(example.model_.config.to_dict()) if isinstance(example, HDClassifier) else None,
        quantizer=deployment.quantizer(model),
        folds=[fold.name for fold in folds],
        plan=settled,
        rows=rows,
        by_memory=[each.row(equal) for each in by_memory],
        by_bit=[each.row(equal) for each in by_bit],
        replays=replay_rows([each for _, each in main], settled),
        notes=notes,
        versions=versions(),
    )


def _trained(model: WindowClassifier) -> bool:
    return hasattr(model, "classes_")


def _settled(plan: Plan, model: WindowClassifier, data: Dataset) -> Plan:
    """`plan` with the defaults that depend on the model, or an error if the two do not go together."""
    training, in_rtl = plan.fault == "training", plan.spot_check or plan.replay is not None
    bits, memory, protect = plan.bits, plan.memory, "none"
    if not isinstance(model, HDClassifier):
        if bits not in ((), (8,)) or set(memory) - {"all", "class", "weights"}:
            raise InputError(
                f"a CNN has one memory, of 8-bit weights; leave out bits and memory, got {bits} and {memory}"
            )
        if training or in_rtl or set(plan.equal) - {"dim"}:
            raise InputError("training faults, RTL replays and equal bits need an HDC model, got a CNN")
        bits, memory = (8,), ("weights",)
    elif (own := model.configuration())["bits"] is None:
        raise InputError("a float model has no stored bits to strike; train it with bits from 1 to 16")
    else:
        bits = bits or ((own["bits"],) if _trained(model) else WIDTHS)
        check_keys("datapath", datapath := own["datapath"] or {}, DATAPATH)
        protect = datapath.get("protect", protect)
    if _trained(model) and (training or set(plan.equal) - {"dim"}):
        raise InputError("training faults and equal bits need new training runs; give a method, not a model")
    if training:
        if in_rtl or set(memory) - {"all", "accumulator"} or set(plan.protect) - {"none"}:
            raise InputError(
                "training faults strike the golden model's accumulators, which have no check bits; "
                "leave out memory, protect, spot_check and replay"
            )
        memory, protect = ("accumulator",), "none"
    can_decide = getattr(model, "stage_" if _trained(model) else "decision", None) and not training
    whole = model._smooths if _trained(model) else data.schema.get("stream")
    decide = (
        bool(set(memory) & set(decision.MEMORIES) or (can_decide and whole))
        if plan.decide is None
        else plan.decide
    )
    if decide and not can_decide:
        raise InputError("only an HDC model with a decision stage, under faults in its memories, can decide")
    return replace(
        plan,
        decide=decide,
        bits=tuple(sorted(map(int, bits))),
        rates=() if Fault.parse(plan.fault).fixed_count else tuple(sorted(map(float, plan.rates or RATES))),
        memory=memory or ("class", "all"),
        protect=plan.protect or (protect,),
        equal=plan.equal or ("dim",),
    )


def _folds(model: WindowClassifier, data: Dataset, holdout: Any) -> list[splits.Fold]:
    labels = labels_of(data)
    if _trained(model) and not np.isin(labels.astype(str), model.classes_.astype(str)).any():
        raise InputError(
            f"{data.name} must have labels that the model knows, such as {model.classes_.tolist()[0]!r}; "
            f"got {labels[:1].tolist()[0]!r}"
        )
    if not _trained(model):
        return splits.folds(data, holdout)
    test = np.arange(len(data)) if holdout is None else splits.inside(data, holdout)
    return [splits.Fold("all" if holdout is None else data.domains[test[:1]].tolist()[0], test[:0], test)]


def _deploy(
    model: Any, data: Dataset, folds: list[splits.Fold], plan: Plan, runner: Runner
) -> tuple[dict[tuple[str, int], int], list[dict[int, bytes]]]:
    """The dimension of each (equal, bits), and for each fold the archive of models of each dimension."""
    dim, narrowest = model.configuration().get("dim", 0), plan.bits[0]
    dims = {(equal, bits): dim for equal in plan.equal for bits in plan.bits}
    if _trained(model):
        widths = {bits: deployment.at_width(model, bits) for bits in plan.bits}
        return dims, [{dim: deployment.archived(widths)}]

    def train(dim: int, widths: tuple[int, ...]) -> list[bytes]:
        untrained = deployment.sized(model, dim, widths)
        jobs = [(untrained, data, fold, widths, bool(plan.decide)) for fold in folds]
        # With fewer folds than cores, the kernels' own threads fill the machine better.
        together = isinstance(model, HDClassifier) and len(folds) >= numba.get_num_threads()
        return runner.map(deployment.train_widths, jobs, "training", side_by_side=together)

    trained = {dim: train(dim, plan.bits if "dim" in plan.equal else (narrowest,))}
    for equal, bits in dims:
        if equal != "dim":
            config = deployment.extracted(trained[dim][0], narrowest).model_.config
            dims[equal, bits] = deployment.equal_dim(config, bits, equal)
    for other in sorted(set(dims.values())):
        widths_needed = tuple(sorted({bits for (_, bits), each in dims.items() if each == other}))
        if other != dim or ("dim" not in plan.equal and len(widths_needed) > 1):
            trained[other] = train(other, widths_needed)
    return dims, [{dim: archives[i] for dim, archives in trained.items()} for i in range(len(folds))]


def _notes(model: WindowClassifier, data: Dataset, folds: list[splits.Fold]) -> list[str]:
    notes = ["This method adapts to the unlabelled test windows."] if model.sees_target else []
    if _trained(model):
        seen = np.intersect1d(data.domains[folds[0].test].astype(str), model.domains_.astype(str))
        if len(seen):
            notes.append(
                f"The model was trained on domains named {', '.join(seen)}. If these are the same, its "
                "accuracy here is not that on new data; name an unseen domain with --holdout."
            )
    elif splits.fold_kind(data) == splits.CONTIGUOUS:
        notes.append(splits.CONTIGUOUS_CLAIM)
    else:
        notes += splits.fold_notes(data, folds)
    return notes
