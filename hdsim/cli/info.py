from pathlib import Path
from typing import Any

import click

from hdsim.cli.options import data_options, json_option, refuse_data_options
from hdsim.cli.output import print_json, print_notes
from hdsim.core import kinds
from hdsim.core.files import check_output


@click.command()
@click.argument("source", metavar="DATA|MODEL")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE.html",
    help="Draw the data as it was read.",
)
@data_options
@json_option
def info(source: str, output: Path | None, read: Any, as_json: bool) -> None:
    """Describe a data set or a trained model."""
    from hdsim.model.file import is_model_file
    from hdsim.report.tables import facts_table, print_table

    if is_model_file(source):
        from hdsim.methods.registry import load_model
        from hdsim.workflows.description import describe_model

        refuse_data_options(read, "leave it out for a model")
        if output:
            raise click.UsageError("-o draws DATA; leave it out for a model")
        facts = describe_model(load_model(source))
    else:
        from hdsim.data.load import load_with_runs

        if output:
            check_output(output, kinds.DATA_PAGE)
        data, runs = load_with_runs(source, **read.keywords)
        facts = data.describe()
        if output:
            from hdsim.report.recordings import write_recordings

            write_recordings(output, data, runs)
            click.echo(f"wrote {output}", err=True)
    print_notes(facts["notes"])
    if as_json:
        return print_json(facts)
    print_table(facts_table(facts))
