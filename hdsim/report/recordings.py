"""The page of `hdsim info`: what was read from each recording, and what became of it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle, groupby
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from hdsim.core import kinds
from hdsim.data import Dataset
from hdsim.data.windows import Run
from hdsim.report.page import Folded, Picture, Section, write_page
from hdsim.report.plots import COLOURS, plot
from hdsim.report.tables import TextTable, facts_table, percent

_MOST_PANELS, _MOST_CHANNELS, _MOST_LABELS = 84, 64, 24
_COLUMNS = 700  # of pixels; longer signals are drawn as the range that each covers
_DROPPED: dict[str, Any] = {"facecolor": "#d0d0d0", "linewidth": 0}
_GAP: dict[str, Any] = {"color": "black", "linewidth": 0.8, "linestyle": ":"}


class _Session(NamedTuple):
    """A recording, or one subject's part of it. `used` marks the samples that lie in some window."""

    title: str
    runs: list[Run]
    used: np.ndarray


def write_recordings(path: str | os.PathLike[str], data: Dataset, runs: Sequence[Run]) -> None:
    """Draw `data` and the `runs` that it was cut from. Without any, its windows are drawn as they lie."""
    labels = [None] * len(data) if data.y is None else data.y.tolist()
    windows = map(
        Run, data.X.mT, labels, data.domains.tolist(), data.recordings, data.starts.tolist(), strict=True
    )
    sessions = list(_sessions(data, runs or list(windows)))
    count = min(len(sessions), max(1, _MOST_PANELS // (len(data.channels) + 1)))
    worst = int(np.argmin([session.used.mean() for session in sessions]))
    others = [place * len(sessions) // count for place in range(count)]
    drawn = [sessions[place] for place in sorted(list(dict.fromkeys([worst, *others]))[:count])]
    styles = cycle((colour, hatch) for hatch in ("", "////", "....", "xxxx") for colour in COLOURS[:6])
    colours = dict(zip(dict.fromkeys(labels), styles, strict=False))
    rows = [
        [title, f"{len(used):,}", sum(run.after_gap for run in own), percent(used.mean(), 0)]
        for title, own, used in sessions
    ]
    how = (
        "Each recording is drawn as it was read, with its gaps closed up and marked by dotted lines. "
        "The strip on top shows the labels. Grey stretches are in no window: they are unlabelled, too short, "
        "left over after the last window, or lack values."
    )
    if len(drawn) < len(sessions):
        how += (
            f" {len(drawn)} of the {len(sessions):,} recordings are drawn, among them the one that lost most."
        )
    if len(data.channels) > _MOST_CHANNELS:
        how += f" Only the first {_MOST_CHANNELS} channels are drawn; choose others with --channels."
    sections = [
        Section("What was read", [facts_table(data.describe())]),
        Section(
            "What was mended or left out",
            [note[0].upper() + note[1:] + "." for note in data.notes] or ["Nothing."],
        ),
        Section(
            "Recordings",
            [
                how,
                Folded(TextTable(["recording", "samples", "gaps", "in windows"], rows, "All recordings")),
                *(Picture(_figure(session, data, colours), session.title) for session in drawn),
            ],
        ),
    ]
    write_page(path, f"Recordings in {data.name}", sections, kind=kinds.DATA_PAGE)


def _sessions(data: Dataset, runs: Sequence[Run]) -> Iterator[_Session]:
    """Subjects who share a recording are drawn apart, each from their own first sample."""
    starts: dict[str, list[int]] = defaultdict(list)
    parts: dict[str, dict[Any, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for name, start in zip(data.recordings.tolist(), data.starts.tolist(), strict=True):
        starts[name].append(start)
    for run in runs:
        parts[run.recording][run.subject].append(run)
    for name, subjects in parts.items():
        used = np.zeros(max(run.start + len(run.values) for own in subjects.values() for run in own), bool)
        for start in starts[name]:
            used[start : start + data.X.shape[2]] = True
        if len(subjects) == 1:
            yield _Session(name, next(iter(subjects.values())), used)
            continue
        for subject, own in subjects.items():
            places = np.cumsum([0, *(len(run.values) for run in own)]).tolist()
            yield _Session(
                f"{name}, subject {subject}",
                [run._replace(start=place) for run, place in zip(own, places, strict=False)],
                np.concatenate([used[run.start : run.start + len(run.values)] for run in own]),
            )


def _figure(session: _Session, data: Dataset, colours: dict[Any, Any]) -> Figure:
    name, runs, used = session
    rate, channels = data.schema.get("rate"), data.channels[:_MOST_CHANNELS]
    step = 1 / (rate or 1)
    values = np.full((len(used), len(channels)), np.nan, np.float32)
    for run in runs:
        values[run.start : run.start + len(run.values)] = run.values[:, : len(channels)]
    edges = np.flatnonzero(np.diff(np.r_[True, used, True])).reshape(-1, 2) * step
    dropped = [(start, end - start) for start, end in edges]
    gaps = [run.start * step for run in runs if run.after_gap]

    height = (0.7 * len(channels) + 1.5) / (len(channels) + 1)
    ratios = [0.25] + [1] * len(channels)
    with plot(len(channels) + 1, size=(10, height), sharex=True, height_ratios=ratios) as (figure, panels):
        key = _draw_labels(panels[0], runs, step, colours)
        panels[0].set(title=name, xlim=(0, len(used) * step))
        for axes, channel, signal in zip(panels[1:], channels, values.T, strict=True):
            _draw_signal(axes, signal, step)
            axes.broken_barh(dropped, (0, 1), transform=axes.get_xaxis_transform(), zorder=0, **_DROPPED)
            axes.vlines(gaps, 0, 1, transform=axes.get_xaxis_transform(), **_GAP)
            axes.set_ylabel(channel[:30], rotation=0, ha="right", va="center")
            axes.grid(False)
        panels[-1].set_xlabel("seconds recorded" if rate else "samples")
        key += [Patch(label="in no window", **_DROPPED)] * bool(dropped)
        key += [Line2D([], [], label="gap", **_GAP)] * bool(gaps)
        if key:
            figure.legend(handles=key, loc="outside lower center", ncols=min(len(key), 6))
    return figure


def _draw_labels(axes: Axes, runs: list[Run], step: float, colours: dict[Any, Any]) -> list[Any]:
    """Draw the strip of labels, and return its key."""
    key = []
    labelled = sorted(
        (run for run in runs if run.label is not None and not run.lacks("label")), key=lambda run: run.label
    )
    for label, own in groupby(labelled, lambda run: run.label):
        colour, hatch = colours.get(label, (COLOURS[-2], ""))
        style = {"facecolor": colour, "hatch": hatch, "edgecolor": "white", "linewidth": 0}
        axes.broken_barh([(run.start * step, len(run.values) * step) for run in own], (0, 1), **style)
        key.append(Patch(label=f" {str(label)[:30]}", **style))  # a key would hide a name that begins with _
    axes.set_axis_off()
    return key[:_MOST_LABELS]


def _draw_signal(axes: Axes, signal: np.ndarray, step: float) -> None:
    signal = np.where(np.isfinite(signal), signal, np.nan)
    if len(signal) <= 2 * _COLUMNS:
        axes.plot(np.arange(len(signal)) * step, signal, color="#1c2530", linewidth=0.6)
        return
    starts = np.linspace(0, len(signal), _COLUMNS, endpoint=False).astype(int)
    low, high = np.fmin.reduceat(signal, starts), np.fmax.reduceat(signal, starts)
    axes.fill_between(starts * step, low, high, color="#1c2530", linewidth=0.4)
