"""A design sweep as tables, a plot and files."""

import json
import os
from dataclasses import asdict
from itertools import accumulate
from operator import attrgetter
from pathlib import Path

import tomli_w
from matplotlib.figure import Figure

from hdsim.core import kinds
from hdsim.core.files import check_output, write_text
from hdsim.core.versions import versions
from hdsim.report.faults import NOT_STRUCK, rate_label
from hdsim.report.page import Folded, Picture, Section, write_page
from hdsim.report.plots import COLOURS, MARKERS, log_axis, plot
from hdsim.report.tables import TextTable, percent, write_csv
from hdsim.studies.explore import Exploration, Point

VERSION = 1


def answer(result: Exploration) -> str:
    """The smallest design that met the targets, or how near the sweep came, and what that does not cover."""
    target = f"at least {percent(result.min_accuracy)} with {rate_label(result.rate)} of its bits flipped"
    target += "" if result.memory == "all" else f" in the {result.memory} memory"
    target += f", within {result.max_cycles:,} cycles" if result.max_cycles else ""
    if best := result.best:
        sentences = [
            f"The smallest design that scored {target}: {best.method}, D={best.dim}, {best.bits}-bit codes, "
            f"windows of {best.window}, stride {best.stride}, {best.lanes} lanes, "
            f"{best.input_bits}-bit input, {best.element_bits}-bit elements, "
            f"protection {best.protect}. It kept {percent(best.faulty_accuracy)} in "
            f"{best.memory_bits:,} bits."
        ]
    else:
        highest = max(point.assured_accuracy for point in result.points)
        fastest = min(point.cycles for point in result.points)
        sentences = [
            f"No design was shown to score {target}. The highest low end is {percent(highest)}, and the "
            f"fastest takes {fastest:,} cycles."
        ]
    if result.unresolved:
        sentences.append(
            f"Not resolved: the intervals of {result.unresolved} {'smaller ' if best else ''}designs span "
            "the target; more --trials narrow them."
        )
    sentences.append(
        f"Intervals cover fault maps only, for the models trained with seed {result.seed} on these folds. "
        "Another seed or other people may score less."
    )
    return " ".join([*sentences, NOT_STRUCK] if result.memory == "all" else sentences)


def design_table(result: Exploration, *, front: bool) -> TextTable:
    """The Pareto front, or every design."""
    swept = [name for name in ("window", "stride") if len({getattr(p, name) for p in result.points}) > 1]
    columns = "|".join(
        ["|method|dim|bits|protect|in|el|lanes", *swept, "accuracy|faulty|low end|memory|LUTs|cycles"]
    )
    rows = [
        [
            *("*" if p == result.best else "", p.method, p.dim, p.bits, p.protect, p.input_bits),
            *(
                p.element_bits,
                p.lanes,
                *(getattr(p, name) for name in swept),
                *map(percent, (p.accuracy, p.faulty_accuracy, p.assured_accuracy)),
            ),
            *(f"{count:,}" for count in (p.memory_bits, p.luts, p.cycles)),
        ]
        for p in result.points
        if p.pareto or p == result.best or not front
    ]
    note = (
        "* is the answer. in, el: input and element bits. low end: of the 95% interval over fault maps. "
        "memory: stored bits. LUTs: estimated for ECP5."
    )
    return TextTable(
        columns.split("|"), rows, "Pareto front, and the answer" if front else "Every design", note
    )


def stage_table(result: Exploration) -> TextTable:
    rows = [
        [
            s.stage,
            s.setting or "derived",
            f"{s.low:,}",
            f"{s.high:,}",
            percent(s.saturated),
            s.bits,
            s.suggested_bits,
        ]
        for s in result.stages
    ]
    note = "The suggested settings were measured as one more design. Derived widths cover the worst case."
    columns = ["stage", "setting", "lowest", "highest", "saturated", "bits", "suggested"]
    return TextTable(columns, rows, "Observed ranges", note)


def front_plot(result: Exploration) -> Figure:
    """Accuracy against memory without and with faults, and against latency and logic with them."""
    faulty = f"accuracy at {rate_label(result.rate)} faults (%)"
    views = [
        ("memory_bits", "accuracy", "memory (bits)", "accuracy without faults (%)"),
        ("memory_bits", "faulty_accuracy", "memory (bits)", faulty),
        ("cycles", "faulty_accuracy", "latency (cycles)", faulty),
        ("luts", "faulty_accuracy", "logic (ECP5 LUTs, estimated)", faulty),
    ]
    methods = sorted({point.method for point in result.points})
    with plot(2, 2, size=(4.8, 3.2), sharey=True) as (figure, panels):
        for axes, (x, y, across, up) in zip(panels, views, strict=True):

            def place(points: list[Point], x: str = x, y: str = y) -> tuple[list[float], list[float]]:
                return [getattr(p, x) for p in points], [100 * getattr(p, y) for p in points]

            for method, colour, marker in zip(methods, COLOURS, MARKERS, strict=False):
                for pareto in (False, True):
                    points = [p for p in result.points if (p.method, p.pareto) == (method, pareto)]
                    look = {"label": method} if pareto else {"fillstyle": "none", "alpha": 0.5}
                    axes.plot(*place(points), marker, color=colour, **look)
            costs, gains = place(sorted(result.points, key=attrgetter(x)))
            axes.step(costs, list(accumulate(gains, max)), where="post", color="#555555", linewidth=0.8)
            if result.best:
                axes.plot(*place([result.best]), "ko", markersize=12, fillstyle="none", label="answer")
            if y != "accuracy":
                axes.axhline(100 * result.min_accuracy, color="#555555", linestyle=":", linewidth=1)
            if x != "luts":
                log_axis(axes)
            axes.set(xlabel=across, ylabel=up)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


def write_design(path: str | os.PathLike[str], point: Point) -> None:
    """Write a design's settings as a file for `--config`."""
    settings = {name: value for name, value in point.settings.items() if value is not None}
    heading = f"# Train with --config, and build with --lanes {point.lanes}.\n"
    heading += f"# Read the data with --window {point.window}.\n"
    write_text(path, heading + tomli_w.dumps(settings), kinds.DESIGN)


def check_exploration_folder(folder: str | os.PathLike[str]) -> None:
    """Refuse a folder in which `write_exploration` would cost the user a file."""
    check_output(Path(folder, "explore.json"), kinds.EXPLORATION)
    check_output(Path(folder, "explore.csv"), kinds.EXPLORATION_TABLE)
    check_output(Path(folder, "explore.html"), kinds.EXPLORATION_PAGE)
    check_output(Path(folder, "design.toml"), kinds.DESIGN)


def write_exploration(result: Exploration, folder: str | os.PathLike[str]) -> Path:
    """Write `explore.json`, `explore.csv`, `explore.html` and the answer's `design.toml`; return the page."""
    check_exploration_folder(folder)
    page = Path(folder) / "explore.html"
    saved = {"format": "hdsim-exploration", "version": VERSION, **asdict(result), "versions": versions()}
    write_text(page.with_suffix(".json"), json.dumps(saved, indent=1) + "\n", kinds.EXPLORATION)
    flat = [{name: value for name, value in vars(p).items() if name != "settings"} for p in result.points]
    write_csv(page.with_suffix(".csv"), flat, kinds.EXPLORATION_TABLE)
    design = page.with_name("design.toml")
    if result.best:
        write_design(design, result.best)
    else:
        design.unlink(missing_ok=True)  # An earlier sweep's answer must not pass for this one's.
    caption = (
        "Filled marks are on the Pareto front of both accuracies, memory and latency. The steps are "
        "the front of the two axes alone, and the dotted line is the target."
    )
    tables = design_table(result, front=True), Folded(design_table(result, front=False))
    sections = [
        Section("Designs", [answer(result), *result.notes, Picture(front_plot(result), caption), *tables]),
        Section("Stage widths", [stage_table(result)]),
    ]
    write_page(page, f"Design exploration on {result.data}", sections, kind=kinds.EXPLORATION_PAGE)
    return page
