from pathlib import Path
from typing import Any

import click

from hdsim.cli.options import data_options, holdout_option, json_option, model_options, stream_option
from hdsim.cli.output import check_apart, print_json, print_notes
from hdsim.core import kinds
from hdsim.core.files import check_output


@click.command()
@click.argument("data")
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The model file."
)
@model_options()
@holdout_option("Leave this domain out of training.")
@stream_option
@data_options
@json_option
def train(
    data: str, output: Path, estimator: Any, holdout: str | None, stream: bool, read: Any, as_json: bool
) -> None:
    """Train a model and save it."""
    from hdsim.methods import evaluation
    from hdsim.report.evaluation import model_title
    from hdsim.workflows.description import describe_model

    check_apart(output, data)
    check_output(output, kinds.MODEL)
    dataset = read(data, stream=stream)
    model = evaluation.train(estimator, dataset, holdout)
    model.save(output)
    notes, facts = [*dataset.notes, *model.notes_], describe_model(model)
    print_notes(notes)
    if as_json:
        return print_json(facts, model=output, notes=notes)
    size = f"; {facts['stored_bytes']:,} bytes of memory" if "stored_bytes" in facts else ""
    click.echo(f"wrote {output}: {model_title(facts['configuration'])}{size}")
