"""Which files of a folder are logs, and what their paths say about them."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from hdsim.core.errors import InputError
from hdsim.data.logs.cells import Table
from hdsim.data.logs.columns import holds_names
from hdsim.data.logs.pattern import PathPattern
from hdsim.data.names import fold, listed, natural_order
from hdsim.data.options import Options

_SUFFIXES = (".csv", ".tsv", ".parquet")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def chosen_files(path: Path, options: Options, notes: list[str]) -> list[tuple[Path, dict[str, str]]]:
    """The logs at `path` in order, each with the label and domain that `--pattern` finds for it."""
    files = (
        sorted(_tables_below(path), key=lambda file: natural_order(str(file))) if path.is_dir() else [path]
    )
    if not files:
        raise InputError(
            f"{path} holds no .csv, .tsv or .parquet file; for a published data set, "
            "put dsads:, uschad: or pamap2: before the path"
        )
    pattern = PathPattern(options.pattern or "*")
    options.refuse((f"{name}_column" for name in pattern.fields), f"--pattern {options.pattern!r}")
    matches = {file: pattern.match(file) for file in files}
    if passed := [file.name for file in files if matches[file] is None]:
        if len(passed) == len(files):
            raise InputError(f"--pattern {options.pattern!r} must fit the end of a path such as {files[0]}")
        notes.append(f"left out files that --pattern does not fit: {listed(passed, 3)}")
    return [(file, fields) for file, fields in matches.items() if fields is not None]


def with_partitions(table: Table, recording: str, options: Options) -> Table:
    """Put back the labels and subjects that partitioning moved into folder names, as in `subject=3/`."""
    for folder in recording.split("/")[:-1]:
        name, equals, value = map(unquote, folder.partition("="))
        if equals and holds_names(name, options) and fold(name) not in map(fold, table.headers):
            column = pa.chunked_array([pa.repeat("" if value == _NO_VALUE else value, len(table))])
            table = replace(table, headers=[*table.headers, name], columns=[*table.columns, column])
    return table


def _tables_below(top: Path) -> Iterator[Path]:
    """Links are followed, but no folder is read twice. One that cannot be read is an error."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read the folder {error.filename}: {error.strerror}; move it or allow that")

    seen = set()
    for folder, inner, names in os.walk(top, onerror=refuse, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            inner.clear()
            continue
        seen.add(real)
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        for name in names:
            # Excel keeps a file named ~$NAME beside one that is open.
            if name.lower().endswith(_SUFFIXES) and not name.startswith((".", "~$")):
                yield Path(folder, name)
