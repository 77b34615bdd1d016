"""Options of the commands that run many jobs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hdsim.cli.options import Command, option_group


def listed(name: str, kind: type, purpose: str) -> Callable[[Command], Command]:
    """An option that takes values with commas between them."""

    def split(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[Any, ...] | None:
        convert = click.types.convert_type(kind)
        return None if text is None else tuple(convert(part.strip(), param, ctx) for part in text.split(","))

    return click.option(name, metavar="A,B,...", callback=split, help=purpose)


def _runner(no_resume: bool = False, **options: Any) -> Any:
    from hdsim.core.jobs import Runner

    return Runner(resume=not no_resume, **options)


_RUNNER: dict[str, dict[str, Any]] = {
    "scheduler": {"metavar": "ADDRESS", "help": "Run on this Dask cluster.  [default: local cores]"},
    "store": {
        "type": click.Path(dir_okay=False, path_type=Path),
        "help": "The file of finished jobs, from which a run resumes.  [default: in hdsim's cache]",
    },
    "no_resume": {"is_flag": True, "help": "Neither reuse nor keep finished jobs."},
}
#: Passes `runner`.
runner_options = option_group(_RUNNER, "runner", _runner)
