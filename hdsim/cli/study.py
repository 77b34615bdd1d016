from pathlib import Path
from typing import Any

import click

from hdsim.cli.options import data_options, json_option
from hdsim.cli.output import check_apart, print_json, print_notes
from hdsim.cli.sweeps import runner_options


@click.command()
@click.argument("name")
@click.argument("data", nargs=-1, required=True)
@click.option("--only", type=click.Choice(["hdc", "cnn"]), help="Run one kind of method.  [default: both]")
@click.option("--seeds", default=3, show_default=True, help="Seeds of each HDC method; CNNs run one.")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, file_okay=False),
    default="studies",
    show_default=True,
    help="The folder for NAME.csv, NAME.json and NAME.svg.",
)
@runner_options
@data_options
@json_option
def study(name: str, data: tuple[str, ...], output: Path, read: Any, as_json: bool, **options: Any) -> None:
    """Run one of the papers' experiments, or all. A stopped run resumes.

    \b
    NAME is all, or one of:
      leakage       leave-one-domain-out against shuffled folds
      domains       every method's accuracy on each unseen domain
      partial       10 to 90% of the training data
      imbalance     70% of the training data from one domain
      timing        training and inference time
      scaling       time against data size
      dimensions    DOMINO's physical against effective dimension
      regeneration  DOMINO's regeneration rate
      threshold     SMORE's threshold and out-of-distribution score
      precision     the golden model against the float reference
    """
    from hdsim.report.tables import print_table
    from hdsim.studies.papers import run_studies, run_study

    check_apart(output / f"{name}.csv", *data)
    datasets = [read(source) for source in data]
    print_notes(note for dataset in datasets for note in dataset.notes)
    if name == "all":
        results = run_studies(*datasets, output=output, **options)
    else:
        results = [run_study(name, *datasets, output=output, **options)]
    if as_json:
        configuration = {key: options[key] for key in ("only", "seeds")}
        print_json({"studies": {result.name: result.rows for result in results}}, configuration=configuration)
    else:
        for result in results:
            click.echo(f"{result.name}: {result.title}\n")
            for table in result.tables():
                print_table(table)
    click.echo(f"wrote {output}", err=True)
