"""A fault campaign as tables."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from hdsim.faults.result import Campaign, Row
from hdsim.faults.statistics import Tolerance
from hdsim.report.tables import TextTable, percent

#: What a report says wherever it speaks of all memories.
NOT_STRUCK = (
    "All memories are those that hold the model. Buffers, registers, logic, the sine table and the host's "
    "input scaling are left out."
)
_MEMORIES = {"all": "all memories", "weights": "the weights", "accumulator": "the training accumulators"}
_PROTECTIONS = {"none": "", "parity": ", parity", "secded": ", SEC-DED"}
_QUANTIZERS = {"rounded": "rounded after training", "trained": "trained through the quantizer"}
_EQUALS = {"dim": "", "class-bits": ", equal class-memory bits", "total-bits": ", equal total bits"}


def panels(campaign: Campaign) -> dict[str, list[list[Row]]]:
    """The curves that differ only in width, under a title."""
    groups: dict[str, list[list[Row]]] = {}
    for curve in campaign.curves():
        row = curve[0]
        memory = _MEMORIES.get(row.memory, f"the {row.memory} memory")
        title = f"Faults in {memory}{_PROTECTIONS[row.protect]}{_EQUALS[row.equal]}"
        groups.setdefault(title, []).append(curve)
    return groups


def width_label(row: Row) -> str:
    return f"{row.bits}-bit" + ("" if row.equal == "dim" else f", D={row.dim}")


def rate_label(rate: float) -> str:
    """A percentage down to 0.1%, and a power of ten below."""
    if rate >= 1e-3 or rate == 0:
        return f"{100 * rate:.3g}%"
    mantissa, exponent = f"{rate:.2e}".split("e")
    return f"{float(mantissa):g}e{int(exponent)}"


def level_label(row: Row) -> str:
    """The row's rate, or its number of flips where the fault fixes that."""
    return f"{row.flips:.0f} flips" if row.fault.startswith("count:") else rate_label(row.rate)


def summary(campaign: Campaign) -> str:
    """What was run, in a sentence or three."""
    fewest, most = (pick(row.trials for row in campaign.rows) for pick in (min, max))
    trials = f"{fewest}" if fewest == most else f"{fewest} to {most}"
    folds = "1 test set" if len(campaign.folds) == 1 else f"{len(campaign.folds)} folds"
    size = f" ({campaign.config['encoder']}, D={campaign.config['dim']})" if campaign.config else ""
    return (
        f"{campaign.method}{size} on {campaign.data}, {folds}. Fault: {campaign.plan.fault}, {trials} trials "
        f"a row from seed {campaign.plan.seed}. Codes are {_QUANTIZERS[campaign.quantizer]}."
        + " Accuracy is that of the decision stage's answers."
        * bool(campaign.plan.decide)
    )


def verdict(campaign: Campaign) -> list[str]:
    """The outcome of the replays in the RTL, if any were asked for."""
    plan = campaign.plan
    if not plan.spot_check and plan.replay is None:
        return []
    total = len(campaign.folds) * sum(row.trials for row in campaign.rows)
    replayed = (
        f"RTL ({plan.simulator}): {len(campaign.replays)} of {total:,} fault maps replayed on "
        f"{sum(replay.windows for replay in campaign.replays)} windows, {campaign.mismatches} mismatches."
    )
    failures = [
        f"Mismatch in row {replay.row}, trial {replay.trial}, fold {replay.fold}."
        for replay in campaign.replays
        if replay.mismatches
    ]
    return [replayed, *failures[:5]]


def width_tables(campaign: Campaign) -> Iterator[TextTable]:
    """For each panel, rates down and widths across."""
    for title, curves in panels(campaign).items():
        first, last = [curve[0] for curve in curves], [curve[-1] for curve in curves]
        tolerances = [campaign.tolerance(curve) for curve in curves]
        rows: list[list[Any]] = [
            ["no faults", *(f"{100 * row.fault_free:.1f}" for row in first)],
            *([level_label(level[0]), *map(_cell, level)] for level in zip(*curves, strict=True)),
            [f"worst at {level_label(last[0])}", *(f"{100 * row.worst_accuracy:.1f}" for row in last)],
            ["tolerates", *map(_tolerated, tolerances)],
        ]
        note = (
            "Accuracy in % (loss in points ± the longer side of its 95% interval). A tolerated rate keeps "
            f"the interval within a loss of {percent(campaign.plan.budget)}."
        )
        if not all(each.resolved for each in tolerances):
            rows.append(["  at least", *(_optional_rate(each.rate) for each in tolerances)])
            rows.append(["  less than", *(_optional_rate(each.fails_at) for each in tolerances)])
            note += " Not resolved: an interval spans that loss; more --trials or --precision narrow it."
        if first[0].memory == "all":
            note += f" {NOT_STRUCK}"
        rows.append(["bits exposed", *(f"{row.exposed_bits:,}" for row in first)])
        if first[0].check_bits:
            cost = (row.check_bits / (row.stored_bits - row.check_bits) for row in first)
            rows.append(["check bits add", *map(percent, cost)])
        yield TextTable(["rate", *map(width_label, first)], rows, title, note)


def detail_table(rows: list[Row], title: str) -> TextTable:
    """Every figure of these rows."""
    columns = "memory|fault|protect|bits|dim|rate|flips|trials|accuracy|loss|95% interval|worst|in trial"
    cells = [
        [
            *(row.memory, row.fault, row.protect, row.bits, row.dim, rate_label(row.rate)),
            *(f"{row.flips:,.1f}", row.trials, percent(row.accuracy, 2), percent(row.loss, 2)),
            "{} to {}".format(*(percent(bound, 2) for bound in row.ci95)),
            *(percent(row.worst_accuracy, 2), row.worst_trial),
        ]
        for row in rows
    ]
    return TextTable(columns.split("|"), cells, title)


def records(campaign: Campaign) -> Iterator[dict[str, Any]]:
    """The campaign's rows, flat, for a CSV file."""
    run = {"data": campaign.data, "method": campaign.method, "seed": campaign.plan.seed}
    for part in ("rows", "by_memory", "by_bit"):
        for row in getattr(campaign, part):
            values = asdict(row)
            low, high = values.pop("ci95")
            yield run | {"part": part} | values | {"ci95_low": low, "ci95_high": high}


def _cell(row: Row) -> str:
    return f"{100 * row.accuracy:.1f} ({100 * row.loss:z.1f} ±{100 * row.margin:.1f})"


def _tolerated(found: Tolerance) -> str:
    return (_optional_rate(found.rate) or "none of these") if found.resolved else "not resolved"


def _optional_rate(rate: float | None) -> str | None:
    return None if rate is None else rate_label(rate)
