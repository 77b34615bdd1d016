"""Choosing lanes and the stream's width to suit a device."""

from hdsim.model.config import Config
from hdsim.rtl.hardware import MAX_LANES, Hardware, ceil_div
from hdsim.synth.cost import estimate
from hdsim.synth.devices import Device

#: 35 microseconds at 100 MHz. Faster cores are built only on request, as they can be very slow to route.
ENOUGH_CYCLES = 3500
#: The share of the logic and multipliers that a core may take; a fuller device routes slowly and badly.
BUDGET = 0.6
WIDEST_BEAT = 21


def _candidates(config: Config, size: int | None, learning: bool) -> list[Hardware]:
    """The fewest lanes for each number of cycles, with each width of beat that they allow."""
    given = Hardware.suited(config, samples_per_beat=size, learning=learning)
    work, candidates = config.encoder.lane_work(config), {given: None}
    for each in [size] if size else range(1, min(WIDEST_BEAT, config.samples) + 1):
        multiple = each if config.encoder.keeps_samples else 1
        counts = {multiple * ceil_div(work, words * multiple) for words in range(1, work + 1)}
        for count in sorted(counts):
            if count <= MAX_LANES:
                candidates[Hardware(lanes=count, samples_per_beat=each, learning=learning)] = None
    return list(candidates)


def choose_hardware(
    config: Config,
    device: Device,
    *,
    lanes: int | None = None,
    samples_per_beat: int | None = None,
    learning: bool = False,
) -> Hardware:
    """Choose by the cost model, unless `lanes` is given: then the core is the one that every command builds.

    Of the designs within the budget, take the smallest that reaches `ENOUGH_CYCLES` or comes within 5% of
    the fastest. If there is none, take the one that overruns it least. A learning core visits every weight of
    a model for each window, so its encoder need be no faster than that.
    """
    if lanes is not None:
        return Hardware.suited(config, lanes=lanes, samples_per_beat=samples_per_beat, learning=learning)
    costs = {
        hardware: estimate(config, hardware, device.name)
        for hardware in _candidates(config, samples_per_beat, learning)
    }

    def shares(hardware: Hardware) -> dict[str, float]:
        return {name: count / device.capacity[name] for name, count in costs[hardware].resources.items()}

    def size(hardware: Hardware) -> tuple[float, int]:
        return round(shares(hardware)["luts"] + shares(hardware)["multipliers"], 2), hardware.samples_per_beat

    fitting = [hardware for hardware, cost in costs.items() if not device.exhausted(cost.resources)]
    roomy = [each for each in fitting if max(shares(each)["luts"], shares(each)["multipliers"]) <= BUDGET]
    if not roomy:
        return min(fitting or costs, key=lambda hardware: sum(shares(hardware).values()))
    enough = max(ENOUGH_CYCLES, learning * config.classes * config.dim)
    goal = max(enough, 1.05 * min(costs[hardware].cycles for hardware in roomy))
    return min((hardware for hardware in roomy if costs[hardware].cycles <= goal), key=size)
