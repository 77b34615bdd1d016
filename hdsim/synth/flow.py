"""From a model to area and timing on a device."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from hdsim.core.checks import check_int
from hdsim.core.progress import track
from hdsim.methods.base import hardware_model
from hdsim.methods.estimator import WindowClassifier
from hdsim.model.config import Config
from hdsim.rtl.bus.frames import sample_slot
from hdsim.rtl.top import MODULE, core_verilog
from hdsim.synth.cost import Cost, estimate
from hdsim.synth.devices import Device, find_device
from hdsim.synth.harness import HARNESS, harness_verilog
from hdsim.synth.lanes import choose_hardware
from hdsim.synth.tools import Outcome, map_design, mapped_resources, place_and_route, tool_version

#: A design estimated at this many times a device's capacity is not worth the tools' time and memory.
HOPELESS = 2


@dataclass(frozen=True)
class Synthesis:
    """A core on a device. `stage` says where `resources` come from: "estimated", "synthesised" or "routed".

    `exhausted` names the resources that ran out. Only a routed design has `fmax_mhz`, `critical_path`, and
    `latency_us`, which runs from a window's first sample to its class at that clock.
    """

    device: str
    part: str
    stage: str
    fits: bool
    exhausted: list[str]
    resources: dict[str, int]
    capacity: dict[str, int]
    fmax_mhz: float | None
    latency_us: float | None
    critical_path: dict[str, Any] | None
    stream_bits: int
    cost: Cost
    log: str | None
    tools: dict[str, str]
    hardware: dict[str, Any]
    configuration: dict[str, Any]


def synthesise(
    model: WindowClassifier | Config,
    device: str = "ecp5-45k",
    *,
    lanes: int | None = None,
    samples_per_beat: int | None = None,
    learning: bool = False,
    decide: bool | None = None,
    seed: int = 1,
    tools: bool = True,
) -> Synthesis:
    """Build the whole core for a trained model or a configuration, and place and route it on `device`.

    `lanes`, `samples_per_beat` and `learning` are those of `Hardware`; None suits the device. `seed` is the
    placer's. Without `tools`, the answer is the cost model's. Memories are written at run time, so the
    figures hold for every model of the configuration. `decide` adds the decision stage; by default a model
    has it if it was trained on whole recordings.
    """
    target = find_device(device)
    if isinstance(model, Config):
        config = model if decide is None else replace(model, decides=decide)
    else:
        config = hardware_model(model, bool(decide) if learning else decide).config
    check_int("seed", seed, 1, 2**31 - 1)
    hardware = choose_hardware(
        config, target, lanes=lanes, samples_per_beat=samples_per_beat, learning=learning
    )
    cost = estimate(config, hardware, device)
    outcome, versions = Outcome("estimated", cost.resources), {}
    if tools and all(count <= HOPELESS * target.capacity[name] for name, count in cost.resources.items()):
        names = ["yosys", *[f"nextpnr-{target.family.name}"] * bool(target.router)]
        versions = {name: tool_version(name) for name in names}
        outcome = _build(core_verilog(config, hardware), target, "single_port_rams" in cost.resources, seed)
    exhausted = target.exhausted(outcome.resources)
    return Synthesis(
        device=device,
        part=target.part,
        stage=outcome.stage,
        fits=not exhausted,
        exhausted=exhausted,
        resources=outcome.resources,
        capacity=target.capacity,
        fmax_mhz=outcome.fmax_mhz,
        latency_us=outcome.fmax_mhz and round(cost.cycles / outcome.fmax_mhz, 2),
        critical_path=outcome.critical_path and outcome.critical_path._asdict(),
        stream_bits=hardware.samples_per_beat * sample_slot(config),
        cost=cost,
        log=str(outcome.log) if outcome.log else None,
        tools=versions,
        hardware=asdict(hardware),
        configuration=config.to_dict(),
    )


def _build(core: str, device: Device, single_port: bool, seed: int) -> Outcome:
    """Go as far as the device's tools and capacity allow."""
    for tool in track(["yosys", "nextpnr"] if device.router else ["yosys"], "synthesis, place and route"):
        if tool == "yosys":
            mapped = map_design(
                core + harness_verilog(MODULE, core), HARNESS, device, single_port=single_port
            )
            outcome = Outcome("synthesised", mapped_resources(mapped, device), log=mapped / "yosys.log")
        elif not device.exhausted(outcome.resources):
            placed = place_and_route(mapped, device, seed)
            outcome = placed._replace(resources=outcome.resources | placed.resources)
    return outcome
