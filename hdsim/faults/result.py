"""What a campaign found, as plain values."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from hdsim.core import kinds
from hdsim.core.errors import InputError
from hdsim.core.files import write_text
from hdsim.core.plain import plain
from hdsim.faults.plan import Plan
from hdsim.faults.statistics import Tolerance, tolerance

FORMAT = "hdsim-campaign"
VERSION = 2


@dataclass(frozen=True, kw_only=True)
class Row:
    """One design under one fault at one rate. A trial is a fault map for each fold, and scores their mean.

    `loss` is `fault_free` minus `accuracy`, and `ci95` bounds it. `exposed_bits` are those that the fault
    could strike and `flips` those that it inverted, as means for one fault map. `stored_bits` counts all
    memories, `check_bits` included.
    """

    bits: int
    dim: int
    protect: str
    equal: str
    memory: str
    fault: str
    rate: float
    trials: int
    fault_free: float
    accuracy: float
    loss: float
    ci95: tuple[float, float]
    worst_accuracy: float
    worst_trial: int
    flips: float
    exposed_bits: int
    stored_bits: int
    check_bits: int

    @property
    def margin(self) -> float:
        """The longer side of the interval."""
        return max(self.loss - self.ci95[0], self.ci95[1] - self.loss)


@dataclass(frozen=True, kw_only=True)
class Replay:
    """A trial of `rows[row]` run in the RTL: the windows whose scores differ from the campaign's."""

    row: int
    trial: int
    fold: Any
    windows: int
    mismatches: int


@dataclass(frozen=True, kw_only=True)
class Campaign:
    """The rows of a campaign, and all that it takes to run it again.

    `by_memory` and `by_bit` hold the rows of the sensitivity analysis. `quantizer` says how each width's
    class memory was made, and `configuration` is the estimator's.
    """

    data: str
    method: str
    configuration: dict[str, Any]
    config: dict[str, Any] | None
    quantizer: str
    folds: list[Any]
    plan: Plan
    rows: list[Row]
    by_memory: list[Row]
    by_bit: list[Row]
    replays: list[Replay]
    notes: list[str]
    versions: dict[str, str]

    @property
    def mismatches(self) -> int:
        """Windows on which the RTL and the campaign disagree."""
        return sum(replay.mismatches for replay in self.replays)

    def curves(self) -> list[list[Row]]:
        """The rows of each design and struck memory, by ascending rate."""
        curves: dict[tuple[Any, ...], list[Row]] = {}
        for row in self.rows:
            curves.setdefault((row.equal, row.protect, row.memory, row.bits), []).append(row)
        return list(curves.values())

    def tolerance(self, curve: list[Row]) -> Tolerance:
        """The rates at which the intervals of `curve` lie within the plan's budget, and beyond it."""
        return tolerance([(row.rate, row.ci95) for row in curve], self.plan.budget)

    def to_dict(self) -> dict[str, Any]:
        names = ("bits", "dim", "protect", "equal", "memory")
        tolerated = [
            {name: getattr(curve[0], name) for name in names} | self.tolerance(curve)._asdict()
            for curve in self.curves()
        ]
        derived = {"tolerated": tolerated, "mismatches": self.mismatches}
        return plain({"format": FORMAT, "version": VERSION} | asdict(self) | derived)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON that `load` reads."""
        write_text(path, json.dumps(self.to_dict(), indent=1) + "\n", kinds.CAMPAIGN)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote, in this release or an earlier one."""
        try:
            saved = json.loads(Path(path).read_bytes())
            if saved["format"] == FORMAT and saved["version"] <= VERSION:
                values: dict[str, Any] = {name: saved[name] for name in cls.__dataclass_fields__}
                for name in ("rows", "by_memory", "by_bit"):
                    values[name] = [Row(**row | {"ci95": tuple(row["ci95"])}) for row in saved[name]]
                values["replays"] = [Replay(**replay) for replay in saved["replays"]]
                values["plan"] = Plan(**{"decide": False} | saved["plan"])  # Version 1 had no decision stage.
                return cls(**values)
            problem = f"it is {saved['format']} version {saved['version']}"
        except (OSError, ValueError, LookupError, TypeError) as error:
            problem = repr(error)
        raise InputError(f"{path} must be a saved campaign of version {VERSION} or earlier ({problem})")
