"""The settings of a campaign."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from hdsim.core.checks import check_choice, check_int, check_real
from hdsim.core.errors import InputError
from hdsim.cosim.simulators import SIMULATORS
from hdsim.faults.models import Fault
from hdsim.model.protection import PROTECTIONS

WIDTHS = (1, 2, 4, 8)
RATES = (1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.02, 0.05, 0.1, 0.15)
#: What widths can have in common: the dimension, the class memory's data bits, or those of all memories.
EQUALS = ("dim", "class-bits", "total-bits")
MAX_TRIALS = 100_000


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What a campaign measures. A field of several values also takes one, and empty means the default.

    bits: widths of the class memory; by default 1, 2, 4 and 8, or a trained model's own.
    rates: faults per stored bit.
    memory: what is struck: `all`, or a memory's name; by default `class` and then `all`.
    fault: one of `models.KINDS`.
    protect: `none`, `parity` or `secded`; by default the model's own.
    equal: which of `EQUALS` the widths share. The narrowest keeps the model's dimension.
    trials: independent fault maps for each row and fold.
    precision: add trials, up to `max_trials`, until each interval is within this of the mean loss.
    budget: the loss under which a rate counts as tolerated.
    decide: with the decision stage, whose memories are then struck too, and whose answers are scored. By
        default it is there for whole recordings, and if `memory` names one of its memories.
    seed: of the fault maps.
    sensitivity: also strike each memory alone and each bit of a class code alone, at the greatest width.
    spot_check: how many trials, picked at random, to run in the RTL as well.
    replay: a trial of every row to run in the RTL as well.
    simulator, windows: what runs the RTL, and on how many windows a trial.
    """

    bits: tuple[int, ...] = ()
    rates: tuple[float, ...] = ()
    memory: tuple[str, ...] = ()
    fault: str = "flip"
    protect: tuple[str, ...] = ()
    equal: tuple[str, ...] = ()
    trials: int = 20
    precision: float | None = None
    max_trials: int = 2000
    budget: float = 0.01
    decide: bool | None = None
    seed: int = 0
    sensitivity: bool = False
    spot_check: int = 0
    replay: int | None = None
    simulator: str = "native"
    windows: int = 8

    def __post_init__(self) -> None:
        for name in ("bits", "rates", "memory", "protect", "equal"):
            object.__setattr__(self, name, several(getattr(self, name)))
        if None in self.bits:
            raise InputError("a float model has no stored bits to strike; give bits from 1 to 16")
        for bits in self.bits:
            check_int("bits", bits, 1, 16)
        for rate in self.rates:
            check_real("a rate (faults per stored bit)", rate, 0, 1)
        for protect in self.protect:
            check_choice("protect", protect, PROTECTIONS)
        for equal in self.equal:
            check_choice("equal", equal, EQUALS)
        if Fault.parse(self.fault).fixed_count and self.rates:
            raise InputError(f"{self.fault} fixes the number of flips, so give no rates, or use plain count")
        check_int("trials", self.trials, 1, MAX_TRIALS)
        check_int("max_trials", self.max_trials, 1, MAX_TRIALS)
        if self.precision is not None:
            check_real("precision", self.precision, 1e-6, 1)
        check_real("budget", self.budget, 0, 1)
        check_int("seed", self.seed, 0, (1 << 32) - 1)
        check_int("spot_check", self.spot_check, 0, MAX_TRIALS)
        if self.replay is not None:
            check_int("replay", self.replay, 0, MAX_TRIALS - 1)
        check_choice("simulator", self.simulator, SIMULATORS)
        check_int("windows", self.windows, 1, 1 << 30)


def several(values: Any) -> tuple[Any, ...]:
    """One value or many as a tuple without repeats; None gives an empty one."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(dict.fromkeys(values))
    return () if values is None else (values,)
