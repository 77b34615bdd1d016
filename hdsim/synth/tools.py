"""Running Yosys and nextpnr from the `synth` extra. What they make is cached by what went into it."""

import json
import re
import sys
from fnmatch import fnmatchcase
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from hdsim.core.cache import cached
from hdsim.core.errors import ToolError
from hdsim.cosim.simulators import run_tool
from hdsim.synth.devices import ECP5, Device

_UTILISATION = re.compile(r"^Info:\s+(\w+):\s+(\d+)/\s*\d+\s+\d+%", re.MULTILINE)


class CriticalPath(NamedTuple):
    """The slowest path between two clocked cells, by the first and the last name on it."""

    start: str
    end: str
    logic_ns: float
    routing_ns: float


class Outcome(NamedTuple):
    """What is known of a design at some `stage`. Only a routed one has timing."""

    stage: str
    resources: dict[str, int]
    fmax_mhz: float | None = None
    critical_path: CriticalPath | None = None
    log: Path | None = None


def tool_version(tool: str) -> str:
    try:
        return metadata.version(f"yowasp-{tool}")
    except metadata.PackageNotFoundError:
        raise ToolError(f"{tool} is not installed; run: pip install 'hdsim[synth]'") from None


def run_yowasp(tool: str, arguments: list[str], folder: Path) -> str:
    """Run "yosys" or "nextpnr-FAMILY" in `folder`, the only place that it is sure to see."""
    tool_version(tool)
    name = tool.replace("-", "_")
    program = f"import sys, yowasp_{name} as tool; sys.exit(tool.run_{name}(sys.argv[1:]))"
    try:
        return run_tool([sys.executable, "-c", program, *arguments], folder)
    except ToolError as error:
        # A failed assertion reaches only the log.
        logged = [line for log in folder.glob("*.log") for line in log.read_text().splitlines()[-1:]]
        printed = str(error).partition("\n")[2].strip() or "\n".join(logged)
        raise ToolError(f"{tool} failed in {folder}:\n{printed}") from None


def map_design(verilog: str, top: str, device: Device, *, single_port: bool = False) -> Path:
    """A folder with the netlist as `netlist.json` and `netlist.v`, and `cells.json`.

    `single_port` moves the window buffer to the UP5K's large RAMs.
    """
    synthesis = f"{device.family.synthesis} -top {top} -run"
    try:
        return _map(verilog, top, [f"{synthesis} :check"], single_port)
    except ToolError as error:
        # Yosys 0.71's timing-aware LUT mapper fails an assertion on some designs, which its older one takes.
        if device.family is not ECP5 or "ERROR: Assert" not in str(error):
            raise
        steps = [f"{synthesis} :map_luts", "abc -dress -lut 4; clean", f"{synthesis} map_cells:check"]
        return _map(verilog, top, steps, single_port)


def _map(verilog: str, top: str, steps: list[str], single_port: bool) -> Path:
    script = [
        "read_verilog design.v",
        f"hierarchy -top {top}",
        *['setattr -set ram_style "huge" a:scratch'] * single_port,
        *steps,
        "opt_clean -purge; blackbox =A:whitebox; check -assert",
        "rename -wire t:*FF*",
        "tee -q -o cells.json stat -json",
        "write_json netlist.json",
        "setundef -zero -params; splitnets; write_verilog -noattr netlist.v",
    ]

    def make(folder: Path) -> None:
        (folder / "design.v").write_text(verilog)
        (folder / "synthesis.ys").write_text("\n".join(script) + "\n")
        run_yowasp("yosys", ["-qq", "-l", "yosys.log", "synthesis.ys"], folder)

    return cached("cells.json", (tool_version("yosys"), script, verilog), make).parent


def mapped_resources(folder: Path, device: Device) -> dict[str, int]:
    """What the netlist of `map_design` takes."""
    resources = dict.fromkeys(device.capacity, 0)
    for cell, count in json.loads((folder / "cells.json").read_text())["design"]["num_cells_by_type"].items():
        for pattern, (resource, each) in device.family.cells.items():
            if fnmatchcase(cell, pattern):
                resources[resource] += each * count
    return resources


def place_and_route(mapped: Path, device: Device, seed: int) -> Outcome:
    """Route the netlist of `map_design` for the device's target clock."""
    tool = f"nextpnr-{device.family.name}"
    options = [*device.router, "--freq", str(device.target_mhz), "--timing-allow-fail", "--seed", str(seed)]

    def placed_resources(log: Path) -> dict[str, int]:
        sites = dict(_UTILISATION.findall(log.read_text())) if log.exists() else {}
        return {resource: int(sites[site]) for site, resource in device.family.sites.items() if site in sites}

    def make(folder: Path) -> None:
        files = ["--json", f"../{mapped.name}/netlist.json", "--report", "report.json", "-l", "nextpnr.log"]
        try:
            run_yowasp(tool, ["-q", *options, *files], folder)
        except ToolError:
            if not device.exhausted(placed_resources(folder / "nextpnr.log")):
                raise

    log = cached("nextpnr.log", (tool_version(tool), options, mapped.name), make)
    resources = placed_resources(log)
    if device.exhausted(resources):
        return Outcome("synthesised", resources, log=log)
    report = json.loads(log.with_name("report.json").read_text())
    fmax = min(clock["achieved"] for clock in report["fmax"].values())
    return Outcome("routed", resources, round(fmax, 2), _critical_path(report), log)


def _critical_path(report: dict) -> CriticalPath:
    steps = next(path["path"] for path in report["critical_paths"] if path["from"] == path["to"] != "<async>")
    routing = sum(step["delay"] for step in steps if step["type"] == "routing")
    logic = sum(step["delay"] for step in steps) - routing
    # Names that Yosys made up start with a dollar, and say nothing of where a path lies.
    names = [*(step["net"] for step in steps if "net" in step), steps[-1]["to"]["cell"]]
    names = [name.partition("\\")[0] for name in names if not name.startswith("$")] or names
    return CriticalPath(names[0], names[-1], round(logic, 2), round(routing, 2))
