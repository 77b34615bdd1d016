"""A table's columns, and what their cells mean as numbers, names or times."""

import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hdsim.core.errors import InputError
from hdsim.data.names import Spellings, clean_name, listed

MISSING = ("", "-", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none")
NUMBER = r"^[-+]?((\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|(?i:inf|infinity|nan))$"
# One figure, however it is dressed: "(1.5)", "1 234,5", "9.8 m/s2".
_FIGURE = r"^[^\pL\pN]*\pN[\pN\pZ.,']*([eE][-+]?\d+)?([^\pN]{1,8}2?)?$"
_DOTTED_DATE = r"^\d+\.\d+\.\d{4}$"
_THOUSANDS = r"^[-+]?[1-9]\d{0,2},\d{3}$"
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Table:
    """Columns of one length. `place` says where a row is in the user's terms, such as "line 7"."""

    name: str
    headers: Sequence[str]
    columns: Sequence[pa.ChunkedArray]
    place: Callable[[int], str] = lambda row: f"row {row} (from 0)"
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def is_empty(self, column: int) -> bool:
        """Whether every cell of a column is missing."""
        return not len(self._sample(column))

    def is_numeric(self, column: int) -> bool:
        """Whether most of a column's values are meant as numbers, well written or not."""
        with suppress(pa.ArrowException):  # the usual case, quickly
            if np.isfinite(self.columns[column][:20].cast(pa.string()).cast(pa.float64()).to_numpy()).all():
                return True
        sample = self._sample(column)
        figures = _matches(sample, _FIGURE) & ~_matches(sample, _DOTTED_DATE) | _matches(sample, NUMBER)
        return not pa.types.is_temporal(self.columns[column].type) and 2 * figures.sum() >= len(sample) > 0

    def is_dated(self, column: int) -> bool:
        """Whether a column holds dates or durations, typed or as pandas writes them."""
        cells = self.columns[column]
        return pa.types.is_temporal(cells.type) or bool(re.match(r"\d{4}-\d\d-\d\d|\d+ days ", str(cells[0])))

    def samples(self, columns: Sequence[int]) -> np.ndarray:
        """The columns as float32, (rows, columns), with NaN where a cell is missing."""
        values = np.empty((len(columns), len(self)), np.float32)
        with_commas = []
        for channel, column in zip(values, columns, strict=True):
            numbers, has_commas = self._numbers(column)
            with np.errstate(over="ignore"):
                channel[:] = numbers
            if has_commas:
                with_commas.append(column)
        if with_commas:
            self._check_decimal_commas(columns, with_commas)
        return values.T

    def names(self, column: int, spellings: Spellings) -> np.ndarray:
        """A column of labels or subjects as an object array of tidy text, which is "" where missing."""
        coded = self._text(column).fill_null("").combine_chunks().dictionary_encode()
        names, codes = [clean_name(name) for name in coded.dictionary.to_pylist()], coded.indices.to_numpy()
        too_long = np.array([len(name) > _LONGEST_NAME for name in names])
        self._refuse(column, too_long[codes], f"is longer than {_LONGEST_NAME} characters; shorten it")
        for code in np.argsort(-np.bincount(codes), kind="stable"):
            names[code] = "" if names[code].lower() == "nan" else spellings.choose(names[code])
        return np.array(names, object)[codes]

    def times(self, column: int) -> np.ndarray:
        """A column of numbers as it is, or of dates or clock times in seconds; NaN where missing."""
        if self.is_numeric(column):
            return self._numbers(column)[0]
        cells = self.columns[column]
        if pa.types.is_duration(cells.type):
            return cells.to_numpy() / np.timedelta64(1, "s")
        if not pa.types.is_timestamp(cells.type):
            text = self._tidy(column)
            try:
                cells = text.cast(pa.timestamp("ns"))
            except pa.ArrowInvalid:
                # Failing to read a date is slow, so a column of other text is refused by its first rows.
                for part in (text[: pc.index(text.is_valid(), True).as_py() + 20], text):
                    seconds = _written_times(part)
                    unread = np.isnan(seconds) & part.is_valid().to_numpy()
                    self._refuse(column, unread, "is not a time; write a number, or like 2024-01-31 10:00:00")
                return seconds
        return _seconds(cells.to_numpy())

    def _numbers(self, column: int) -> tuple[np.ndarray, bool]:
        """The column as float64, and whether it took reading commas as decimal marks."""
        cells = self.columns[column]
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):  # clean columns need no tidying
            has_commas = "," in str(cells[0])
            plain = pc.replace_substring(cells, ",", ".") if has_commas else cells
            return plain.cast(pa.float64(), safe=False).to_numpy(), has_commas
        text = self._tidy(column)
        pointed = pc.replace_substring(text, ",", ".")
        try:
            return pointed.cast(pa.float64()).to_numpy(), not pointed.equals(text)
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
                if (_matches(text, ",") & ~_matches(text, _THOUSANDS)).any():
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
        cells = self.columns[column].drop_null()
        spaced = Table(self.name, [self.headers[column]], [cells[:: len(cells) // 200 + 1]])
        sample = spaced._tidy(0).drop_null()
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
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy()


def _seconds(dates: np.ndarray) -> np.ndarray:
    return (dates - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _written_times(text: pa.ChunkedArray) -> np.ndarray:
    """Seconds for the forms that Arrow does not read: zones, clock times and local dates."""
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    cells, first = text.to_pandas(), text.drop_null()[0].as_py()
    if re.fullmatch(r"(\d+ days? )?\d+:\d\d(:\d\d)?([.,]\d+)?", first):
        cells = cells.where(~cells.str.contains(r"(?:^|[^.,\d])\d{6}", na=False))  # these would overflow
        cells = cells.str.replace(",", ".").str.replace(r"^(\d+:[\d.]+)$", r"0:\1", regex=True)
        return pd.to_timedelta(cells, errors="coerce").dt.total_seconds().to_numpy()

    def read(form: str, dayfirst: bool) -> np.ndarray:
        dates = pd.to_datetime(cells, format=form, dayfirst=dayfirst, utc=True, errors="coerce")
        return _seconds(dates.dt.tz_localize(None).to_numpy())

    with warnings.catch_warnings(action="ignore"):
        if re.match(r"\d{4}-\d\d-\d\d", first):
            return read("ISO8601", False)
        readings = [read(guess_datetime_format(first, order) or "mixed", order) for order in (False, True)]
        # Only steps in time matter. Where 01/02 reads both ways, the wrong way turns a midnight into a month.
        return min(
            readings, key=lambda seconds: (np.isnan(seconds).sum(), np.nansum(np.abs(np.diff(seconds))))
        )
