from pathlib import Path
from typing import Any

import click

from hdsim.cli.options import data_options, holdout_option, json_option, model_options, stream_option
from hdsim.cli.output import print_json, print_notes
from hdsim.core import kinds
from hdsim.core.files import check_output


@click.command()
@click.argument("data")
@model_options()
@holdout_option("Run only the fold that leaves this domain out.")
@click.option(
    "--stress", is_flag=True, help="Also test under tilt, a dead channel, gain error, noise and loss."
)
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="Write an HTML report: FILE.html or DIR."
)
@stream_option
@data_options
@json_option
def evaluate(
    data: str,
    estimator: Any,
    holdout: str | None,
    stress: bool,
    stream: bool,
    output: Path | None,
    read: Any,
    as_json: bool,
) -> None:
    """Measure accuracy, leaving each domain out in turn.

    With --stream, test on whole recordings, and count events found and false alarms.
    """
    from hdsim.report import evaluation as window_report
    from hdsim.report import streams as stream_report
    from hdsim.report.tables import print_table
    from hdsim.workflows import evaluation, streams

    if stream and stress:
        raise click.UsageError("--stress strains each window on its own, so it cannot go with --stream")
    if output:
        output = output if output.suffix.lower() in (".html", ".htm") else output / "report.html"
        check_output(output, kinds.EVALUATION_PAGE)
    dataset = read(data, stream=stream)
    report: Any = stream_report if stream else window_report
    result = (
        streams.evaluate_stream(estimator, dataset, holdout)
        if stream
        else evaluation.evaluate(estimator, dataset, holdout, stress=stress)
    )
    print_notes(result.notes)
    if as_json:
        print_json(result)
    else:
        for table in report.evaluation_tables(result):
            print_table(table)
    if output:
        report.write_evaluation(output, result, dataset.name)
        click.echo(f"wrote {output}", err=True)
