"""An evaluation on whole recordings, as tables and as a page."""

import os
from typing import TYPE_CHECKING, Any

from hdsim.core import kinds
from hdsim.data.splits import CONTIGUOUS_CLAIM, LEAVE_ONE_DOMAIN_OUT
from hdsim.report.evaluation import model_title
from hdsim.report.tables import TextTable, percent
from hdsim.workflows.streams import StreamEvaluation

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def figures_table(result: StreamEvaluation) -> TextTable:
    def row(name: Any, each: Any) -> list[Any]:
        shares = [
            percent(each.accuracy),
            *(percent(x) if each.events else None for x in (each.macro_f1, each.events_found)),
        ]
        return [name, f"{each.hours:.2f}", each.events, *shares, f"{each.false_alarms_per_hour:.1f}"]

    across = result.split == LEAVE_ONE_DOMAIN_OUT
    note = "Each domain was left out of training in turn." if across else CONTIGUOUS_CLAIM
    if result.delay_s is not None:
        note += f" Half of the events found are answered within {result.delay_s:.1f} s of their start."
    note += f" {percent(result.declined)} of the windows were declined."
    if result.sees_target:
        note += " This method adapts to the held-out windows, without their labels."
    columns = [
        "held out" if across else "fold",
        "hours",
        "events",
        "accuracy",
        "macro F1",
        "found",
        "false alarms an hour",
    ]
    rows = [*(row(fold.domain, fold) for fold in result.folds), row("all", result)]
    return TextTable(columns, rows, model_title(result.configuration), note)


def class_table(result: StreamEvaluation) -> TextTable:
    rows = [[each.label, each.events, each.found, each.false_alarms] for each in result.per_class]
    note = "An event is found if one of its label overlaps it. A false alarm overlaps none of its label."
    return TextTable(["class", "events", "found", "false alarms"], rows, "Each class", note)


def evaluation_tables(result: StreamEvaluation) -> list[TextTable]:
    """What the terminal shows."""
    return [figures_table(result), class_table(result)]


def curve_plot(result: StreamEvaluation) -> Figure:
    from hdsim.report.plots import COLOURS, plot

    with plot(size=(5.6, 3.4)) as (figure, (axes,)):
        alarms = [each.false_alarms_per_hour for each in result.curve]
        found = [100 * each.events_found for each in result.curve]
        axes.plot(alarms, found, "o-", label="other operating points" if alarms else None)
        axes.plot(
            result.false_alarms_per_hour,
            100 * result.events_found,
            "D",
            color=COLOURS[1],
            markersize=7,
            label="as trained",
        )
        axes.set(xlabel="false alarms an hour", ylabel="events found, %", xlim=(0, None))
        axes.legend(loc="lower right")
    return figure


def timeline_plot(result: StreamEvaluation) -> Figure:
    """A panel for each recording and a row for each label, with the truth above the answers."""
    from hdsim.report.plots import COLOURS, plot

    seen = {label for each in result.timelines for label, _, _ in each.true + each.predicted}
    labels = [each.label for each in result.per_class if each.label in seen]
    with plot(len(result.timelines), size=(8.4, 0.9 + 0.2 * len(labels))) as (figure, panels):
        for axes, timeline in zip(panels, result.timelines, strict=True):
            for name, events, lift, colour in (
                ("true", timeline.true, -0.2, COLOURS[0]),
                ("predicted", timeline.predicted, 0.2, COLOURS[1]),
            ):
                rows = [labels.index(label) + lift for label, _, _ in events]
                lengths, starts = [end - start for _, start, end in events], [start for _, start, _ in events]
                axes.barh(rows, lengths, 0.38, starts, color=colour, label=name)
            axes.set_yticks(range(len(labels)), [label[:24] for label in labels])
            axes.set(
                title=timeline.recording[-80:], xlim=(0, timeline.seconds), ylim=(len(labels) - 0.5, -0.5)
            )
        panels[-1].set(xlabel="seconds")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def write_evaluation(path: str | os.PathLike[str], result: StreamEvaluation, name: str) -> None:
    """Write the HTML report of an evaluation on the recordings `name`."""
    from hdsim.report.page import Picture, Section, write_page

    caption = "Events found against false alarms, on the test recordings. --recall moves along the line."
    notes = (f"Note: {note}." for note in result.notes)
    sections = [
        Section(
            "Events",
            [figures_table(result), *notes, Picture(curve_plot(result), caption), class_table(result)],
        )
    ]
    if result.timelines:
        sections.append(
            Section(
                "Timeline", [Picture(timeline_plot(result), "True and predicted events in some recordings.")]
            )
        )
    write_page(
        path, f"Evaluation on {name}", sections, model_title(result.configuration), kind=kinds.EVALUATION_PAGE
    )
