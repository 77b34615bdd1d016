"""How a text file is laid out, judged by its first rows: the delimiter, titles, header and units."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.data.files import Content
from hdsim.data.logs.cells import MISSING, NUMBER
from hdsim.data.names import clean_name

#: Parsers leave quotes in place when a space comes before them.
SPACED_QUOTES = r'^ +"(.*)" *$'
# The delimiter that yields most numbers is taken. Commas lose a tie, as they also stand inside numbers.
_DELIMITERS = "\t;|,"
_HEAD_ROWS = 200
_FOOTER_ROWS, _TAIL_BYTES = 20, 1 << 14
is_remark = re.compile(r"\s*$|(#|%|//) ").match
_is_number = re.compile(NUMBER).match
_Row = tuple[int, list[str]]  # the line on which a row ends, and its cells


class TextLayout(NamedTuple):
    """`skipped` lines stand above the samples, of which `first_rows` are the first."""

    delimiter: str
    skipped: int
    headers: list[str]
    notes: list[str]
    first_rows: list[list[str]]


def find_layout(
    content: Content, path: Path, is_known: Callable[[str], bool], columns: Sequence[str] | None, skip: int
) -> TextLayout:
    """The layout below the first `skip` lines, with the names `columns` if they are given.

    `is_known` recognises column names, which tells a header from a title.
    """
    delimiter, width, head = _dialect(content, path, skip)
    check_limit("channels", width - 16)  # a few columns may be other things
    skipped, headers, notes = (
        _named(head, width, columns, path) if columns else _header(head, width, is_known, path)
    )
    return TextLayout(delimiter, skipped, headers, notes, [cells for line, cells in head if line > skipped])


def with_plain_separators(content: Content, skip: int) -> Content:
    """`content` without semicolons that end its lines, and with tabs where only spaces part its cells."""
    head = re.match(rb"(?:.*\n?){0,%d}" % (skip + _HEAD_ROWS), content)
    assert head
    rows = list(filter(None, map(bytes.strip, head[0].splitlines()[skip : skip + _HEAD_ROWS])))
    row = rows[min(len(rows) - 2, 3 * len(rows) // 4) if len(rows) > 2 else -1] if rows else b""
    if row.endswith(b";") and row.count(b";") == 1 and re.search(rb"\d[\t ]|,.*[,.]|[,.].*,", row):
        content, row = re.sub(rb";[ \t]*(?=[\r\n]|\Z)", b"", content), row[:-1]
    if re.search(rb"[;|\t]|\D,|,\D|,\S*,", row) or _count_numbers(row.decode(errors="replace").split()) < 2:
        return content
    trimmed = re.sub(rb"(?m)^(?:[#%] )? *| +(?=\r|$)", b"", content)
    return re.sub(rb" +(?![ (\[])", b"\t", trimmed)  # a unit in brackets stays with its name


def find_footer(content: Content, start: int, layout: TextLayout) -> tuple[int, list[str]]:
    """Where the samples that begin at `start` end, and the lines below: a row cut short, or text."""
    numeric = _numeric_places(layout.first_rows[0])
    width = max((place + 1 for place, name in enumerate(layout.headers) if name), default=0)
    end, footer = len(content), list[str]()
    for line in content[max(start, end - _TAIL_BYTES) :].splitlines(keepends=True)[:0:-1]:
        text = line.decode().replace("\0", "").strip(" \r\n")
        cells = [cell.strip() for cell in next(csv.reader([text], delimiter=layout.delimiter))]
        whole = len(cells) >= width and b"\0" not in line and not _is_text(cells, numeric)
        if (any(cells) and whole) or text.count('"') % 2:  # an odd quote may close a cell of several lines
            return (end, footer[::-1]) if len(footer) <= _FOOTER_ROWS else (len(content), [])
        end -= len(line)
        footer += [text] * (any(cells) and not is_remark(text))
    return len(content), []


def split_rows(content: Content, delimiter: str) -> Iterator[_Row]:
    """Each row with its line number. This is slow, and serves only for first rows and for errors."""
    text = io.TextIOWrapper(pa.BufferReader(content), "utf-8-sig", newline="")
    reader = csv.reader(text, delimiter=delimiter)
    return ((reader.line_num, cells) for cells in reader)


def _dialect(content: Content, path: Path, skip: int) -> tuple[str, int, list[_Row]]:
    """The delimiter, the usual number of cells in a row, and the first rows that are not blank."""
    readings = []
    for delimiter in [mark for mark in _DELIMITERS if content.find(mark.encode(), 0, 1 << 20) >= 0] or ",":
        rows = split_rows(content, delimiter)
        filled = (row for row in rows if row[0] > skip and "".join(row[1]).strip())
        head = list(islice(filled, _HEAD_ROWS))
        if not head:
            raise InputError(
                f"{path} is empty{' below --skip-rows' * bool(skip)}; it needs one row for each sample"
            )
        width = Counter(len(cells) for _, cells in head[len(head) // 2 :]).most_common(1)[0][0]
        numbers = sum(_count_numbers([cell.strip() for cell in cells]) for _, cells in head[-5:])
        readings.append(((width > 1, numbers), (delimiter, width, head)))
    return max(readings, key=lambda reading: reading[0])[1]


def _named(
    head: list[_Row], width: int, columns: Sequence[str], path: Path
) -> tuple[int, list[str], list[str]]:
    """As `_header`, for columns that the caller names. Rows of words above the samples are skipped."""
    rows = [[cell.strip() for cell in cells] for _, cells in head]
    usual = next(row for row in reversed(rows) if len(row) == width)
    if len(columns) > width or any(usual[len(columns) :]):
        raise InputError(
            f"--columns names {len(columns)} columns, but {path} has {width}; name each, in order"
        )
    numeric = _numeric_places(usual)
    first = next(
        number for number, row in enumerate(rows) if len(row) == width and not _is_text(row, numeric)
    )
    notes = [f"skipped the text above the samples of {path.name}"] if first else []
    return head[first][0] - 1, [*map(clean_name, columns), *[""] * (width - len(columns))], notes


def _header(
    head: list[_Row], width: int, is_known: Callable[[str], bool], path: Path
) -> tuple[int, list[str], list[str]]:
    """The number of lines above the samples, the columns' names, and notes on what was passed over."""
    rows: list[list[str]] = []
    samples = 0
    for _, cells in head:
        rows.append(
            [clean_name(re.sub(SPACED_QUOTES, r"\1", cell) if '"' in cell else cell) for cell in cells]
        )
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
    numbered = [name for name in names if _is_number(name)]
    counts_up = len(numbered) > 1 and numbered == [str(number) for number in range(len(numbered))]
    samples_above = any(_is_samples(row, width) for row in rows[:best])
    if samples_above or (numbered and not counts_up and not merits[best][1]):
        raise InputError(
            f"{path} has no header row above its numbers; name its {width} columns with --columns"
        )

    below = rows[best + 1 :]
    if any(names[width:]) or any(any(row[len(names) :]) for row in below[:1]):
        raise InputError(
            f"{path}, line {line}: the header has {len(names)} cells, but most rows have {width}; "
            "name every column, there or with --columns, and do not use commas both in and between numbers"
        )
    notes = [f"skipped the text above the header of {path.name}"] if best else []
    if len(below) > 1 and _is_units(below[0], below[1]):
        line = head[best + 1][0]
        notes.append(f"skipped a row of units below the header of {path.name}")
    return line, (names + [""] * width)[:width], notes


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not _is_number(cell)


def _numeric_places(row: list[str]) -> list[int]:
    return [place for place, cell in enumerate(row) if _is_number(cell.strip())]


def _is_text(row: list[str], numeric: list[int]) -> bool:
    """Whether a row has words in most of the places where samples have numbers."""
    return 2 * sum(_is_word(cell) for place, cell in enumerate(row) if place in numeric) > len(numeric)


def _count_numbers(row: list[str]) -> int:
    return len(list(filter(_is_number, row)))


def _is_samples(row: list[str], width: int) -> bool:
    return len(row) == width and 2 * _count_numbers(row) > width


def _is_units(row: list[str], following: list[str]) -> bool:
    """Whether a row has no number, and text where the next has numbers. A sample would have some figure."""
    above_numbers = [cell for cell, below in zip(row, following, strict=False) if _is_number(below)]
    has_units = any(cell == "-" or _is_word(cell) for cell in above_numbers)
    return has_units and not any(re.match(r"\W*\d", cell) for cell in row)
