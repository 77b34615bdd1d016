"""An evaluation as tables and as a page."""

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from hdsim.core import kinds
from hdsim.data.splits import CONTIGUOUS_CLAIM, LEAVE_ONE_DOMAIN_OUT
from hdsim.methods.evaluation import Evaluation
from hdsim.report.tables import TextTable, percent

if TYPE_CHECKING:
    from hdsim.report.page import Section

#: A confusion matrix with more classes than this is too fine to draw with its numbers.
DRAWN_CLASSES = 30


def model_title(configuration: dict[str, Any]) -> str:
    """A model in a few words."""
    if "encoder" not in configuration:
        return configuration["method"]
    title = "{method}, {encoder} encoder, D={dim}, ".format(**configuration)
    if configuration["bits"] is None:
        return title + "float"
    return title + "{bits}-bit, {quantizer} quantizer".format(**configuration)


def accuracy_table(result: Evaluation) -> TextTable:
    rows = [
        [fold.domain, fold.windows, percent(fold.accuracy), percent(fold.macro_f1)] for fold in result.folds
    ]
    rows.append(["mean", None, percent(result.accuracy), percent(result.macro_f1)])
    across = result.split == LEAVE_ONE_DOMAIN_OUT
    note = "Each domain was left out of training in turn." if across else CONTIGUOUS_CLAIM
    if result.sees_target:
        note += " This method adapts to the held-out windows, without their labels."
    columns = ["held-out domain" if across else "fold", "windows", "accuracy", "macro F1"]
    return TextTable(columns, rows, model_title(result.configuration), note)


def confusion_table(result: Evaluation) -> TextTable:
    """Predicted classes are numbered where their names would not fit a terminal."""
    names = [str(name) for name in result.classes]
    numbered = sum(len(name) + 1 for name in names) > 60
    columns = [f"#{i}" for i in range(1, len(names) + 1)] if numbered else names
    rows = [
        [f"{column} {name}" if numbered else name, *counts]
        for column, name, counts in zip(columns, names, result.confusion, strict=True)
    ]
    return TextTable(
        ["true", *columns], rows, "Confusion matrix", "Windows of all folds; columns are predictions."
    )


def evaluation_section(result: Evaluation) -> "Section":
    from hdsim.report.page import Folded, Picture, Section
    from hdsim.report.plots import heat_map, plot

    blocks: list[Any] = [accuracy_table(result), *(f"Note: {note}." for note in result.notes)]
    if len(result.classes) <= DRAWN_CLASSES:
        counts, side = np.array(result.confusion), 2.4 + 0.3 * len(result.classes)
        names = [str(name)[:24] for name in result.classes]
        with plot(size=(side + 0.4, side)) as (figure, (axes,)):
            shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
            heat_map(axes, np.where(counts > 0, shares, np.nan), names, names, top=100, form=".0f")
            axes.set(xlabel="predicted", ylabel="true")
            axes.tick_params(axis="x", labelrotation=90 * (max(map(len, names)) > 4))
        blocks.append(Picture(figure, "Where each class's windows went, in percent."))
    return Section("Accuracy", [*blocks, Folded(confusion_table(result))])


def write_evaluation(path: str | os.PathLike[str], result: Evaluation, name: str) -> None:
    """Write the HTML report of an evaluation on the data set `name`."""
    from hdsim.report.page import write_page

    sections, lead = [evaluation_section(result)], model_title(result.configuration)
    write_page(path, f"Evaluation on {name}", sections, lead, kind=kinds.EVALUATION_PAGE)
