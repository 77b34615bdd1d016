"""Options that several commands share. Each group reaches the command as one ready argument."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hdsim.methods.registry import DEFAULT_METHOD, METHODS

Command = Callable[..., Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
lanes_option = click.option("--lanes", type=int, help="Parallel lanes of the encoder.")
decide_option = click.option(
    "--decide/--no-decide",
    default=None,
    help="With the decision stage.  [default: if trained on whole recordings]",
)
stream_option = click.option("--stream", is_flag=True, help="Keep recordings whole, whatever their labels.")
simulator_option = click.option(
    "--simulator",
    type=click.Choice(["icarus", "verilator", "native"]),
    default="native",
    show_default=True,
    help="Icarus or Verilator under cocotb, or the Verilated core as a library.",
)
model_argument = click.argument("model", type=click.Path(path_type=Path))


def holdout_option(purpose: str) -> Callable[[Command], Command]:
    return click.option("--holdout", metavar="DOMAIN", help=purpose)


def _width(ctx: click.Context, param: click.Parameter, text: str | None) -> int | str | None:
    return int(text) if text and text.isdecimal() else text


def _units(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[list[str]] | None:
    return [[name.strip() for name in text.split(",")] for text in texts] or None


_DATA: dict[str, dict[str, Any]] = {
    "label_column": {"metavar": "NAME", "help": "The column of labels.  [default: label]"},
    "domain_column": {"metavar": "NAME", "help": "The column of people.  [default: domain or subject]"},
    "time_column": {"metavar": "NAME", "help": "The clock.  [default: found by name or behaviour]"},
    "channels": {"metavar": "A,B,...", "help": "The channels to use.  [default: all that act as sensors]"},
    "window": {"type": int, "help": "Samples in a window.  [default: 128, or the data set's own]"},
    "hop": {"type": int, "help": "Samples between window starts.  [default: half a window]"},
    "pattern": {"help": "Read paths, as in '{domain}/{label}_#_{sensor}.csv'."},
    "groups": {"type": int, "help": "Group the subjects into this many domains."},
    "rate": {"type": float, "metavar": "HZ", "help": "Resample to this; if unknown, the log's own rate."},
    "columns": {"metavar": "A,B,...", "help": "Name the columns of a log without a header."},
    "skip_rows": {"type": int, "metavar": "N", "help": "Pass over this many lines at the top of each log."},
    "labels": {"metavar": "FILE", "help": "Take labels from rows of start, end, label and maybe file."},
    "background": {
        "metavar": "LABEL",
        "help": 'The label that means none of these; "" for rows without one.',
    },
}
_MODEL: dict[str, dict[str, Any]] = {
    "method": {
        "type": str.lower,
        "metavar": f"[{'|'.join(METHODS.built_in)}]",
        "help": f"Or a plug-in's.  [default: {DEFAULT_METHOD}]",
    },
    "encoder": {
        "metavar": "[ngram|rbf|taps|contrast]",
        "help": "Or a plug-in's.  [default: the method's own]",
    },
    "dim": {"type": int, "help": "Dimensions.  [default: the method's own]"},
    "bits": {"metavar": "N|float", "callback": _width, "help": "Class memory width, 1 to 16.  [default: 8]"},
    "orientation": {
        "type": str.lower,
        "metavar": "[fixed|roughly-fixed|any]",
        "help": "How the sensors may be worn.  [default: roughly-fixed for accord, else fixed]",
    },
    "triples": {
        "metavar": "X,Y,Z,...",
        "multiple": True,
        "callback": _units,
        "help": "One unit's channels, accelerometer first; repeat for more.  [default: found by name]",
    },
    "recall": {"type": float, "metavar": "SHARE", "help": "Find this share of events; needs --background."},
    "seed": {"type": int, "help": "Seed of every random choice.  [default: 0]"},
    "config": {"type": click.Path(path_type=Path), "help": "A TOML file of settings; options replace them."},
}


def option_group(
    options: dict[str, dict[str, Any]], argument: str, build: Command
) -> Callable[[Command], Command]:
    """A decorator that adds `options`, and passes `build(**given)` as `argument` in their place."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**arguments: Any) -> Any:
            given = {name: value for name in options if (value := arguments.pop(name)) is not None}
            return command(**arguments, **{argument: build(**given)})

        decorated: Command = gathered
        for name, settings in reversed(options.items()):
            decorated = click.option(f"--{name.replace('_', '-')}", **settings)(decorated)
        return decorated

    return decorate


def _reader(**options: Any) -> Command:
    from hdsim.data import load_data

    return functools.partial(load_data, **options)


def _estimator(config: Path | None = None, **options: Any) -> Any:
    from hdsim.workflows.settings import configured_model

    return configured_model(config, **options)


#: Passes `read`, which is `load_data` with the reader options filled in: `read(data, schema=...)`.
data_options = option_group(_DATA, "read", _reader)
#: The same for a command with a `--window` and a `--rate` of its own. The reader's rate is `--sample-rate`.
data_options_for_sweeps = option_group(
    {
        "sample_rate" if name == "rate" else name: settings
        for name, settings in _DATA.items()
        if name != "window"
    },
    "read",
    lambda sample_rate=None, **options: _reader(rate=sample_rate, **options),
)


def refuse_data_options(read: Any, remedy: str) -> None:
    """Stop if a reader option was given although there is no data to read."""
    for name in read.keywords:
        raise click.UsageError(f"--{name.replace('_', '-')} says how to read DATA; {remedy}")


def model_options(*own: str) -> Callable[[Command], Command]:
    """Passes `estimator`, untrained. `own` names options that the command defines for itself."""
    return option_group(
        {name: value for name, value in _MODEL.items() if name not in own}, "estimator", _estimator
    )
