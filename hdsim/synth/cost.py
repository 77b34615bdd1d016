"""What a core costs, without any tool. Cycles, bits and accesses are exact; resources are estimates."""

from dataclasses import dataclass

from hdsim.model.config import Config
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.infer import front_end
from hdsim.rtl.parts import encoder_class
from hdsim.rtl.top import cycles
from hdsim.synth.devices import find_device
from hdsim.synth.resources import estimate_resources, roms


@dataclass(frozen=True)
class Cost:
    """The cost of classifying one window.

    `memory_bits` counts the model's stored bits and `buffer_bits` those that hold a window. `accesses` gives
    the bits read from or written to each RAM; it stands in for energy, and is no measure of it.
    """

    cycles: int
    memory_bits: int
    buffer_bits: int
    accesses: dict[str, int]
    resources: dict[str, int]

    @property
    def luts(self) -> int:
        return self.resources["luts"]


def estimate(config: Config, hardware: Hardware, device: str = "ecp5-45k") -> Cost:
    """The cost of the whole core on `device`."""
    # Inference reads every row of the model once, but only one of the confidence table.
    accesses = {name: layout.bits for name, layout in config.memories.items()}
    memory_bits, buffer_bits = sum(accesses.values()), 0
    if config.decides:
        accesses["confidence"] //= config.memories["confidence"].rows
    buffers = front_end.buffers(config, hardware) | encoder_class(config).buffers(config, hardware)
    for name, buffer in buffers.items():
        width = buffer.copies * buffer.parts * buffer.bits
        buffer_bits += width * buffer.depth
        accesses[name] = width * (buffer.depth - buffer.unused + buffer.reads)
    accesses |= {name: rom.reads * rom.bits for name, rom in roms(config, hardware).items()}
    resources = estimate_resources(config, hardware, find_device(device))
    return Cost(cycles(config, hardware), memory_bits, buffer_bits, accesses, resources)
