from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from hdsim.cli.options import decide_option, json_option, lanes_option, model_argument
from hdsim.cli.output import print_json

_NAMES = {
    "luts": "LUTs",
    "flip_flops": "flip-flops",
    "block_rams": "block RAMs",
    "single_port_rams": "single-port RAMs",
    "multipliers": "multipliers",
}


@click.command()
@model_argument
@click.option(
    "--device", default="ecp5-45k", show_default=True, help="ecp5-45k, ecp5-85k, ice40-up5k or xc7."
)
@decide_option
@lanes_option
@click.option("--samples-per-beat", type=int, help="Samples in a beat of the input stream.")
@click.option("--learning", is_flag=True, help="Add on-chip training.")
@click.option("--seed", default=1, show_default=True, help="The placer's seed.")
@click.option("--estimate", is_flag=True, help="Run no tools: answer at once from the cost model.")
@json_option
def synth(model: Path, device: str, seed: int, estimate: bool, as_json: bool, **hardware: Any) -> int:
    """Report a core's area, clock and latency on an FPGA.

    MODEL is a trained model, or a preset such as rtl/presets/default.toml. Lanes suit the device unless
    given. The exit status is 1 if the core does not fit.
    """
    from hdsim.export.presets import load_preset
    from hdsim.methods.registry import load_model
    from hdsim.synth import synthesise

    if model.suffix == ".toml":
        design, preset = load_preset(model)
        if hardware["lanes"] is None and hardware["samples_per_beat"] is None:
            hardware = asdict(preset) | {name: hardware[name] for name in ("learning", "decide")}
        hardware["learning"] |= preset.learning
    else:
        design = load_model(model)
    result = synthesise(design, device, seed=seed, tools=not estimate, **hardware)
    if as_json:
        print_json(result)
    else:
        _print(result)
    for name in result.exhausted:
        click.echo(
            f"hdsim: the core needs {result.resources[name]:,} {_NAMES[name]} and {device} has "
            f"{result.capacity[name]:,}; use fewer lanes, dimensions or bits, or a larger device",
            err=True,
        )
    return int(not result.fits)


def _print(result: Any) -> None:
    from hdsim.report.tables import TextTable, percent, print_table

    cost, hardware, capacity = result.cost, result.hardware, result.capacity
    rows = [
        (_NAMES[name], f"{count:,}", f"{capacity[name]:,}", percent(count / capacity[name], 0))
        for name, count in result.resources.items()
    ]
    print_table(
        TextTable(("resource", result.stage, "available", "share"), rows, f"{result.device} ({result.part})")
    )
    lines = {
        "core": f"{'learning' if hardware['learning'] else 'inference'}, lanes: {hardware['lanes']}, "
        f"samples a beat: {hardware['samples_per_beat']} ({result.stream_bits}-bit stream)",
        "same core": f"pass --lanes {hardware['lanes']} --samples-per-beat {hardware['samples_per_beat']} "
        "to export or cosim",
        "memory": f"{cost.memory_bits:,} bits of model, {cost.buffer_bits:,} of window buffer",
        "accesses": f"{sum(cost.accesses.values()):,} bits a window (a stand-in for energy)",
        "cycles": f"{cost.cycles:,} from a window's first sample to its class",
    }
    if path := result.critical_path:
        lines["clock"] = f"{result.fmax_mhz:.1f} MHz, so {result.latency_us:,.1f} us a window"
        lines["critical path"] = (
            f"{path['logic_ns']} ns of logic and {path['routing_ns']} of routing, "
            f"from {path['start']} to {path['end']}"
        )
    if result.log:
        lines["log"] = result.log
    for label, text in lines.items():
        click.echo(f"{label:<14}{text}")
