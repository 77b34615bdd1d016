"""The whole flow on the embedded data: train, co-simulate, inject faults and report."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sklearn.base import clone

from hdsim.core import kinds
from hdsim.core.files import check_output
from hdsim.cosim.cosimulation import Cosimulation, cosimulate
from hdsim.data import load_data
from hdsim.faults import run_campaign
from hdsim.faults.result import Campaign
from hdsim.methods.evaluation import train
from hdsim.methods.registry import make_model
from hdsim.report.evaluation import evaluation_section, model_title
from hdsim.report.fault_page import campaign_sections
from hdsim.report.page import Section, write_page
from hdsim.report.tables import TextTable, percent
from hdsim.workflows.evaluation import Evaluation, evaluate

HOLDOUT = 5
RATES = (0.01, 0.02, 0.05, 0.1, 0.15)


@dataclass(frozen=True)
class Demo:
    """Accuracy in float and in fixed point, the two checks, and the files written."""

    reference: Evaluation
    golden: Evaluation
    cosimulation: Cosimulation
    campaign: Campaign
    model: Path
    report: Path

    def accuracy_table(self) -> TextTable:
        rows = [
            [name, *(percent(fold.accuracy) for fold in result.folds), percent(result.accuracy)]
            for name, result in (("float", self.reference), ("fixed point", self.golden))
        ]
        columns = ["left out", *(f"pair {fold.domain}" for fold in self.golden.folds), "mean"]
        return TextTable(
            columns, rows, f"Accuracy on unseen people ({model_title(self.golden.configuration)})"
        )

    def verdict(self) -> str:
        run = self.cosimulation
        return (
            f"RTL against golden ({run.simulator}): {run.windows:,} unseen windows, {run.compared:,} "
            f"values, {run.mismatches:,} mismatches; {run.cycles_per_window:,} cycles a window."
        )


def run_demo(folder: str | os.PathLike[str], estimator: Any = None, simulator: str = "native") -> Demo:
    """Run the flow with `estimator` (accord), and write `report.html` and `watch.hdsim` in `folder`."""
    data, estimator, folder = load_data("watch"), estimator or make_model(), Path(folder)
    check_output(folder / "watch.hdsim", kinds.MODEL)
    check_output(folder / "report.html", kinds.DEMO_PAGE)
    model = train(estimator, data, HOLDOUT)
    demo = Demo(
        cosimulation=cosimulate(
            model, data, simulator=simulator, holdout=HOLDOUT, waveform=folder / "mismatch.vcd"
        ),
        golden=evaluate(estimator, data),
        reference=evaluate(clone(estimator).set_params(bits=None), data),
        campaign=run_campaign(estimator, data, rates=RATES),
        model=folder / "watch.hdsim",
        report=folder / "report.html",
    )
    sections = [
        Section("Summary", [demo.accuracy_table(), demo.verdict()]),
        *campaign_sections(demo.campaign),
        evaluation_section(demo.golden),
    ]
    model.save(demo.model)
    lead = "Seven shoulder exercises, ten people in five pairs. Smartwatch data by David M. Burns."
    write_page(demo.report, "hdsim demo", sections, lead, kind=kinds.DEMO_PAGE)
    return demo
