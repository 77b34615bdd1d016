"""Reading the table in a text file. Arrow parses it."""

import re
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from hdsim.core.errors import InputError
from hdsim.core.limits import LIMITS, check_limit
from hdsim.data.files import Content, checked_utf8, reading
from hdsim.data.logs.cells import NUMBER, THOUSANDS, Cells
from hdsim.data.logs.columns import holds_names, is_known
from hdsim.data.logs.layout import (
    SPACED_QUOTES,
    TextLayout,
    find_footer,
    find_layout,
    is_remark,
    split_rows,
    with_plain_separators,
)
from hdsim.data.names import listed, words
from hdsim.data.options import Options
from hdsim.data.windows import LONGEST_FILL

_TYPED_BY_ROWS = 20
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,9})?")


def read_delimited(content: Content, path: Path, options: Options) -> Cells:
    """Read the table: as numbers, times and text if it is cleanly written, and otherwise all as text."""
    with reading(path, "CSV"):
        content, layout = _laid_out(checked_utf8(content, path), path, options)
        quoted, delimiter, width = content.find(b'"', 0) >= 0, layout.delimiter, len(layout.headers)
        if 4 * width * len(content) > LIMITS["unpacked bytes"]:
            check_limit("unpacked bytes", 4 * width * _count_lines(pa.py_buffer(content)))
        ends = [0, *(end.end() for end in islice(re.finditer(rb"\r\n?|\n|\Z", content), layout.skipped))]
        if not layout.first_rows:
            return Cells(str(path), layout.headers, [])
        end, footer = find_footer(content, ends[-1], layout)
        if footer:
            layout.notes.append(f"dropped the end of {path.name}, which is no whole row: {listed(footer, 3)}")
        body = pa.py_buffer(content)[ends[-1] : end]
        columns = _parse_typed(body, layout, quoted, options)
        if columns is None:
            try:
                columns = _parse_text(body, layout, path)
            except InputError:
                columns = _parse_text(_evenly_ended(body, layout), layout, path)
    repeated = _repeated_headers(columns, layout.headers)
    blank = _blank_rows(columns) | repeated
    if blank.any():
        columns = [column.filter(~blank) for column in columns]

    def place(row: int) -> str:
        rows = split_rows(content, delimiter)
        lines = (
            line
            for line, cells in rows
            if line > layout.skipped and (len(cells) in (0, width) or not is_remark("".join(cells)))
        )
        with reading(path, "CSV"):
            return f"line {next(islice(lines, int(np.flatnonzero(~blank)[row]), None))}"

    for number, column in enumerate(columns):
        if quoted and column.type == pa.string():
            swallowed = pc.match_substring_regex(column, rf"[\r\n](.*[{delimiter}]){{{min(width - 1, 50)}}}")
            if (row := pc.index(swallowed, True).as_py()) >= 0:
                raise InputError(f"{path}: a quote left open runs over whole rows, to {place(row)}; close it")
            if pc.any(pc.starts_with(column, " ")).as_py():
                columns[number] = pc.replace_substring_regex(column, SPACED_QUOTES, r"\1")
    removed = np.flatnonzero(blank)
    below = removed - np.arange(len(removed))
    breaks = {*_captures(below), *below[repeated[removed]].tolist()} - {len(columns[0])}
    return Cells(str(path), layout.headers, columns, place, layout.notes, sorted(breaks))


def _captures(below_blanks: np.ndarray) -> list[int]:
    """The rows below blank lines, if those part the table into mostly equal blocks."""
    ends = sorted({*below_blanks.tolist()} - {0})
    lengths = Counter(end - start for start, end in pairwise([0, *ends]))
    equal = any(rows > LONGEST_FILL and count > max(1, len(ends) / 2) for rows, count in lengths.items())
    return ends if equal else []


def _laid_out(content: Content, path: Path, options: Options) -> tuple[Content, TextLayout]:
    """The layout that the caller gives. For a model: the file's own, or else that of its training logs."""
    schema = options.schema or {}
    columns, skip = options.columns or schema.get("columns"), options.skip_rows
    attempts = [(options.columns, skip or 0)]
    if skip is None and schema.get("skip_rows"):
        skip = int(schema["skip_rows"])
        attempts.insert(0 if options.columns else 1, (options.columns, skip))
    if columns and not options.columns:
        # New recordings may lack the columns that only training needs.
        unlabelled = [name for name in columns if not holds_names(name, options, ["label_column"])]
        anonymous = [name for name in columns if not holds_names(name, options)]
        attempts += [(names, skip or 0) for names in (columns, unlabelled, anonymous)]
    is_name, errors = partial(is_known, options=options), []
    for names, lines in attempts:
        try:
            plain = with_plain_separators(content, lines)
            return plain, find_layout(plain, path, is_name, names, lines)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _evenly_ended(body: pa.Buffer, layout: TextLayout) -> pa.Buffer:
    """The rows, with as many separators after the last named cell as the layout has."""
    mark = re.escape(layout.delimiter.encode())
    spare = next((count for count, name in enumerate(reversed(layout.headers)) if name), 0)
    row = rb"(?m)^((?:[^%s\r\n]*%s){%d}[^%s\r\n]*)%s*(?=\r?$)"
    form = row % (mark, mark, len(layout.headers) - spare - 1, mark, mark)
    return pa.py_buffer(re.sub(form, rb"\1" + spare * layout.delimiter.encode(), body.to_pybytes()))


def _count_lines(text: pa.Buffer) -> int:
    parts = np.array_split(np.frombuffer(text, np.uint8), len(text) // (1 << 20) + 1)
    return sum(int(np.count_nonzero(part == ord("\n"))) for part in parts)


def _parse_typed(
    body: pa.Buffer, layout: TextLayout, quoted: bool, options: Options
) -> list[pa.ChunkedArray] | None:
    """Parse on every core, straight to numbers. None if some cell is unlike those of the first rows."""
    types, figures = [], []
    columns = zip(*layout.first_rows[:_TYPED_BY_ROWS], strict=False)
    for header, column in zip(layout.headers, columns, strict=False):
        cells = [cell.strip() for cell in column if cell]
        numbers = list(filter(re.compile(NUMBER).match, cells))
        if holds_names(header, options):
            types.append(pa.string())
        elif numbers == cells:
            types.append(pa.float64())
            figures += numbers
        elif numbers:
            return None
        else:
            types.append(pa.timestamp("ns") if all(map(_ISO_TIME.fullmatch, cells)) else pa.string())
    commas = any(not re.match(THOUSANDS, figure) for figure in figures if "," in figure)
    with suppress(pa.ArrowInvalid):
        if len(types) == len(layout.headers):
            return _parse(body, layout, types, "," if commas else ".", newlines_in_values=quoted)
    return None


def _parse_text(body: pa.Buffer, layout: TextLayout, path: Path) -> list[pa.ChunkedArray]:
    """Parse on one core, which lets Arrow say in which row a fault lies."""
    ragged = []

    def on_ragged(row: arrow_csv.InvalidRow) -> str:
        if is_remark(row.text.replace(layout.delimiter, "")):
            return "skip"
        ragged.append(row)
        return "error"

    types = [pa.string()] * len(layout.headers)
    try:
        return _parse(body, layout, types, ".", newlines_in_values=True, invalid_row_handler=on_ragged)
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        raise InputError(
            f"{path}, line {layout.skipped + row.number}: {listed([row.text])} has "
            f"{row.actual_columns} cells, where other rows have {len(types)}; complete or remove the line"
        ) from None


def _parse(
    body: pa.Buffer, layout: TextLayout, types: list[pa.DataType], decimal_mark: str, **parsing: Any
) -> list[pa.ChunkedArray]:
    named = {str(place): kind for place, kind in enumerate(types)}
    return arrow_csv.read_csv(
        pa.BufferReader(body),
        arrow_csv.ReadOptions(column_names=list(named), use_threads="invalid_row_handler" not in parsing),
        arrow_csv.ParseOptions(delimiter=layout.delimiter, ignore_empty_lines=False, **parsing),
        arrow_csv.ConvertOptions(
            check_utf8=False,
            column_types=named,
            decimal_point=decimal_mark,
            null_values=[""],
            strings_can_be_null=True,
        ),
    ).columns


def _repeated_headers(columns: list[pa.ChunkedArray], headers: list[str]) -> np.ndarray:
    """Rows that are the header again, as a logger writes it each time that it starts."""
    named = [(column, header) for column, header in zip(columns, headers, strict=True) if words(header)]
    if not named or any(column.type != pa.string() for column, _ in named):
        return np.zeros(len(columns[0]), bool)
    alike = [pc.equal(pc.utf8_trim_whitespace(column), header).fill_null(False) for column, header in named]
    return np.all([each.to_numpy() for each in alike], axis=0)


def _blank_rows(columns: list[pa.ChunkedArray]) -> np.ndarray:
    """Rows with nothing in them, unless so many follow each other that they must be lost samples."""
    blank = np.ones(len(columns[0]), bool)
    for column in sorted(columns, key=lambda column: column.type == pa.string()):
        is_text = column.type == pa.string()
        blank &= (pc.utf8_is_space(column).fill_null(True) if is_text else column.is_null()).to_numpy()
        if not blank.any():
            return blank
    lengths = np.diff(np.r_[-1, np.flatnonzero(~blank), len(blank)]) - 1
    ignored = lengths <= LONGEST_FILL
    ignored[[0, -1]] = True
    blank[blank] = np.repeat(ignored, lengths)
    return blank
