"""Estimates of the look-up tables, RAMs and multipliers that Yosys will use."""

from collections import Counter
from typing import NamedTuple

from hdsim.model.config import Config
from hdsim.rtl.encoders.buffer import BufferShape
from hdsim.rtl.hardware import Hardware, ceil_div
from hdsim.rtl.infer import front_end
from hdsim.rtl.learn.workspace import row_count
from hdsim.rtl.lib.memory import COLUMN_BITS
from hdsim.rtl.logic import Logic, Rom
from hdsim.rtl.parts import encoder_class, head_class
from hdsim.synth.devices import Device, Family

#: ECP5 look-up tables for one unit of each of `logic_terms`. `benchmarks/cost_model.py` fits and checks them.
LUTS = {
    "fixed": 998,
    "row bits": 0.9,
    "parity bits": 0.827,
    "secded bits": 2.77,
    "small RAMs": 0.634,
    "sum bits": 1.9,
    "serialised bits": 1.31,
    "weighing": 665,
    "ngram lanes": 4.77,
    "ngram comparisons": 1.44,
    "rbf": 496,
    "rbf lanes": 15.2,
    "rbf products": 1.25,
    "taps": 637,
    "taps lanes": 184,
    "taps shifter": 1.11,
    "ratio lanes": 25,
    "front end": 300,
    "front end bits": 25,
    "decision": 1100,
    "watched lanes": 111,
    "learning": 4530,
    "learning row bits": 1.36,
    "learning features": 714,
    "learning descriptors": 751,
}
_LEARNING_MULTIPLIERS = 27
_SINGLE_PORT_SHAPE = (16384, 16)


class Ram(NamedTuple):
    rows: int
    bits: int
    copies: int = 1

    def blocks(self, shapes: tuple[tuple[int, int], ...]) -> int:
        return self.copies * min(
            ceil_div(self.rows, rows) * ceil_div(self.bits, bits) for rows, bits in shapes
        )

    @property
    def slices(self) -> int:
        """How many 16 x 4 RAMs of look-up tables would hold it."""
        return self.blocks(((16, 4),))

    def is_small(self, family: Family) -> bool:
        """Whether Yosys prefers logic to block RAM for it."""
        return self.slices < family.slices_per_block * self.blocks(family.ram_shapes)


def _rams(buffers: dict[str, BufferShape]) -> list[Ram]:
    return [Ram(shape.depth, shape.bits * shape.parts, shape.copies) for shape in buffers.values()]


def _buffers(config: Config, hardware: Hardware) -> list[Ram]:
    """The encoder's, which can go to single-port RAM."""
    return _rams(encoder_class(config).buffers(config, hardware))


def _other_rams(config: Config, hardware: Hardware) -> list[Ram]:
    """The front end's, the model, the constant tables and the state of training."""
    rams = _rams(front_end.buffers(config, hardware))
    for layout in config.memories.values():
        columns, rest = divmod(layout.row_bits, COLUMN_BITS)
        rams += [Ram(layout.rows, COLUMN_BITS, columns), Ram(layout.rows, rest)]
    rams += [Ram(rom.rows, rom.bits) for rom in roms(config, hardware).values()]
    if hardware.learning:
        rams.append(Ram(row_count(config) * config.dim, config.accumulator_bits))
        rams += [
            Ram(config.dim, bits) for bits in (1, config.element_bits, 36, 2 * config.scale.raw_bits + 16)
        ]
    return rams


def _parts(config: Config, hardware: Hardware) -> list[Logic]:
    """What the front end, the encoder and the head say that they cost."""
    encoder = encoder_class(config)
    head = head_class(config).logic(config, encoder.timing(config, hardware).steps)
    return [front_end.logic(config, hardware), encoder.logic(config, hardware), head]


def roms(config: Config, hardware: Hardware) -> dict[str, Rom]:
    return {name: rom for part in _parts(config, hardware) for name, rom in part.roms.items()}


def logic_terms(config: Config, hardware: Hardware, family: Family) -> Counter[str]:
    """How much the core has of each kind of logic."""
    row_bits = sum(layout.row_bits for layout in config.memories.values())
    terms = Counter({"fixed": 1, "row bits": row_bits})
    if config.protect != "none":
        terms[f"{config.protect} bits"] = row_bits
    for ram in _buffers(config, hardware) + _other_rams(config, hardware):
        terms["small RAMs"] += (6 + 3 * (ram.rows > 16)) * ram.slices * ram.is_small(family)
    for part in _parts(config, hardware):
        terms.update(part.terms)
    if config.decides:
        terms.update({"decision": 1, "watched lanes": hardware.samples_per_beat})
    if hardware.learning:
        terms.update({"learning": 1, "learning row bits": row_bits})
        terms["learning features"] = "features" in config.memories
        terms["learning descriptors"] = "descriptor" in config.memories
    return terms


def estimate_resources(config: Config, hardware: Hardware, device: Device) -> dict[str, int]:
    """The window goes to the UP5K's single-port RAMs if they can take it and block RAM would run out."""
    family, buffers = device.family, _buffers(config, hardware)

    def blocks(rams: list[Ram]) -> int:
        return sum(ram.blocks(family.ram_shapes) for ram in rams if not ram.is_small(family))

    luts = sum(LUTS[term] * amount for term, amount in logic_terms(config, hardware, family).items())
    parts = _parts(config, hardware)
    luts += sum(part.luts for part in parts)
    resources = {
        "luts": round(luts * family.relative_luts),
        "block_rams": blocks(buffers + _other_rams(config, hardware)),
        "multipliers": sum(part.multipliers for part in parts) + _LEARNING_MULTIPLIERS * hardware.learning,
    }
    large = sum(ram.blocks((_SINGLE_PORT_SHAPE,)) for ram in buffers)
    if large <= device.capacity.get("single_port_rams", 0) and "block_rams" in device.exhausted(resources):
        resources |= {"block_rams": resources["block_rams"] - blocks(buffers), "single_port_rams": large}
    return resources
