"""From one table to its unbroken spans of evenly spaced samples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.data.logs.cells import Cells
from hdsim.data.logs.clock import Piece, even_pieces, mended
from hdsim.data.logs.columns import find_columns
from hdsim.data.logs.folders import Origin
from hdsim.data.logs.intervals import Intervals
from hdsim.data.logs.units import clock_unit
from hdsim.data.names import NameBook, Spellings, SubjectSpellings
from hdsim.data.options import Options
from hdsim.data.windows import LONGEST_FILL

#: A few values that are this many times larger than all the others of their column were not measured.
_GLITCH_FACTOR = 1000


class Span(NamedTuple):
    """Samples of one subject. Labels and subject are codes in a `NameBook`, and None if the log has none.

    `times` and `step` are in the clock's own unit. `doubt` is the share by which `step` may be wrong.
    """

    values: np.ndarray  # (samples, channels)
    labels: np.ndarray | None
    subject: int | None
    times: np.ndarray | None
    step: float | None
    doubt: float
    after_gap: bool

    def by_label(self) -> list[tuple[slice, int | None]]:
        """The rows of each stretch with one label, and its code."""
        if self.labels is None:
            return [(slice(0, len(self.values)), None)]
        changes = ((self.labels[1:] != self.labels[:-1]).nonzero()[0] + 1).tolist()
        return [
            (slice(*rows), int(self.labels[rows[0]])) for rows in pairwise([0, *changes, len(self.labels)])
        ]


@dataclass(frozen=True)
class Track:
    """What one file holds, or several that were joined. `unit` is the clock's, in seconds, if it is known."""

    origin: Origin
    channels: list[str]
    spans: list[Span]
    unit: float | None
    unused: Sequence[str] = ()  # columns that are no numbers

    def __len__(self) -> int:
        return sum(len(span.values) for span in self.spans)


@dataclass
class TrackReader:
    """Turns tables into tracks, keeping the names that they share and a tally of what was mended."""

    options: Options
    intervals: Intervals | None
    labels: NameBook = field(default_factory=lambda: NameBook(Spellings()))
    subjects: NameBook = field(default_factory=lambda: NameBook(SubjectSpellings()))
    tally: Counter[str] = field(default_factory=Counter)

    def read(self, table: Cells, origin: Origin) -> Track:
        if not len(table):
            raise InputError(f"{table.name} has no rows of samples; add them or remove it")
        columns = find_columns(table, self.options, origin.sensor)
        check_limit("channels", len(columns.channels))
        self._reserve(len(table), len(columns.channels))
        values = table.samples(columns.channels)
        self.tally["glitches"] += sum(map(_blank_glitches, values.T))
        subjects = [table.codes(place, self.subjects) for place in columns.subjects]
        if "domain" in origin.fields:
            subjects.insert(0, _each_row(self.subjects, origin.fields["domain"], len(table)))
        changes = {int(row) + 1 for codes in subjects for row in np.flatnonzero(codes[1:] != codes[:-1])}
        times, unit, pieces = self._pieces(table, columns.time, changes)

        labels = None
        if self.intervals:
            names = self.subjects.names()
            labels = self.intervals.codes(origin, len(table), times, unit, self.labels, subjects, names)
        elif "label" in origin.fields:
            labels = _each_row(self.labels, origin.fields["label"], len(table))
        elif columns.label is not None:
            labels = table.codes(columns.label, self.labels)

        spans = []
        for piece in pieces:
            rows = slice(piece.start, piece.end)
            span = Span(
                values[rows],
                None if labels is None else labels[rows],
                int(subjects[0][piece.start]) if subjects else None,
                None if times is None else times[rows],
                piece.step,
                piece.doubt,
                after_gap=piece.start > 0 and piece.start not in changes,
            )
            spans.append(span if piece.places is None else self._with_lost_samples(span, piece.places))
        return Track(origin, columns.names, spans, unit, [table.headers[place] for place in columns.unused])

    def _pieces(
        self, table: Cells, clock: int | None, changes: set[int]
    ) -> tuple[np.ndarray | None, float | None, list[Piece]]:
        """Each row's time, the unit of that, and the stretches between gaps and changes of subject."""
        if clock is not None:
            times = mended(table.times(clock))
            pieces = list(even_pieces(times, [0, *sorted(changes)], table.name))
            if timed := [piece for piece in pieces if piece.step]:
                longest = max(timed, key=lambda piece: piece.end - piece.start)
                step, first = longest.step or 0, times[longest.start]
                if longest.places is not None:  # a counter of rows would have skipped none
                    step *= longest.places[-1] / (len(longest.places) - 1)
                return (
                    times,
                    clock_unit(table.headers[clock], step, first) if table.is_numeric(clock) else 1,
                    pieces,
                )
        starts = sorted({0, *changes, *_captures(table), *table.restarts} - {len(table)})
        return None, None, [Piece(*rows) for rows in pairwise([*starts, len(table)])]

    def _with_lost_samples(self, span: Span, places: np.ndarray) -> Span:
        """`span` with a row of missing values for each sample that was lost."""
        assert span.times is not None
        every = np.arange(places[-1] + 1)
        self._reserve(len(every) - len(places), span.values.shape[1])
        self.tally["lost"] += len(every) - len(places)
        values = np.full((len(every), span.values.shape[1]), np.nan, np.float32)
        values[places] = span.values
        labels = None if span.labels is None else span.labels.repeat(np.diff(places, append=len(every)))
        return span._replace(values=values, labels=labels, times=np.interp(every, places, span.times))

    def _reserve(self, rows: int, channels: int) -> None:
        self.tally["bytes"] += 4 * rows * channels
        check_limit("unpacked bytes", self.tally["bytes"])


def _each_row(book: NameBook, name: str, rows: int) -> np.ndarray:
    return np.broadcast_to(np.int32(book.code(name)), rows)


def _captures(table: Cells) -> list[int]:
    """The rows at which blank lines begin a new capture, if they part the table into mostly equal blocks."""
    ends = sorted({*table.blanks} - {0})
    lengths = np.diff([0, *ends]).tolist()
    if len(lengths) < 2:
        return []
    usual, count = Counter(lengths).most_common(1)[0]
    equal = usual > LONGEST_FILL and count > max(1, len(lengths) / 2)
    return [row for row in ends if row < len(table)] if equal else []


def _blank_glitches(column: np.ndarray) -> int:
    """Mark glitches as missing, and count them. A real peak has flanks, so it never stands so far alone."""
    usual = np.abs(column[len(column) // 32 :: len(column) // 16 + 1])
    if not max(np.fmax.reduce(column), -np.fmin.reduce(column)) > _GLITCH_FACTOR * float(
        np.sort(usual)[len(usual) // 2]
    ):
        return 0
    sizes = np.sort(np.abs(column[np.isfinite(column) & (column != 0)])).astype(float)
    top = sizes[-(len(sizes) // 100 + 3) :]
    leaps = np.flatnonzero(top[1:] > _GLITCH_FACTOR * top[:-1])
    if len(sizes) < 2 * LONGEST_FILL or not len(leaps):
        return 0
    glitches = np.abs(column) > top[leaps[0]]
    column[glitches] = np.nan
    return int(glitches.sum())
