"""Finding the table in a CSV or TSV file. Arrow parses it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.data.cells import MISSING, NUMBER, Table
from hdsim.data.files import read_utf8, reading
from hdsim.data.names import clean_name, listed
from hdsim.data.windows import LONGEST_FILL

# The delimiter that yields most numbers is taken. Commas lose a tie, as they also stand inside numbers.
_DELIMITERS = "\t;|,"
_HEAD_ROWS = 200
# Parsers leave quotes in place when a space comes before them.
_SPACED_QUOTES = r'^ +"(.*)" *$'
_Row = tuple[int, list[str]]  # the line on which a row ends, and its cells


def read_delimited(path: Path, is_known: Callable[[str], bool]) -> Table:
    """Read the table as text. `is_known` recognises column names, which tells a header from a title."""
    content = read_utf8(path)
    with reading(path, "CSV"):
        delimiter, width, head = _dialect(content, path)
        skipped, headers, notes = _header(head, width, is_known, path)
        check_limit("unpacked bytes", 4 * width * content.count(b"\n"))
        columns = _parse(content, delimiter, width, skipped, path)
    kept = np.flatnonzero(~_blank_rows(columns))
    if len(kept) < len(columns[0]):
        columns = [column.take(kept) for column in columns]

    def place(row: int) -> str:
        lines = (
            line for line, cells in _rows(content, delimiter) if line > skipped and len(cells) in (0, width)
        )
        with reading(path, "CSV"):
            return f"line {next(islice(lines, int(kept[row]), None))}"

    if b'"' in content:
        for column in columns:
            swallowed = pc.match_substring_regex(column, rf"[\r\n](.*[{delimiter}]){{{min(width - 1, 50)}}}")
            if (row := pc.index(swallowed, True).as_py()) >= 0:
                raise InputError(f"{path}: a quote left open runs over whole rows, to {place(row)}; close it")
    if f'{delimiter} "'.encode() in content:
        columns = [pc.replace_substring_regex(column, _SPACED_QUOTES, r"\1") for column in columns]
    return Table(str(path), headers, columns, place, notes)


def _rows(content: bytes, delimiter: str) -> Iterator[_Row]:
    reader = csv.reader(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), delimiter=delimiter)
    return ((reader.line_num, cells) for cells in reader)


def _dialect(content: bytes, path: Path) -> tuple[str, int, list[_Row]]:
    """The delimiter, the usual number of cells in a row, and the first rows that are not blank."""
    readings = []
    for delimiter in [mark for mark in _DELIMITERS if mark.encode() in content] or ",":
        filled = ((line, cells) for line, cells in _rows(content, delimiter) if "".join(cells).strip())
        head = list(islice(filled, _HEAD_ROWS))
        if not head:
            raise InputError(f"{path} is empty; it needs a header row, then one row for each sample")
        width = Counter(len(cells) for _, cells in head[len(head) // 2 :]).most_common(1)[0][0]
        numbers = sum(_count_numbers([cell.strip() for cell in cells]) for _, cells in head[-5:])
        readings.append(((width > 1, numbers), (delimiter, width, head)))
    return max(readings, key=lambda reading: reading[0])[1]


def _header(
    head: list[_Row], width: int, is_known: Callable[[str], bool], path: Path
) -> tuple[int, list[str], list[str]]:
    """The number of lines above the samples, the columns' names, and notes on what was passed over."""
    check_limit("channels", width - 16)  # a few columns may be other things
    rows: list[list[str]] = []
    samples = 0
    for _, cells in head:
        rows.append([clean_name(re.sub(_SPACED_QUOTES, r"\1", cell)) for cell in cells])
        samples += _is_samples(rows[-1], width)
        if samples == 3:  # a header of numbered columns, and two rows below it
            break
    words = [[cell for cell in row if _is_word(cell)] for row in rows]
    merits = [
        (2 * sum(map(bool, row)) >= width, sum(map(is_known, found)), len(found) - _count_numbers(row))
        for row, found in zip(rows, words, strict=True)
    ]
    best = merits.index(max(merits))
    line, names = head[best][0], rows[best]
    numbered = [name for name in names if re.match(NUMBER, name)]
    counts_up = len(numbered) > 1 and numbered == [str(number) for number in range(len(numbered))]
    samples_above = any(_is_samples(row, width) for row in rows[:best])
    if samples_above or (numbered and not counts_up and not merits[best][1]):
        raise InputError(f"{path} has no header row above its numbers; add one that names the columns")

    below = rows[best + 1 :]
    if any(names[width:]) or any(any(row[len(names) :]) for row in below[:1]):
        raise InputError(
            f"{path}, line {line}: the header has {len(names)} cells, but most rows have {width}; "
            "name every column, and do not use commas both in numbers and between them"
        )
    notes = [f"skipped the text above the header of {path.name}"] if best else []
    if len(below) > 1 and _is_units(below[0], below[1]):
        line = head[best + 1][0]
        notes.append(f"skipped a row of units below the header of {path.name}")
    return line, (names + [""] * width)[:width], notes


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not re.match(NUMBER, cell)


def _count_numbers(row: list[str]) -> int:
    return sum(bool(re.match(NUMBER, cell)) for cell in row)


def _is_samples(row: list[str], width: int) -> bool:
    return len(row) == width and 2 * _count_numbers(row) > width


def _is_units(row: list[str], following: list[str]) -> bool:
    """Whether a row has no number, and text where the next has numbers. A sample would have some figure."""
    above_numbers = [cell for cell, below in zip(row, following, strict=False) if re.match(NUMBER, below)]
    has_units = any(cell == "-" or _is_word(cell) for cell in above_numbers)
    return has_units and not any(re.match(r"\W*\d", cell) for cell in row)


def _parse(content: bytes, delimiter: str, width: int, skipped: int, path: Path) -> list[pa.ChunkedArray]:
    ragged = []

    def on_ragged(row: arrow_csv.InvalidRow) -> str:
        if not row.text.replace(delimiter, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    ends = list(islice(re.finditer(rb"\r\n?|\n", content), skipped))
    if len(ends) < skipped or ends[-1].end() == len(content):
        return [pa.chunked_array([], pa.string())] * width
    names = [str(place) for place in range(width)]
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)[ends[-1].end() :]),
            arrow_csv.ReadOptions(column_names=names, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        ).columns
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise InputError(
            f"{path}, line {skipped + ragged[0].number}: {listed([ragged[0].text])} has "
            f"{ragged[0].actual_columns} cells, where other rows have {width}; complete or remove the line"
        ) from None


def _blank_rows(columns: list[pa.ChunkedArray]) -> np.ndarray:
    """Rows with nothing in them, unless so many follow each other that they must be lost samples."""
    blank = np.ones(len(columns[0]), bool)
    for column in columns:
        if blank.any():
            blank &= pc.utf8_is_space(column).fill_null(True).to_numpy()
    lengths = np.diff(np.r_[-1, np.flatnonzero(~blank), len(blank)]) - 1
    ignored = lengths <= LONGEST_FILL
    ignored[[0, -1]] = True
    blank[blank] = np.repeat(ignored, lengths)
    return blank
