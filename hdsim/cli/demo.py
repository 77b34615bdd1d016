from pathlib import Path
from typing import Any

import click

from hdsim.cli import CHECK_FAILED
from hdsim.cli.options import json_option, model_options, simulator_option
from hdsim.cli.output import print_json


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="hdsim-demo",
    show_default=True,
    help="The folder for the report and the model.",
)
@model_options()
@simulator_option
@json_option
def demo(output: Path, estimator: Any, simulator: str, as_json: bool) -> int:
    """Train, co-simulate and inject faults on the embedded data."""
    from hdsim.report.faults import width_tables
    from hdsim.report.tables import print_table
    from hdsim.studies.demo import run_demo

    result = run_demo(output, estimator, simulator)
    if as_json:
        print_json(result, configuration=result.golden.configuration)
    else:
        for table in (result.accuracy_table(), *width_tables(result.campaign)):
            print_table(table)
        click.echo(f"{result.verdict()}\nReport: {result.report}")
    if result.cosimulation.mismatches:
        click.echo(f"first mismatch: {result.cosimulation.first_mismatch}", err=True)
    return CHECK_FAILED if result.cosimulation.mismatches else 0
