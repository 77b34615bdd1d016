"""One table, shown in a terminal, written as CSV or placed in a page."""

import csv
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

from hdsim.core import kinds
from hdsim.core.files import replacing

_FIGURE = re.compile(r"[-+\[<>~ ]*\d|-?$")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


@dataclass(frozen=True)
class TextTable:
    """Rows of cells under headings. Cells are shown as `str` gives them, and None as a dash."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    title: str = ""
    note: str = ""

    @property
    def cells(self) -> list[list[str]]:
        return [["-" if cell is None else str(cell) for cell in row] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        """Whether each column holds figures, and so is aligned to the right."""
        cells = self.cells
        return [all(_FIGURE.match(row[i]) for row in cells) for i in range(len(self.columns))]


def percent(fraction: float, digits: int = 1) -> str:
    """A fraction as a percentage, never as minus zero."""
    return f"{fraction:z.{digits}%}"


def facts_table(facts: dict[str, Any]) -> TextTable:
    """What `describe` or `describe_model` gives, but for the notes."""

    def text(value: Any) -> str:
        if isinstance(value, dict):
            value = [f"{key}: {item}" for key, item in value.items()]
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)

    shown = {name: value for name, value in facts.items() if name not in ("notes", "configuration")}
    shown |= facts.get("configuration", {})
    rows = [[name.replace("_", " "), text(value)] for name, value in shown.items() if value not in (None, {})]
    return TextTable(["property", "value"], rows)


def print_table(table: TextTable) -> None:
    """Print to standard output. No text is read as markup or as a control code, and no cell is cut short."""
    import rich.box
    import rich.console
    import rich.table
    from rich.text import Text

    def literal(text: str) -> Text:
        return Text(_CONTROL.sub(lambda match: repr(match[0])[1:-1], text))

    shown = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, numeric in zip(table.columns, table.numeric, strict=True):
        shown.add_column(literal(heading), justify="right" if numeric else "left", overflow="fold")
    for row in table.cells:
        shown.add_row(*map(literal, row))
    console = rich.console.Console()
    if not console.is_terminal:
        console.width = 10_000
    if table.title:
        console.print(literal(table.title), style="bold")
    console.print(shown)
    if table.note:
        console.print(literal(table.note), style="dim")
    console.print()


def write_csv(
    path: str | os.PathLike[str],
    records: Iterable[Mapping[str, Any]],
    kind: kinds.Kind,
    first: Sequence[str] = (),
) -> None:
    """Write records under their keys, atomically. Text that looks like a formula gets an apostrophe.

    The columns `first` are there even without any record.
    """
    with replacing(path, kind) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        print_csv(records, file, first)


def print_csv(
    records: Iterable[Mapping[str, Any]], file: TextIO | None = None, first: Sequence[str] = ()
) -> None:
    """Print what `write_csv` writes, by default to standard output."""
    records = list(records)
    columns = list(dict.fromkeys([*first, *(key for record in records for key in record)]))
    writer = csv.writer(file or sys.stdout)
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(record.get(column)) for column in columns] for record in records)


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
