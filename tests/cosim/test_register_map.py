import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from hdsim.model.config import DATAPATH, Config
from hdsim.rtl.bus.registers import (
    COMMAND_MEANINGS,
    ERROR_MEANINGS,
    MEMORIES,
    Command,
    Error,
    Register,
    checksum,
    regions,
)
from hdsim.rtl.emit.header import c_header
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.top import core_verilog

PROGRAM = """#include "core.h"
int main() {
    uint32_t core[64] = {0}, words[] = {7, 9};
    hdsim_load(core, HDSIM_MEMORY_CLASS, words, 2);
    return core[%d] == %d && core[%d] == 9 && HDSIM_COMMAND_TRAIN == %d ? 0 : 1;
}
"""


def guide_tables():
    """The Markdown tables of registers, errors, commands and memories."""
    tables = {
        ("Offset", "Register", "Access", "Meaning"): [
            (f"0x{r.offset:02X}", r.name, r.access, r.meaning) for r in Register
        ],
        ("Bit", "Error", "Meaning"): [
            (e.bit_length() - 1, e.name, text) for e, text in ERROR_MEANINGS.items()
        ],
        ("Value", "Command", "Effect"): [(int(c), c.name, text) for c, text in COMMAND_MEANINGS.items()],
        ("MEMORY", *map(str, range(len(MEMORIES)))): [("Name", *(f"`{name}`" for name in MEMORIES))],
    }
    return [
        "".join(f"| {' | '.join(map(str, row))} |\n" for row in (columns, ["---"] * len(columns), *rows))
        for columns, rows in tables.items()
    ]


def test_the_guide_shows_the_map():
    assert (list(COMMAND_MEANINGS), list(ERROR_MEANINGS)) == (list(Command), list(Error))
    guide = (Path(__file__).parents[2] / "rtl" / "README.md").read_text()
    for table in guide_tables():
        assert table in guide, f"rtl/README.md should hold:\n{table}"


SIZES = {
    "encoder": "rbf",
    "channels": 2,
    "samples": 9,
    "classes": 3,
    "domains": 3,
    "dim": 8,
}
INFERENCE = Hardware(lanes=2, samples_per_beat=1)
LEARNING = replace(INFERENCE, learning=True)
#: Settings that only the host reads, that only training reads, and that every core depends on.
OF_HOST = {"input_range": 3, "word_bits": 16}
OF_TRAINING = {"domains": 4, "element_range": 2, "accumulator_bits": 20, "update_rounding": "floor"}
OF_CORE = {
    "channels": 3,
    "samples": 10,
    "classes": 4,
    "dim": 9,
    "bits": 4,
    "head": "weighted",
    "encoder": "taps",
}
OF_CORE |= {"input_bits": 8, "element_bits": 4, "element_rounding": "floor", "protect": "parity"}
OF_CORE |= {"encoder_options": {"bandwidth": 1}, "score_bits": 12}


def build(hardware=INFERENCE, **changes):
    return checksum(Config.create(**SIZES | changes), hardware)


@pytest.mark.parametrize("hardware", [INFERENCE, LEARNING], ids=["inference", "learning"])
def test_build_changes_with_what_the_core_depends_on(hardware):
    assert set(DATAPATH) <= {*OF_HOST, *OF_TRAINING, *OF_CORE}
    for settings, matters in ((OF_HOST, False), (OF_TRAINING, hardware.learning), (OF_CORE, True)):
        for name, value in settings.items():
            assert (build(hardware, **{name: value}) != build(hardware)) == matters, name
    assert (
        build(replace(hardware, lanes=4)) == build(hardware) != build(replace(hardware, samples_per_beat=2))
    )


def test_build_follows_settings_that_matter_only_with_others():
    assert build(LEARNING) != build() == build(score_bits=64)
    assert build(head="weighted") != build(head="weighted", domains=4)
    assert build(protect="secded") != build(protect="secded", word_bits=16)
    assert build(encoder_options={"bandwidth": 1}) == build(encoder_options={"bandwidth": 1.0})


def test_what_build_leaves_out_does_not_reach_the_verilog():
    other = Config.create(**SIZES | OF_HOST | OF_TRAINING | {"word_bits": 32})
    assert core_verilog(other, INFERENCE) == core_verilog(Config.create(**SIZES), INFERENCE)


def test_the_header_reaches_the_same_registers(tmp_path):
    config = Config.create(head="weighted", encoder="rbf", channels=2, samples=9, classes=3, domains=2, dim=8)
    hardware = Hardware.suited(config, learning=True)
    memory = regions(config, hardware)["class"].number
    (tmp_path / "core.h").write_text(c_header(config, hardware))
    (tmp_path / "main.cpp").write_text(
        PROGRAM % (Register.MEMORY.offset // 4, memory, Register.DATA.offset // 4, Command.TRAIN)
    )
    subprocess.run(["g++", "-Wall", "-Werror", "main.cpp", "-o", "main"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "main"]).returncode == 0
