"""Running trials until each row has enough of them, and summing them up."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np

from hdsim.core.errors import InputError
from hdsim.core.jobs import Runner
from hdsim.core.threads import in_threads
from hdsim.faults.plan import Plan
from hdsim.faults.result import Row
from hdsim.faults.statistics import mean_interval
from hdsim.faults.trials import Bench, Build, Strike, run_trials

#: Trials in a job, where a trial is quick: little to lose in a kill, and little spent on bookkeeping.
BLOCK = 10


@dataclass
class Cell:
    """A design under a strike. `outcomes` holds (correct windows, flips) for each trial, then each fold."""

    design: Build
    strike: Strike
    benches: list[Bench]
    outcomes: list[list[list[int]]] = field(default_factory=list)

    def __post_init__(self) -> None:
        fault, bits = self.strike.fault, self.design.bits
        struck = in_threads(lambda bench: bench.struck(self.design, self.strike.memory), self.benches)
        self.exposed = [sum(map(fault.exposed, layouts.values())) for layouts in struck]
        if min(self.exposed) < (fault.fixed_count or 1):
            raise InputError(
                f"{fault} needs more than the {min(self.exposed):,} bits that it can reach in the memory "
                f"{self.strike.memory!r} at a width of {bits}; lower its number"
                + (" or use bit:msb" if fault.kind == "bit" else "")
            )

    def row(self, equal: str) -> Row:
        (bits, dim, protect), (memory, fault, rate) = self.design, self.strike
        subjects = [bench.subject(self.design) for bench in self.benches]
        windows = np.array([len(bench.X) for bench in self.benches])
        sound = np.array([bench.correct(bench.subject(self.design).answers({})) for bench in self.benches])
        correct, flips = np.transpose(self.outcomes, (2, 0, 1))
        losses = ((sound - correct) / windows).mean(axis=1)
        fault_free, loss, exposed = (sound / windows).mean(), losses.mean(), np.mean(self.exposed)
        rate = fault.fixed_count / exposed if fault.fixed_count else rate
        low, high = mean_interval(losses, 1 / (windows.min() * len(windows))) if rate else (0, 0)
        layouts = [stored.layout for subject in subjects for stored in subject.memories.values()]
        stored_bits = sum(layout.bits for layout in layouts)
        return Row(
            bits=bits,
            dim=dim,
            protect=protect,
            equal=equal,
            memory=memory,
            fault=str(fault),
            rate=float(rate),
            trials=len(losses),
            fault_free=float(fault_free),
            accuracy=float(fault_free - loss),
            loss=float(loss),
            ci95=(float(max(low, fault_free - 1)), float(min(high, fault_free))),
            worst_accuracy=float(fault_free - losses.max()),
            worst_trial=int(losses.argmax()),
            flips=float(flips.mean()),
            exposed_bits=round(exposed),
            stored_bits=stored_bits // len(subjects),
            check_bits=(stored_bits - sum(each.rows * each.data_bits for each in layouts)) // len(subjects),
        )


def measure(cells: list[Cell], plan: Plan, runner: Runner, *, quick: bool, side_by_side: bool) -> None:
    """Give each cell `plan.trials` trials, and double those of any whose interval is too long.

    Trials that are not `quick`, as they train or run a CNN, are a job each.
    """
    done, wanted, block = 0, plan.trials, BLOCK if quick else 1
    while cells and done < wanted:
        benches = cells[0].benches
        groups: dict[Strike, list[Cell]] = {}
        for cell in cells:
            groups.setdefault(cell.strike, []).append(cell)
        blocks = [tuple(range(start, min(start + block, wanted))) for start in range(done, wanted, block)]
        designs = {strike: tuple(cell.design for cell in group) for strike, group in groups.items()}
        jobs = [
            (bench, designs[strike], strike, plan.seed, trials)
            for strike, trials, bench in product(groups, blocks, benches)
        ]
        results = iter(runner.map(run_trials, jobs, "fault trials", side_by_side=side_by_side))
        for group, _ in product(groups.values(), blocks):
            by_design = np.transpose([next(results) for _ in benches], (2, 1, 0, 3))
            for cell, outcomes in zip(group, by_design.tolist(), strict=True):
                cell.outcomes += outcomes
        cells = [cell for cell in cells if plan.precision and cell.row("dim").margin > plan.precision]
        done, wanted = wanted, min(2 * wanted, plan.max_trials)
