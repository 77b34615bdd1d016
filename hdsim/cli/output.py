"""What every command prints in the same way."""

import dataclasses
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from hdsim.core.errors import InputError


def print_json(result: Any, **more: Any) -> None:
    """Print a dataclass or a dict as one JSON object, with `more` and the versions."""
    from hdsim.core.versions import versions

    fields = result if isinstance(result, dict) else dataclasses.asdict(result)
    payload = {**fields, **more, "versions": versions()}
    click.echo(
        json.dumps(payload, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))
    )


def print_notes(notes: Iterable[str]) -> None:
    """Print to standard error what was filled, dropped or could not be used."""
    for note in notes:
        click.echo(f"note: {note}", err=True)


def check_apart(output: Path, *inputs: str | Path) -> None:
    """Refuse to write over a file that the command reads, or among the logs of a folder that it reads."""
    for given in inputs:
        source = Path(re.sub(r"^(dsads|uschad|pamap2):", "", str(given))).expanduser()
        if output.exists() and source.exists() and output.samefile(source):
            raise InputError(f"the output {output} is also an input; choose another name")
        if _lies_below(output, source) and _has_a_logs_name(output):
            raise InputError(
                f"the output {output} would lie among the recordings in {given}; put it elsewhere"
            )


def _has_a_logs_name(path: Path) -> bool:
    from hdsim.data.logs.containers import OTHER_LOGS, TABLES, kind_of

    return kind_of(path) in (*TABLES, *OTHER_LOGS)


def _lies_below(path: Path, top: Path) -> bool:
    """Whether someone who follows links from the folder `top` comes to `path`."""
    homes = {*Path(os.path.realpath(path)).parents, Path(os.path.realpath(path.parent))}
    seen = set()
    for folder, inner, _ in os.walk(top, followlinks=True):
        if (real := Path(folder).resolve()) in homes:
            return True
        if real in seen:
            inner.clear()
        seen.add(real)
    return False
