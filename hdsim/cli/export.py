from pathlib import Path
from typing import Any

import click

from hdsim.cli.options import (
    data_options,
    decide_option,
    holdout_option,
    json_option,
    lanes_option,
    model_argument,
    refuse_data_options,
)
from hdsim.cli.output import print_json, print_notes


@click.command()
@model_argument
@click.argument("data", required=False)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The folder to write.",
)
@click.option(
    "--format",
    type=str.lower,
    metavar="NAME",
    default="verilog",
    show_default=True,
    help="verilog, hls, or a format that a plug-in adds.",
)
@decide_option
@lanes_option
@click.option("--samples-per-beat", type=int, help="Samples in a beat of the Verilog core's input stream.")
@click.option("--learning", is_flag=True, help="Add on-chip training to the Verilog core.")
@click.option("--windows", type=int, help="Test vectors.  [default: 16, or fewer for a slow Verilog core]")
@holdout_option("Take the test vectors from this domain of DATA.")
@data_options
@json_option
def export(model: Path, data: str | None, output: Path, read: Any, as_json: bool, **options: Any) -> None:
    """Write a model as Verilog or HLS C++, with a self-checking bench.

    The test vectors come from DATA or, without it, from the model itself.
    """
    from hdsim.export import export_model
    from hdsim.methods.registry import load_model

    if data is None:
        refuse_data_options(read, "name a data set, or leave it out")
    estimator = load_model(model)
    windows = None if data is None else read(data, schema=estimator.schema_)
    result = export_model(estimator, output, data=windows, **options)
    print_notes(result.notes)
    if as_json:
        return print_json(result)
    guide = "; its README.md says how to run them" if "README.md" in result.files else ""
    click.echo(
        f"wrote {len(result.files)} files to {output}, with {result.windows} test windows that reach "
        f"{result.classes_reached} of {len(estimator.classes_)} classes{guide}"
    )
