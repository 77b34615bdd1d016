"""A table's columns, and what their cells mean as numbers, names or times."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hdsim.core.errors import InputError
from hdsim.data.logs.dates import STAMP, in_seconds, written_times
from hdsim.data.names import NameBook, clean_name, listed

MISSING = ("", "-", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none")
NUMBER = r"^[-+]?((\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|(?i:inf|infinity|nan))$"
THOUSANDS = r"^[-+]?[1-9]\d{0,2},\d{3}$"
# One figure, however it is dressed: "(1.5)", "1 234,5", "9.8 m/s2".
_FIGURE = r"^[^\pL\pN]*\pN[\pN\pZ.,']*([eE][-+]?\d+)?([^\pN]{1,8}2?)?$"
_DOTTED_DATE = r"^\d+\.\d+\.\d{4}$"
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Cells:
    """Columns of one length. `place` says where a row is in the user's terms, such as "line 7".

    `breaks` are the rows that begin a new capture, by the look of the text.
    """

    name: str
    headers: Sequence[str]
    columns: Sequence[pa.ChunkedArray]
    place: Callable[[int], str] = lambda row: f"row {row} (from 0)"
    notes: Sequence[str] = ()
    breaks: Sequence[int] = ()

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def is_empty(self, column: int) -> bool:
        """Whether every cell of a column is missing."""
        first = self.columns[column][0]
        is_plain = first.is_valid and (pa.types.is_temporal(first.type) or self._begins_with_numbers(column))
        return not (is_plain or len(self._sample(column)))

    def is_numeric(self, column: int) -> bool:
        """Whether most of a column's values are meant as numbers, well written or not."""
        if self._begins_with_numbers(column):
            return True
        if self.is_dated(column):
            return False
        sample = self._sample(column)
        figures = _matches(sample, _FIGURE) & ~_matches(sample, _DOTTED_DATE) | _matches(sample, NUMBER)
        return 2 * figures.sum() >= len(sample) > 0

    def is_dated(self, column: int) -> bool:
        """Whether a column holds dates or durations, typed or as pandas writes them."""
        cells = self.columns[column]
        return pa.types.is_temporal(cells.type) or bool(re.match(r"\d{4}-\d\d-\d\d|\d+ days ", str(cells[0])))

    def is_timed(self, column: int) -> bool:
        """Whether a column begins with a date or a time of day, in any form."""
        return self.is_dated(column) or bool(re.search(rf"\d:\d\d|{STAMP}", str(self.columns[column][0])))

    def head(self, rows: int) -> Cells:
        return (
            self
            if len(self) <= rows
            else Cells(self.name, self.headers, [each[:rows] for each in self.columns])
        )

    def without(self, rows: np.ndarray) -> Cells:
        kept = np.delete(np.arange(len(self)), rows)
        breaks = [row for row in kept.searchsorted(self.breaks).tolist() if row < len(kept)]
        return Cells(self.name, self.headers, [column.take(kept) for column in self.columns], breaks=breaks)

    def samples(self, columns: Sequence[int]) -> np.ndarray:
        """The columns as float32, (rows, columns), with NaN where a cell is missing."""
        values = np.empty((len(columns), len(self)), np.float32)
        with_commas = []
        for channel, column in zip(values, columns, strict=True):
            numbers, has_commas = self._numbers(column)
            with np.errstate(over="ignore"):
                np.concatenate([part.to_numpy(zero_copy_only=False) for part in numbers.chunks], out=channel)
            if has_commas:
                with_commas.append(column)
        if with_commas:
            self._check_decimal_commas(columns, with_commas)
        return values.T

    def codes(self, column: int, book: NameBook) -> np.ndarray:
        """A column of labels or subjects, as each row's code in `book`."""
        cells = self.columns[column]
        cells = cells if pa.types.is_integer(cells.type) else self._text(column)
        runs = pc.run_end_encode(cells.combine_chunks())
        coded = runs.values.cast(pa.string()).dictionary_encode("encode")
        names = [clean_name(name or "") for name in coded.dictionary.to_pylist()]
        codes = coded.indices.to_numpy()
        lengths = np.diff(np.append(0, runs.run_ends))
        if (too_long := np.array([len(name) > _LONGEST_NAME for name in names])).any():
            complaint = f"is longer than {_LONGEST_NAME} characters; shorten it"
            self._refuse(column, too_long[codes].repeat(lengths), complaint)
        in_book = np.empty(len(names), np.int32)
        for code in np.argsort(-np.bincount(codes, lengths), kind="stable"):
            in_book[code] = book.code("" if names[code].lower() == "nan" else names[code])
        return in_book[codes].repeat(lengths)

    def times(self, column: int) -> np.ndarray:
        """A column of numbers as it is, or of dates or clock times in seconds; NaN where missing."""
        cells = self.columns[column]
        if cells.type == pa.float64() or self.is_numeric(column):
            return self._numbers(column)[0].to_numpy()
        if pa.types.is_duration(cells.type):
            return cells.to_numpy() / np.timedelta64(1, "s")
        if pa.types.is_timestamp(cells.type):
            return in_seconds(cells.to_numpy())
        with suppress(pa.ArrowInvalid):  # clean columns need no tidying
            return in_seconds(self._text(column).cast(pa.timestamp("ns")).to_numpy())
        text = self._tidy(column)
        # Failing to read a date is slow, so a column of other text is refused by its first rows.
        for part in (text[: pc.index(text.is_valid(), True).as_py() + 20], text):
            seconds = written_times(part)
            unread = np.isnan(seconds) & part.is_valid().to_numpy()
            self._refuse(column, unread, "is not a time; write a number, or like 2024-01-31 10:00:00")
        return seconds

    def _begins_with_numbers(self, column: int) -> bool:
        """The usual case, which is quick to see."""
        first = self.columns[column].slice(0, 20)
        with suppress(pa.ArrowException):
            plain = first if pa.types.is_floating(first.type) else first.cast(pa.string()).cast(pa.float64())
            return not pa.types.is_temporal(first.type) and bool(np.isfinite(plain.to_numpy()).all())
        return False

    def _numbers(self, column: int) -> tuple[pa.ChunkedArray, bool]:
        """The column as float64, and whether it took reading commas as decimal marks."""
        cells = self.columns[column]
        if cells.type == pa.float64():
            return cells, False
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):  # clean columns need no tidying
            has_commas = "," in str(cells[0])
            plain = pc.replace_substring(cells, ",", ".") if has_commas else cells
            return plain.cast(pa.float64(), safe=False), has_commas
        text = self._tidy(column)
        pointed = pc.replace_substring(text, ",", ".")
        try:
            return pointed.cast(pa.float64()), not pointed.equals(text)
        except pa.ArrowInvalid:
            self._refuse(
                column,
                text.is_valid().to_numpy() & ~_matches(text, NUMBER),
                "is not a plain number; correct or empty the cell, or leave the column out with --channels",
            )
            raise

    def _check_decimal_commas(self, columns: Sequence[int], with_commas: Sequence[int]) -> None:
        doubt = "has a comma that may mark decimals or thousands; write all numbers like 1234.5"
        texts = [self.columns[column] for column in columns if self.columns[column].type == pa.string()]
        has_points = any(pc.any(pc.match_substring(text, ".")).as_py() for text in texts)
        if not has_points:
            for rows, column in product((100, len(self)), with_commas):
                text = _tidy(self.columns[column][:rows])
                if (_matches(text, ",") & ~_matches(text, THOUSANDS)).any():
                    return
        self._refuse(with_commas[0], _matches(self._tidy(with_commas[0]), ","), doubt)

    def _text(self, column: int) -> pa.ChunkedArray:
        try:
            return self.columns[column].cast(pa.string())
        except pa.ArrowException:
            raise InputError(
                f"column {self.headers[column]!r} of {self.name} holds {self.columns[column].type}; "
                "give one number or name in each cell, or leave it out with --channels"
            ) from None

    def _tidy(self, column: int) -> pa.ChunkedArray:
        return _tidy(self._text(column))

    def _sample(self, column: int) -> pa.ChunkedArray:
        """Some of a column's values as text; none only if it has none."""
        cells = self.columns[column]
        cells = cells.drop_null() if cells.null_count else cells
        step = len(cells) // 200 + 1  # Arrow would join the chunks before taking any cells
        spaced = pa.chunked_array([chunk[::step] for chunk in cells.chunks], cells.type)
        sample = Cells(self.name, [self.headers[column]], [spaced])._tidy(0).drop_null()
        return sample if len(sample) else self._tidy(column).drop_null()[:200]

    def _refuse(self, column: int, wrong: np.ndarray, complaint: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            value = listed([self.columns[column][row].as_py()])
            raise InputError(
                f"{self.name}, {self.place(row)}, column {self.headers[column]!r}: {value} {complaint}"
            )


def _tidy(text: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.replace_substring(pc.utf8_trim_whitespace(text), "\N{MINUS SIGN}", "-")
    return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(MISSING)), None, text)


def _matches(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    whole = text.combine_chunks()  # the pattern is compiled for each chunk
    return pc.match_substring_regex(whole, pattern).fill_null(False).to_numpy(zero_copy_only=False)
