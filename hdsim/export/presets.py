"""`python -m hdsim.export.presets rtl` writes the Verilog and the C header of each preset."""

import sys
from pathlib import Path

from hdsim.core import kinds
from hdsim.core.files import write_text
from hdsim.export.verilog import core_files
from hdsim.rtl.presets import load_preset


def write_presets(folder: Path) -> None:
    """Read `presets/*.toml`. The default's files go into `folder`, and the others' into `build/NAME`."""
    for preset in sorted((folder / "presets").glob("*.toml")):
        home = folder if preset.stem == "default" else folder / "build" / preset.stem
        for name, text in core_files(*load_preset(preset)).items():
            write_text(home / name, text, kinds.SOURCE)
            print(home / name)


if __name__ == "__main__":
    write_presets(Path(sys.argv[1]))
