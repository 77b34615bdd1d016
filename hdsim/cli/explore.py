from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hdsim.cli.options import data_options_for_sweeps, holdout_option, json_option
from hdsim.cli.output import check_apart, print_json, print_notes
from hdsim.cli.sweeps import listed, runner_options


@click.command()
@click.argument("data")
@listed("--method", str, "Methods.  [default: accord,baseline,domino, or that of --config]")
@click.option("--encoder", metavar="[ngram|rbf|taps|contrast]", help="[default: each method's own]")
@listed("--dim", int, "Dimensions.  [default: 128,256,512,1024]")
@listed("--bits", int, "Class memory widths.  [default: 1,2,4,8]")
@listed("--protect", str, "none, parity or secded.  [default: none]")
@listed("--lanes", int, "Parallel lanes of the encoder.  [default: 8,32]")
@listed("--window", int, "Samples in a window, all tested at the same instants.  [default: as the data give]")
@listed("--stride", int, "Strides of the taps and contrast encoders.  [default: 1]")
@click.option("--config", type=click.Path(path_type=Path), help="A TOML file of settings to hold fixed.")
@click.option("--rate", type=float, help="Flips per stored bit.  [default: 0.01]")
@click.option("--memory", help="What is struck: class, encoder or all.  [default: all]")
@click.option("--min-accuracy", type=float, help="The target under faults.  [default: the best, less 0.01]")
@click.option("--max-cycles", type=int, help="The longest latency allowed.")
@click.option("--trials", type=int, help="Fault maps for each design and fold.  [default: 10]")
@click.option("--seed", type=int, help="Seed of training and of the fault maps.  [default: 0]")
@holdout_option("Run only the fold that leaves this domain out.")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write explore.html, .csv, .json and the answer's design.toml here.",
)
@runner_options
@data_options_for_sweeps
@json_option
def explore(
    data: str,
    config: Path | None,
    output: Path | None,
    read: Callable[..., Any],
    as_json: bool,
    **options: Any,
) -> int:
    """Sweep designs, and find the smallest that meets a target."""
    from hdsim.core.files import read_toml
    from hdsim.faults.plan import several
    from hdsim.report.tables import print_table
    from hdsim.studies import explore as study
    from hdsim.studies.explore_report import (
        answer,
        check_exploration_folder,
        design_table,
        stage_table,
        write_exploration,
    )
    from hdsim.workflows.settings import configured_model

    fixed = read_toml(config) if config else {}
    options = {name: fixed[name] for name in ("method", "dim", "bits") if name in fixed} | {
        name: value for name, value in options.items() if value is not None
    }
    shared = {name: options.pop(name) for name in ("encoder", "seed") if name in options}
    methods = several(options.pop("method", study.METHODS))
    models = [configured_model(config, method=method, **shared) for method in methods]
    if output:
        check_apart(output / "design.toml", config or data)
        check_apart(output / "explore.csv", data)
        check_exploration_folder(output)

    dims, seed = options.pop("dim", study.DIMS), models[0].random_state
    windows, strides = options.pop("window", ()), options.pop("stride", ())
    cut_already = data.lower().endswith(".npz")
    dataset = read(data, window=max(windows) if windows and not cut_already else None)
    result = study.explore(dataset, models, dims=dims, windows=windows, strides=strides, seed=seed, **options)
    print_notes(result.notes)
    if as_json:
        print_json(result)
    else:
        print_table(design_table(result, front=True))
        print_table(stage_table(result))
        click.echo(answer(result))
    if output:
        design = ", and design.toml" if result.best else ""
        click.echo(f"wrote {write_exploration(result, output)}, .csv and .json{design}", err=True)
    return int(result.best is None)
