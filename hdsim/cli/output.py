"""What every command prints in the same way."""

import dataclasses
import json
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


def check_output(output: Path | None, *inputs: str | Path) -> None:
    """Refuse to write over a file that the command reads, or among the logs of a folder that it reads."""
    if output is None:
        return
    for given in inputs:
        source = Path(re.sub(r"^(dsads|uschad|pamap2):", "", str(given))).expanduser().resolve()
        if output.exists() and source.exists() and output.samefile(source):
            raise InputError(f"the output {output} is also an input; choose another name")
        if source in output.resolve().parents and output.suffix.lower() in (".csv", ".tsv", ".parquet"):
            raise InputError(
                f"the output {output} would lie among the recordings in {given}; put it elsewhere"
            )
