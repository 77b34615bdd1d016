import subprocess
from pathlib import Path

from hdsim.model.config import Config
from hdsim.rtl.bus.registers import (
    COMMAND_MEANINGS,
    ERROR_MEANINGS,
    MEMORIES,
    Command,
    Error,
    Register,
    regions,
)
from hdsim.rtl.emit.header import c_header
from hdsim.rtl.hardware import Hardware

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


def test_the_header_reaches_the_same_registers(tmp_path):
    config = Config.create(method="smore", encoder="rbf", channels=2, samples=9, classes=3, domains=2, dim=8)
    hardware = Hardware.suited(config, learning=True)
    memory = regions(config, hardware)["class"].number
    (tmp_path / "core.h").write_text(c_header(config, hardware))
    (tmp_path / "main.cpp").write_text(
        PROGRAM % (Register.MEMORY.offset // 4, memory, Register.DATA.offset // 4, Command.TRAIN)
    )
    subprocess.run(["g++", "-Wall", "-Werror", "main.cpp", "-o", "main"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "main"]).returncode == 0
