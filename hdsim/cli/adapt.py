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
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The adapted model's file.",
)
@click.option("--unlabelled", is_flag=True, help="Use no labels, even if DATA has some.")
@holdout_option("Adapt to this domain of DATA only.")
@data_options
@json_option
def adapt(
    model: Path, data: str, output: Path, unlabelled: bool, holdout: str | None, read: Any, as_json: bool
) -> None:
    """Personalise a trained model with one person's recordings.

    A label that the model does not know becomes a new class.
    """
    from hdsim.methods.registry import load_model
    from hdsim.workflows.adaptation import personalise

    check_apart(output, model, data)
    check_output(output, kinds.MODEL)
    estimator = load_model(model)
    adapted, result = personalise(
        estimator, read(data, schema=estimator.schema_), holdout, unlabelled=unlabelled
    )
    adapted.save(output)
    print_notes(result.notes)
    if as_json:
        return print_json(result, model=output)
    kind = "labelled" if result.labelled else "unlabelled"
    added = f", and added the classes {', '.join(map(str, result.added))}" if result.added else ""
    click.echo(f"wrote {output}: adapted to {result.windows:,} {kind} windows{added}")
