"""The tables and the figure of a study, from rows that hold `data`, `series`, `x` and each metric."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hdsim.report.plots import COLOURS, MARKERS, heat_map, log_axis, plot
from hdsim.report.tables import TextTable

Rows = Sequence[Mapping[str, Any]]

#: Each metric's label, the factor that gives the label's unit, and its decimal places.
METRICS = {
    "accuracy": ("accuracy, %", 100, 1),
    "agreement": ("labels unchanged when run in float, %", 100, 1),
    "train_seconds": ("training, CPU s", 1, 2),
    "predict_seconds": ("inference, CPU ms", 1000, 1),
    "flagged_seen": ("seen people flagged, %", 100, 1),
    "flagged_unseen": ("unseen people flagged, %", 100, 1),
    "auroc": ("AUROC of the OOD score, %", 100, 1),
    "threshold": ("calibrated threshold", 1, 2),
}


def study_tables(rows: Rows, metrics: Sequence[str], x_label: str) -> list[TextTable]:
    """For each data set and metric, a line for each series and a column for each x."""
    tables = []
    for name, part in _by(rows, "data").items():
        for metric in metrics:
            shown = {(row["series"], row["x"]): _shown(row, metric) for row in part if metric in row}
            names, xs = map(dict.fromkeys, zip(*shown, strict=True))
            lines = [[series, *(shown.get((series, x)) for x in xs)] for series in names]
            tables.append(TextTable([x_label, *map(str, xs)], lines, f"{name}: {METRICS[metric][0]}"))
    return tables


def study_figure(rows: Rows, metrics: Sequence[str], x_label: str, chart: str, title: str) -> Figure:
    """Panels for each data set and each metric that every row has. Error bars are the seeds' spread."""
    metrics = [metric for metric in metrics if all(metric in row for row in rows)]
    parts, series = _by(rows, "data"), list(_by(rows, "series"))
    listed = chart in ("grid", "bars")
    height = 0.9 + 0.24 * len(series) if listed else 2.8
    with plot(len(metrics), len(parts), size=(5.4, height)) as (figure, panels):
        for axes, (metric, name) in zip(panels, ((m, n) for m in metrics for n in parts), strict=True):
            if chart == "grid":
                _grid(axes, parts[name], metric)
            elif chart == "bars":
                _bars(axes, parts[name], metric)
            else:
                _lines(axes, parts[name], metric, series, doubling=chart == "doubling lines")
            axes.set(title=f"{name}: {METRICS[metric][0]}", xlabel="" if chart == "bars" else x_label)
        if not listed:
            handles = {line.get_label(): line for axes in panels for line in axes.containers}
            figure.legend(handles=list(handles.values()), loc="outside lower center", ncols=3 * len(parts))
        figure.suptitle(title)
    return figure


def _by(rows: Rows, key: str) -> dict[Any, list[Mapping[str, Any]]]:
    groups: dict[Any, list[Mapping[str, Any]]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups


def _shown(row: Mapping[str, Any], metric: str) -> str:
    _, factor, digits = METRICS[metric]
    figures = (row[metric], row[f"{metric}_sd"])
    return " ± ".join(f"{factor * figure:.{digits}f}" for figure in figures if figure is not None)


def _scaled(rows: Rows, metric: str) -> np.ndarray:
    """The means and the spreads, in the unit of the metric's label."""
    return METRICS[metric][1] * np.array([[row[metric], row[f"{metric}_sd"] or 0] for row in rows]).T


def _grid(axes: Axes, rows: Rows, metric: str) -> None:
    series = _by(rows, "series")
    values = np.array([_scaled(points, metric)[0] for points in series.values()])
    columns = [textwrap.fill(str(x), 7, break_long_words=False) for x in _by(rows, "x")]
    heat_map(axes, values, list(series), columns, top=100)


def _bars(axes: Axes, rows: Rows, metric: str) -> None:
    bars = axes.barh([row["series"] for row in rows], _scaled(rows, metric)[0])
    axes.bar_label(bars, fmt=f"%.{METRICS[metric][2]}f", padding=2)
    axes.invert_yaxis()
    axes.margins(x=0.12)


def _lines(axes: Axes, rows: Rows, metric: str, names: list[str], *, doubling: bool) -> None:
    for series, points in _by(rows, "series").items():
        style = names.index(series) % len(COLOURS)
        xs, marks = [row["x"] for row in points], {"color": COLOURS[style], "marker": MARKERS[style]}
        axes.errorbar(xs, *_scaled(points, metric), label=series, capsize=2, **marks)  # type: ignore[arg-type]
    if metric.endswith("seconds"):
        log_axis(axes, "y")
    if doubling:
        log_axis(axes)
        axes.set_xticks(list(_by(rows, "x")))
