from pathlib import Path
from typing import Any

import click

from hdsim.cli.options import data_options, holdout_option, json_option, model_argument
from hdsim.cli.output import check_apart, print_json, print_notes
from hdsim.core import kinds
from hdsim.core.files import check_output


@click.command()
@model_argument
@click.argument("data")
@holdout_option("Label only this domain.")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write the labels as CSV."
)
@click.option("--events", type=click.Path(dir_okay=False, path_type=Path), help="Write the events as CSV.")
@data_options
@json_option
def predict(
    model: Path,
    data: str,
    holdout: str | None,
    output: Path | None,
    events: Path | None,
    read: Any,
    as_json: bool,
) -> None:
    """Label windows with a trained model, and join them into events."""
    from hdsim.methods.registry import load_model
    from hdsim.report.tables import percent, print_csv, write_csv
    from hdsim.workflows import prediction

    for path, kind in ((output, kinds.PREDICTIONS), (events, kinds.EVENTS)):
        if path:
            check_apart(path, model, data)
            check_output(path, kind)
    if output and events and output.resolve() == events.resolve():
        raise click.UsageError("-o and --events name one file; give each its own")
    estimator = load_model(model)
    result = prediction.predict(estimator, read(data, schema=estimator.schema_), holdout)
    print_notes(result.notes)
    if output:
        write_csv(output, result.records(), kinds.PREDICTIONS)
    if events:
        write_csv(events, map(vars, result.events), kinds.EVENTS, kinds.EVENT_COLUMNS)
    if as_json:
        return print_json(result)
    if not (output or events):
        print_csv(result.records())
    labelled = len(result.predictions) - result.predictions.count(None)
    accuracy = (
        ""
        if result.accuracy is None
        else f", {percent(result.accuracy)} of the answers as the data label them"
    )
    click.echo(
        f"labelled {labelled:,} of {len(result.starts):,} windows{accuracy}; {len(result.events):,} events",
        err=True,
    )
