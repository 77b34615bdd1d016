from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hdsim.cli.options import data_options, decide_option, holdout_option, json_option, model_options
from hdsim.cli.output import check_apart, print_json, print_notes
from hdsim.cli.sweeps import listed, runner_options
from hdsim.core.errors import InputError


@click.command()
@click.argument("data")
@click.option("--model", type=click.Path(path_type=Path), help="Test this trained model instead of training.")
@model_options("bits", "seed")
@listed("--bits", int, "Class memory widths.  [default: 1,2,4,8, or the model's own]")
@listed("--rates", float, "Faults per stored bit.  [default: nine from 1e-6 to 0.15]")
@listed("--memory", str, "What is struck: class, encoder, all or another memory.  [default: class,all]")
@click.option(
    "--fault",
    metavar="KIND",
    help="flip, count[:N], stuck0, stuck1, burst[:N], bit:N, bit:msb or training.  [default: flip]",
)
@listed("--protect", str, "none, parity or secded.  [default: the model's own]")
@listed("--equal", str, "What the widths share: dim, class-bits or total-bits.  [default: dim]")
@decide_option
@click.option("--trials", type=int, help="Fault maps for each row and fold.  [default: 20]")
@click.option("--precision", type=float, help="Add trials until each interval is within this of its loss.")
@click.option("--max-trials", type=int, help="Where --precision gives up.  [default: 2000]")
@click.option("--budget", type=float, help="The loss under which a rate is tolerated.  [default: 0.01]")
@click.option("--seed", type=int, help="Seed of training and of the fault maps.  [default: 0]")
@click.option("--spot-check", type=int, metavar="N", help="Also run N trials, picked at random, in the RTL.")
@click.option("--replay", type=int, metavar="TRIAL", help="Also run this trial of every row in the RTL.")
@click.option("--simulator", metavar="[native|verilator|icarus]", help="Runs the RTL.  [default: native]")
@click.option("--windows", type=int, help="Windows for each trial in the RTL.  [default: 8]")
@holdout_option("Run only the fold that leaves this domain out; with --model, test on this domain.")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="Add a sensitivity analysis, and write faults.html, .csv and .json here.",
)
@runner_options
@data_options
@json_option
@click.pass_context
def faults(
    ctx: click.Context,
    data: str,
    model: Path | None,
    estimator: Any,
    output: Path | None,
    read: Callable[..., Any],
    as_json: bool,
    **options: Any,
) -> int:
    """Measure the accuracy that memory faults cost each width."""
    from hdsim.core.files import read_toml
    from hdsim.faults import run_campaign
    from hdsim.methods.registry import load_model
    from hdsim.report.faults import summary, verdict, width_tables
    from hdsim.report.tables import print_table

    if output:
        from hdsim.report.fault_page import check_campaign_folder, write_campaign

        check_apart(output / "faults.csv", data)
        check_campaign_folder(output)
    options = {name: value for name, value in options.items() if value is not None}
    if model:
        if given := [
            name
            for name in ("method", "encoder", "dim", "orientation", "triples", "recall", "config")
            if ctx.params[name] is not None
        ]:
            raise InputError(f"--model is already trained, so leave out --{given[0]}")
        estimator = load_model(model)
        dataset = read(data, schema=estimator.schema_)
    else:
        estimator.set_params(random_state=options.setdefault("seed", estimator.random_state))
        if ctx.params["config"] and "bits" in read_toml(ctx.params["config"]):
            options.setdefault("bits", estimator.bits)
        dataset = read(data)

    campaign = run_campaign(estimator, dataset, sensitivity=bool(output), **options)
    if as_json:
        print_json(campaign.to_dict())
    else:
        click.echo(summary(campaign) + "\n")
        for table in width_tables(campaign):
            print_table(table)
        for line in verdict(campaign):
            click.echo(line)
    print_notes(campaign.notes)
    if output:
        click.echo(f"wrote {write_campaign(campaign, output)}, .csv and .json", err=True)
    return int(campaign.mismatches > 0)
