"""An evaluation as tables and as a page."""

import os
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from hdsim.core import kinds
from hdsim.data.splits import CONTIGUOUS_CLAIM, LEAVE_ONE_DOMAIN_OUT
from hdsim.report.tables import TextTable, percent
from hdsim.workflows.evaluation import Evaluation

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
    if result.interval:
        mean = percent(fmean(each.accuracy for each in result.people))
        low, high = map(percent, result.interval)
        note += f" The {len(result.people)} people average {mean}, with a 95% interval of {low} to {high}."
        note += f" The worst is {result.worst.person}, at {percent(result.worst.accuracy)}."
    if result.sees_target:
        note += " This method adapts to the held-out windows, without their labels."
    columns = ["held-out domain" if across else "fold", "windows", "accuracy", "macro F1"]
    return TextTable(columns, rows, model_title(result.configuration), note)


def people_table(result: Evaluation) -> TextTable:
    rows = [[each.person, each.windows, percent(each.accuracy)] for each in result.people]
    return TextTable(["person", "windows", "accuracy"], rows, "Each person")


def class_table(result: Evaluation) -> TextTable:
    rows = [
        [
            each.label,
            each.windows,
            *(None if x is None else percent(x) for x in (each.recall, each.precision)),
        ]
        for each in result.per_class
    ]
    note = (
        "Of a class's windows, recall is the share found; of its predictions, precision is the share right."
    )
    return TextTable(["class", "windows", "recall", "precision"], rows, "Each class", note)


def stress_table(result: Evaluation) -> TextTable:
    rows = [
        [each.name, percent(each.accuracy), f"{100 * (each.accuracy - result.accuracy):+z.1f}"]
        for each in result.stress
    ]
    note = "The same models, on strained test windows. A class is forced, even with a dead channel."
    return TextTable(["strain", "accuracy", "points"], rows, "Under stress", note)


def evaluation_tables(result: Evaluation) -> list[TextTable]:
    """What the terminal shows."""
    tables = [accuracy_table(result), class_table(result), confusion_table(result)]
    return [*tables, stress_table(result)] if result.stress else tables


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


def evaluation_section(result: Evaluation) -> Section:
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
    people = [Folded(people_table(result))] if result.interval else []
    return Section("Accuracy", [*blocks, class_table(result), *people, Folded(confusion_table(result))])


def stress_section(result: Evaluation) -> Section:
    from hdsim.report.page import Picture, Section
    from hdsim.report.plots import plot

    names, shares = [each.name for each in result.stress], [100 * each.accuracy for each in result.stress]
    with plot(size=(6.4, 0.9 + 0.28 * len(names))) as (figure, (axes,)):
        axes.bar_label(axes.barh(names, shares), fmt="{:.1f}", label_type="center", color="white")
        axes.axvline(100 * result.accuracy, color="black", linestyle="--", linewidth=1)
        axes.set(xlabel="accuracy, %", xlim=(0, 100))
        axes.invert_yaxis()
        axes.grid(False, axis="y")
    return Section(
        "Stress", [Picture(figure, "The dashed line is the accuracy as recorded."), stress_table(result)]
    )


def write_evaluation(path: str | os.PathLike[str], result: Evaluation, name: str) -> None:
    """Write the HTML report of an evaluation on the data set `name`."""
    from hdsim.report.page import write_page

    sections, lead = [evaluation_section(result)], model_title(result.configuration)
    if result.stress:
        sections.append(stress_section(result))
    write_page(path, f"Evaluation on {name}", sections, lead, kind=kinds.EVALUATION_PAGE)
