"""Sensor logs with one row for each sample: from files, folders or frames to unbroken runs."""

from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.core.progress import track
from hdsim.data.logs.cells import Stretches, Table
from hdsim.data.logs.clock import find_gaps, is_other_rate
from hdsim.data.logs.columns import find_columns
from hdsim.data.logs.delimited import read_delimited
from hdsim.data.logs.folders import chosen_files, with_partitions
from hdsim.data.logs.frames import read_frame, read_parquet
from hdsim.data.logs.identifiers import without_identifiers
from hdsim.data.names import Spellings, SubjectSpellings, listed, typed
from hdsim.data.options import Options
from hdsim.data.windows import Run, Source

WINDOW = 128
_MOST_NOTES = 8


@dataclass
class _Log:
    """Runs gathered from one table after another. A missing label or subject is "", an absent one None."""

    options: Options
    runs: list[Run] = field(default_factory=list)
    channels: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    unused: dict[str, None] = field(default_factory=dict)
    labels: Spellings = field(default_factory=Spellings)
    subjects: Spellings = field(default_factory=SubjectSpellings)
    steps: dict[str, float] = field(default_factory=dict)
    gaps: int = 0
    size: int = 0

    def add(self, table: Table, recording: str, from_path: dict[str, str]) -> None:
        if not len(table):
            raise InputError(f"{table.name} has no rows of samples; add them or remove it")
        columns = find_columns(table, self.options, self.channels)
        self.size += 4 * len(table) * len(columns.channels)
        check_limit("channels", len(columns.channels))
        check_limit("unpacked bytes", self.size)
        values = table.samples(columns.channels)
        labels = [] if columns.label is None else [table.names(columns.label, self.labels)]
        subjects = [table.names(place, self.subjects) for place in columns.subjects]
        times = None if columns.time is None else table.times(columns.time)

        changes = np.zeros(len(table) - 1, bool)
        for names in (*labels, *subjects):
            changes[names.changes() - 1] = True
        if times is not None:
            gaps = find_gaps(times, changes, table.name)
            self.gaps += int(gaps.sum())
            changes |= gaps
            if not changes.all():
                with np.errstate(invalid="ignore", over="ignore"):
                    self.steps[recording] = float(f"{np.diff(times)[~changes].mean():.3g}")
        starts = np.r_[0, np.flatnonzero(changes) + 1]

        def each_run(field: str, spellings: Spellings, found: list[Stretches]) -> list[Any]:
            if field in from_path:
                return [spellings.choose(from_path[field])] * len(starts)
            return found[0].at(starts) if found else [None] * len(starts)

        for (start, end), label, subject in zip(
            pairwise([*starts.tolist(), len(table)]),
            each_run("label", self.labels, labels),
            each_run("domain", self.subjects, subjects),
            strict=True,
        ):
            self.runs.append(Run(values[start:end], label, subject, recording, start))
        self.channels = self.channels or [table.headers[place] for place in columns.channels]
        self.unused |= dict.fromkeys(table.headers[place] for place in columns.unused)
        self.notes += table.notes

    def source(self, name: str) -> Source:
        notes = self.notes[:_MOST_NOTES]
        if len(self.notes) > _MOST_NOTES:
            notes.append(f"and {len(self.notes) - _MOST_NOTES:,} more such notes")
        if self.unused:
            notes.append(f"left out the columns {listed(self.unused)}")
        if self.gaps:
            notes.append(f"cut the recordings at {self.gaps:,} gaps in time")
        notes += self.labels.notes() + self.subjects.notes()
        step = (self.options.schema or {}).get("step") or next(iter(self.steps.values()), None)
        if step and (odd := [name for name, own in self.steps.items() if is_other_rate(own, step)]):
            notes.append(
                f"{listed(odd, 3)}: samples are {self.steps[odd[0]]:g} apart in time, where {step:g} was "
                "expected; resample to one rate, or windows cover different spans"
            )
        runs = self._settle(self._settle(self.runs, "label", None, notes), "subject", 1, notes)
        channels = self.channels or []
        if not self.options.wanted_channels():
            runs, channels = without_identifiers(runs, channels, notes)
        roles = ("label_column", "domain_column", "time_column")
        schema = {role: getattr(self.options, role) for role in roles} | {"step": step}
        return Source(name, runs, channels, WINDOW, WINDOW // 2, notes=notes, schema=schema)

    def _settle(self, runs: list[Run], what: str, default: Any, notes: list[str]) -> list[Run]:
        """Give the runs' labels or subjects one type, and deal with those that have none."""
        known = [run for run in runs if getattr(run, what)]
        # A model labels every window, whatever else is known about it.
        if not known or (self.options.schema and len(known) < len(runs)):
            if known:
                notes.append(f"ignored the {what}s, as some rows have none")
            return [run._replace(**{what: default}) for run in runs]
        if lacking := next((run for run in runs if getattr(run, what) is None), None):
            raise InputError(
                f"{lacking.recording} gives no {what}, while {known[0].recording} does; add one to it"
            )
        if rows := sum(len(run.values) for run in runs if not getattr(run, what)):
            notes.append(f"dropped {rows:,} rows without a {what}")
        value_of = typed(getattr(run, what) for run in known)
        return [run._replace(**{what: value_of[getattr(run, what)]}) for run in known]


def read_logs(path: Path, options: Options) -> Source:
    """Read one file, or every table below a folder."""
    log = _Log(options)
    for file, from_path in track(chosen_files(path, options, log.notes), f"Reading {path.name}"):
        table = read_parquet(file) if file.suffix.lower() == ".parquet" else read_delimited(file, options)
        recording = file.name if file == path else file.relative_to(path).as_posix()
        log.add(with_partitions(table, recording, options), recording, from_path)
    return log.source(path.absolute().name)


def read_log_frame(frame: Any, options: Options) -> Source:
    """Read a pandas or Polars frame."""
    log = _Log(options)
    log.add(read_frame(frame), "frame", {})
    return log.source("frame")
