"""From one table to its unbroken spans of evenly spaced samples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.data.logs.cells import Cells
from hdsim.data.logs.clock import counted_pieces, even_pieces, mended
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
        times, counts, per_count = _stamps(table, columns)
        stamps = counts if times is None else times
        if stamps is not None and len(twice := repeated_rows(stamps, values, [*subjects, labels])):
            self.tally["twice"] += len(twice)
            table, values = table.without(twice), np.delete(values, twice, 0)
            subjects, labels = self._names(table, columns, origin)
            times, counts, per_count = _stamps(table, columns)
        self.tally["glitches"] += sum(map(_blank_glitches, values.T))

        changes = {
            0,
            *(int(row) + 1 for codes in subjects for row in np.flatnonzero(codes[1:] != codes[:-1])),
        }
        pieces = (
            [] if times is None else list(even_pieces(times := mended(times), sorted(changes), table.name))
        )
        longest = max((piece for piece in pieces if piece.step), key=lambda p: p.end - p.start, default=None)
        unit, clock, rate = None, "", self.options.rate
        if longest and longest.step and times is not None and columns.time is not None:
            header, numeric = table.headers[columns.time], table.is_numeric(columns.time)
            unit = clock_unit(header, longest.step, times[longest.start]) if numeric else 1
            clock, stamps, step = fold(header) if numeric else "", times, longest.step
        else:
            lost = np.zeros(len(table) - 1) if counts is None else per_count * skipped_counts(counts)
            self.tally["skips"] += int(np.count_nonzero(lost))
            times, step, pieces = None, 1, list(counted_pieces(lost, sorted({*changes, *table.breaks})))
            stamps = np.arange(float(len(table)))
            if rate:
                stamps[1:] += lost.cumsum()
        if self.intervals:
            seconds, names = unit or (rate and 1 / (rate * step)), self.subjects.names()
            labels = self.intervals.codes(origin, stamps, seconds, self.labels, subjects, names)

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
        return subjects, None if columns.label is None or self.intervals else table.codes(
            columns.label, self.labels
        )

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


def _stamps(table: Cells, columns: Columns) -> tuple[np.ndarray | None, np.ndarray | None, int]:
    """Each row's time; or else its count by the counter that skips most, and the rows that share a count."""
    if columns.time is not None:
        return table.times(columns.time), None, 0
    counters = [(None, unwrapped(table.times(place)), rows) for place, rows in columns.counters.items()]
    return max(counters, key=lambda each: np.count_nonzero(skipped_counts(each[1])), default=(None, None, 0))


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
