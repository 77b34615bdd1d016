from pathlib import Path
from typing import Any

import click

from hdsim.cli import CHECK_FAILED
from hdsim.cli.options import (
    data_options,
    decide_option,
    holdout_option,
    json_option,
    lanes_option,
    model_argument,
    simulator_option,
)
from hdsim.cli.output import print_json, print_notes


@click.command()
@model_argument
@click.argument("data")
@simulator_option
@click.option("--windows", type=int, help="How many to run.  [default: what suits the simulator]")
@click.option("--train", is_flag=True, help="Train the model's configuration on them, on chip and in golden.")
@holdout_option("Take the windows from this domain.")
@decide_option
@lanes_option
@click.option("--samples-per-beat", type=int, help="Samples in a beat of the input stream.")
@click.option(
    "--waveform",
    type=click.Path(dir_okay=False, path_type=Path),
    default="hdsim-mismatch.vcd",
    show_default=True,
    help="Where to leave a waveform if a window differs.",
)
@data_options
@json_option
def cosim(model: Path, data: str, read: Any, as_json: bool, **options: Any) -> int:
    """Check the RTL against the golden model, bit for bit."""
    from hdsim.cosim import cosimulate
    from hdsim.methods.registry import load_model

    estimator = load_model(model)
    windows = read(data, schema=estimator.schema_)
    print_notes(windows.notes)
    result = cosimulate(estimator, windows, **options)
    if as_json:
        print_json(result)
    else:
        click.echo(
            f"{result.simulator}: {result.windows:,} windows, {result.compared:,} values compared, "
            f"{result.mismatches:,} mismatches"
        )
        click.echo(f"{result.cycles_per_window:,} cycles a window with {result.hardware.lanes} lanes")
        if result.updates is not None:
            click.echo(f"training made {result.updates:,} updates and {result.regenerations:,} regenerations")
    if result.first_mismatch:
        click.echo(f"first mismatch: {result.first_mismatch}", err=True)
    if result.waveform:
        click.echo(f"waveform: {result.waveform}", err=True)
    return CHECK_FAILED if result.mismatches else 0
