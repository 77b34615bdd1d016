"""From one table to its unbroken spans of evenly spaced samples."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.data.logs.cells import Cells
from hdsim.data.logs.clock import Piece, counted_pieces, even_pieces, mended
from hdsim.data.logs.columns import Columns, find_columns
from hdsim.data.logs.counters import repeated_rows, skipped_counts, unwrapped
from hdsim.data.logs.folders import Origin
from hdsim.data.logs.intervals import Intervals
from hdsim.data.logs.units import clock_unit
from hdsim.data.names import NameBook, Spellings, SubjectSpellings, fold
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
    clock: str = ""  # its name, if it holds numbers
    unused: Sequence[str] = ()  # columns that are no numbers

    def __len__(self) -> int:
        return sum(len(span.values) for span in self.spans)


class _Timing(NamedTuple):
    """A table's stretches between gaps and changes of subject, and when each row was taken.

    Without a clock, `times` are numbers of samples. `step` is the usual one.
    """

    pieces: list[Piece]
    times: np.ndarray
    step: float = 1
    unit: float | None = None
    clock: str = ""


class TrackReader:
    """Turns tables into tracks, keeping the names that they share and a tally of what was mended."""

    def __init__(self, options: Options) -> None:
        self.options, self.intervals = options, Intervals(options) if options.labels else None
        self.labels, self.subjects = NameBook(Spellings()), NameBook(SubjectSpellings())
        self.tally: Counter[str] = Counter()

    def read(self, table: Cells, origin: Origin) -> Track:
        if not len(table):
            raise InputError(f"{table.name} has no rows of samples; add them or remove it")
        columns = find_columns(table, self.options, origin.sensor)
        check_limit("channels", len(columns.channels))
        self._reserve(len(table), len(columns.channels))
        values = table.samples(columns.channels)
        subjects, labels = self._names(table, columns, origin)
        stamps, per_count = _stamps(table, columns)
        if stamps is not None and len(twice := repeated_rows(stamps, values, [*subjects, labels])):
            self.tally["twice"] += len(twice)
            table, values, stamps = (
                table.without(twice),
                np.delete(values, twice, 0),
                np.delete(stamps, twice),
            )
            subjects, labels = self._names(table, columns, origin)
        self.tally["glitches"] += sum(map(_blank_glitches, values.T))

        changes = {0}.union(*((np.flatnonzero(codes[1:] != codes[:-1]) + 1).tolist() for codes in subjects))
        timing = _by_clock(table, columns.time, stamps, changes)
        pieces, times, step, unit, clock = timing or self._by_count(table, stamps, per_count, changes)
        if self.intervals:
            seconds = unit or (self.options.rate and 1 / (self.options.rate * step))
            labels = self.intervals.codes(
                origin, times, seconds, self.labels, subjects, self.subjects.names()
            )

        spans = []
        for piece in pieces:
            rows = slice(piece.start, piece.end)
            span = Span(
                values[rows],
                None if labels is None else labels[rows],
                int(subjects[0][piece.start]) if subjects else None,
                times[rows] if timing else None,
                piece.step,
                piece.doubt,
                after_gap=piece.start not in changes,
            )
            spans.append(span if piece.places is None else self._with_lost_samples(span, piece.places))
        unused = [table.headers[place] for place in columns.unused]
        return Track(origin, columns.names, spans, unit, clock, unused)

    def _names(
        self, table: Cells, columns: Columns, origin: Origin
    ) -> tuple[list[np.ndarray], np.ndarray | None]:
        """Each row's codes for its domain and subject, and for its label unless intervals give that."""
        subjects = [table.codes(place, self.subjects) for place in columns.subjects]
        if "domain" in origin.fields:
            subjects.insert(0, _each_row(self.subjects, origin.fields["domain"], len(table)))
        if "label" in origin.fields:
            return subjects, _each_row(self.labels, origin.fields["label"], len(table))
        if columns.label is None or self.intervals:
            return subjects, None
        return subjects, table.codes(columns.label, self.labels)

    def _by_count(
        self, table: Cells, counts: np.ndarray | None, per_count: int, changes: set[int]
    ) -> _Timing:
        starts, numbers = sorted({*changes, *table.breaks}), np.arange(float(len(table)))
        if counts is None or not per_count or not (lost := per_count * skipped_counts(counts)).any():
            return _Timing([Piece(*rows) for rows in pairwise([*starts, len(table)])], numbers)
        self.tally["skips"] += 1
        if self.options.rate:  # intervals are then in seconds, not rows
            numbers[1:] += lost.cumsum()
        return _Timing(list(counted_pieces(lost, starts)), numbers)

    def _with_lost_samples(self, span: Span, places: np.ndarray) -> Span:
        """`span` with a row of missing values for each sample that was lost."""
        every = np.arange(places[-1] + 1)
        self._reserve(len(every) - len(places), span.values.shape[1])
        self.tally["lost"] += len(every) - len(places)
        values = np.full((len(every), span.values.shape[1]), np.nan, np.float32)
        values[places] = span.values
        labels = None if span.labels is None else span.labels.repeat(np.diff(places, append=len(every)))
        times = None if span.times is None else np.interp(every, places, span.times)
        return span._replace(values=values, labels=labels, times=times)

    def _reserve(self, rows: int, channels: int) -> None:
        self.tally["bytes"] += 4 * rows * channels
        check_limit("unpacked bytes", self.tally["bytes"])


def _each_row(book: NameBook, name: str, rows: int) -> np.ndarray:
    return np.broadcast_to(np.int32(book.code(name)), rows)


def _stamps(table: Cells, columns: Columns) -> tuple[np.ndarray | None, int]:
    """Each row's time; or else its count by the counter that skips most, and the rows that share a count."""
    if columns.time is not None:
        return table.times(columns.time), 0
    counters = []
    for place, rows in columns.counters.items():
        with suppress(InputError):  # --channels may have left it out for holding text
            counters.append((unwrapped(table.times(place)), rows))
    return max(counters, key=lambda each: np.count_nonzero(skipped_counts(each[0])), default=(None, 0))


def _by_clock(
    table: Cells, column: int | None, times: np.ndarray | None, changes: set[int]
) -> _Timing | None:
    """None without a clock, or if it stands still."""
    if column is None or times is None:
        return None
    pieces = list(even_pieces(times := mended(times), sorted(changes), table.name))
    start, _, step, *_ = max(pieces, key=lambda piece: (piece.end - piece.start) * bool(piece.step))
    if not step:
        return None
    if not table.is_numeric(column):
        return _Timing(pieces, times, step, 1)
    header = table.headers[column]
    return _Timing(pieces, times, step, clock_unit(header, step, times[start]), fold(header))


def _blank_glitches(column: np.ndarray) -> int:
    """Mark glitches as missing, and count them. A real peak has flanks, so it never stands so far alone."""
    usual = np.abs(column[len(column) // 32 :: len(column) // 16 + 1])
    largest = max(np.fmax.reduce(column), -np.fmin.reduce(column))
    if not largest > _GLITCH_FACTOR * float(np.sort(usual)[len(usual) // 2]):
        return 0
    sizes = np.sort(np.abs(column[np.isfinite(column) & (column != 0)])).astype(float)
    top = sizes[-(len(sizes) // 100 + 3) :]
    leaps = np.flatnonzero(top[1:] > _GLITCH_FACTOR * top[:-1])
    if len(sizes) < 2 * LONGEST_FILL or not len(leaps):
        return 0
    glitches = np.abs(column) > top[leaps[0]]
    column[glitches] = np.nan
    return int(glitches.sum())
