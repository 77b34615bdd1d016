"""The FPGAs that hdsim builds for, and how their cells count towards each resource."""

from dataclasses import dataclass

from hdsim.core.checks import check_choice


@dataclass(frozen=True)
class Family:
    """`cells` gives, for patterns of Yosys cell types, the resource that they take and how much of it.

    `sites` names the resource behind each kind of site that nextpnr reports. `ram_shapes` lists the (rows,
    bits) that one block RAM can have. Yosys builds a RAM from logic if that takes fewer than
    `slices_per_block` RAMs of 16 x 4 bits for each block saved. `relative_luts` compares its look-up tables
    with those that an ECP5 needs.
    """

    name: str
    synthesis: str
    cells: dict[str, tuple[str, int]]
    sites: dict[str, str]
    ram_shapes: tuple[tuple[int, int], ...]
    slices_per_block: int
    relative_luts: float


@dataclass(frozen=True)
class Device:
    """A part at its slowest speed grade. Without `router` options, only Yosys runs."""

    name: str
    part: str
    family: Family
    capacity: dict[str, int]
    target_mhz: int
    router: tuple[str, ...] = ()

    def exhausted(self, resources: dict[str, int]) -> list[str]:
        """The resources of which it has too few."""
        return [name for name, count in resources.items() if count > self.capacity[name]]


_RAM_18K = ((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1))

ECP5 = Family(
    "ecp5",
    "synth_ecp5 -nowidelut",
    {
        "LUT4": ("luts", 1),
        "CCU2C": ("luts", 2),
        "TRELLIS_DPR16X4": ("luts", 6),
        "TRELLIS_FF": ("flip_flops", 1),
        "*DP*16KD": ("block_rams", 1),
        "MULT18X18D": ("multipliers", 1),
    },
    {"TRELLIS_COMB": "luts", "TRELLIS_FF": "flip_flops", "DP16KD": "block_rams", "MULT18X18D": "multipliers"},
    _RAM_18K,
    slices_per_block=32,
    relative_luts=1.0,
)
ICE40 = Family(
    "ice40",
    "synth_ice40 -device u -dsp -spram",
    {
        "SB_LUT4": ("luts", 1),
        "SB_DFF*": ("flip_flops", 1),
        "SB_RAM40_4K*": ("block_rams", 1),
        "SB_SPRAM256KA": ("single_port_rams", 1),
        "SB_MAC16": ("multipliers", 1),
    },
    {
        "ICESTORM_LC": "luts",
        "ICESTORM_RAM": "block_rams",
        "ICESTORM_SPRAM": "single_port_rams",
        "ICESTORM_DSP": "multipliers",
    },
    ((256, 16), (512, 8), (1024, 4), (2048, 2)),
    slices_per_block=2,
    relative_luts=1.9,
)
XC7 = Family(
    "xc7",
    "synth_xilinx -family xc7 -flatten",
    {
        "LUT[1-6]": ("luts", 1),
        "INV": ("luts", 1),
        "SRL*": ("luts", 1),
        "RAM[36][24]M": ("luts", 4),
        "RAM[36][24]X1S": ("luts", 1),
        "RAM[36][24]X1D": ("luts", 2),
        "RAM128X1S": ("luts", 2),
        "RAM128X1D": ("luts", 4),
        "RAM256X1S": ("luts", 4),
        "FD?E": ("flip_flops", 1),
        "RAMB18E1": ("block_rams", 1),
        "RAMB36E1": ("block_rams", 2),
        "DSP48E1": ("multipliers", 1),
    },
    {},
    _RAM_18K,
    slices_per_block=24,
    relative_luts=0.7,
)


def _capacity(luts: int, flip_flops: int, block_rams: int, multipliers: int) -> dict[str, int]:
    return {"luts": luts, "flip_flops": flip_flops, "block_rams": block_rams, "multipliers": multipliers}


_ECP5_OPTIONS = ("--package", "CABGA381", "--lpf-allow-unconstrained")
DEVICES = {
    device.name: device
    for device in (
        Device(
            "ecp5-45k", "LFE5U-45F-6", ECP5, _capacity(43848, 43848, 108, 72), 100, ("--45k", *_ECP5_OPTIONS)
        ),
        Device(
            "ecp5-85k", "LFE5U-85F-6", ECP5, _capacity(83640, 83640, 208, 156), 75, ("--85k", *_ECP5_OPTIONS)
        ),
        Device(
            "ice40-up5k",
            "iCE40UP5K",
            ICE40,
            _capacity(5280, 5280, 30, 8) | {"single_port_rams": 4},
            24,
            ("--up5k", "--package", "sg48"),
        ),
        Device("xc7", "XC7A100T", XC7, _capacity(63400, 126800, 270, 240), 100),
    )
}


def find_device(name: str) -> Device:
    check_choice("device", name, DEVICES)
    return DEVICES[name]
