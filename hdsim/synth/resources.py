"""Estimates of the look-up tables, RAMs and multipliers that Yosys will use."""

from collections import Counter
from typing import Any, NamedTuple

from hdsim.model.config import DESCRIPTOR_BITS, Config
from hdsim.model.encoders.rbf import BASE_BITS, SINE
from hdsim.model.encoders.taps import SAMPLE_BITS
from hdsim.rtl.encoder import encoder_class
from hdsim.rtl.hardware import Hardware, ceil_div
from hdsim.rtl.infer.accumulators import share, sum_bits
from hdsim.rtl.learn.workspace import row_count
from hdsim.rtl.lib.memory import COLUMN_BITS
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
    "smore": 665,
    "ngram lanes": 4.77,
    "ngram comparisons": 1.44,
    "rbf": 496,
    "rbf lanes": 15.2,
    "rbf products": 1.25,
    "taps": 637,
    "taps lanes": 184,
    "taps shifter": 1.11,
    "learning": 4530,
    "learning row bits": 1.36,
    "learning rbf": 714,
    "learning smore": 751,
}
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


def _buffers(config: Config, hardware: Hardware) -> list[Ram]:
    shapes = encoder_class(config).buffers(config, hardware).values()
    return [Ram(shape.depth, shape.bits * shape.parts, shape.copies) for shape in shapes]


def _lasting_rams(config: Config, hardware: Hardware) -> list[Ram]:
    """The model, the sine table and the state of training."""
    rams = []
    for layout in config.memories.values():
        columns, rest = divmod(layout.row_bits, COLUMN_BITS)
        rams += [Ram(layout.rows, COLUMN_BITS, columns), Ram(layout.rows, rest)]
    if "features" in config.memories:
        rams.append(Ram(len(SINE), config.scale.raw_bits))
    if hardware.learning:
        rams.append(Ram(row_count(config) * config.dim, config.accumulator_bits))
        rams += [
            Ram(config.dim, bits) for bits in (1, config.element_bits, 36, 2 * config.scale.raw_bits + 16)
        ]
    return rams


def _banks(config: Config) -> list[tuple[int, int, int]]:
    """The number and width of the codes in each bank of accumulators, and the width of its sums."""
    classes = [(config.deployed_models * config.classes, config.class_bits, config.scoring.sum_bits)]
    overlap = sum_bits(config.element_bits - 1, DESCRIPTOR_BITS, config.dim)
    return classes + [(config.domains, DESCRIPTOR_BITS, overlap)] * config.adaptive


def logic_terms(config: Config, hardware: Hardware, family: Family) -> Counter[str]:
    """How much the core has of each kind of logic."""
    spec: Any = config.encoder
    lanes, period = hardware.lanes, encoder_class(config).timing(config, hardware).steps
    row_bits = sum(layout.row_bits for layout in config.memories.values())
    terms = Counter({"fixed": 1, "row bits": row_bits, "smore": int(config.adaptive)})
    if config.protect != "none":
        terms[f"{config.protect} bits"] = row_bits
    for ram in _buffers(config, hardware) + _lasting_rams(config, hardware):
        terms["small RAMs"] += (6 + 3 * (ram.rows > 16)) * ram.slices * ram.is_small(family)
    for count, bits, width in _banks(config):
        multipliers, steps = share(count, period)
        terms["sum bits"] += multipliers * width
        terms["serialised bits"] += multipliers * (steps - 1) * (bits + 1)
    if spec.name == "ngram":
        terms.update({"ngram lanes": lanes, "ngram comparisons": lanes * spec.n * spec.level_bits})
        terms["serialised bits"] += config.channels
    elif spec.name == "rbf":
        products = (hardware.samples_per_beat + 1) * config.input_bits << (spec.n - 1)
        terms.update({"rbf": 1, "rbf lanes": lanes, "rbf products": products})
        terms["serialised bits"] += (period - 1) * lanes * (BASE_BITS + 1)
    else:
        shifter = 3 * lanes * min(config.input_bits, SAMPLE_BITS) * (lanes - 1).bit_length()
        terms.update({"taps": 1, "taps lanes": lanes, "taps shifter": shifter})
    if hardware.learning:
        terms.update({"learning": 1, "learning row bits": row_bits})
        terms.update({"learning rbf": terms["rbf"], "learning smore": terms["smore"]})
    return terms


def _multipliers(config: Config, hardware: Hardware) -> int:
    spec: Any = config.encoder
    period = encoder_class(config).timing(config, hardware).steps
    banks = _banks(config) if config.scale.width > 2 else []  # Narrower elements only add and subtract.
    count = sum(share(codes, period)[0] for codes, *_ in banks) + 3 * config.adaptive
    if spec.name == "rbf":
        count += hardware.lanes + hardware.samples_per_beat * ((1 << (spec.n - 1)) - 1) + 2
    return count + 27 * hardware.learning


def estimate_resources(config: Config, hardware: Hardware, device: Device) -> dict[str, int]:
    """The window goes to the UP5K's single-port RAMs if they can take it and block RAM would run out."""
    family, buffers = device.family, _buffers(config, hardware)

    def blocks(rams: list[Ram]) -> int:
        return sum(ram.blocks(family.ram_shapes) for ram in rams if not ram.is_small(family))

    luts = sum(LUTS[term] * amount for term, amount in logic_terms(config, hardware, family).items())
    resources = {
        "luts": round(luts * family.relative_luts),
        "block_rams": blocks(buffers + _lasting_rams(config, hardware)),
        "multipliers": _multipliers(config, hardware),
    }
    large = sum(ram.blocks((_SINGLE_PORT_SHAPE,)) for ram in buffers)
    if large <= device.capacity.get("single_port_rams", 0) and "block_rams" in device.exhausted(resources):
        resources |= {"block_rams": resources["block_rams"] - blocks(buffers), "single_port_rams": large}
    return resources
