"""Presets: a configuration and its hardware in one TOML file, for building a core without a model.

`python -m hdsim.export.presets rtl` writes the Verilog and the C header of each preset.
"""

import os
import sys
from dataclasses import fields
from pathlib import Path

from hdsim.core import kinds
from hdsim.core.checks import check_keys
from hdsim.core.errors import InputError
from hdsim.core.files import read_toml, write_text
from hdsim.export.verilog import core_files
from hdsim.methods.base import HDClassifier
from hdsim.methods.registry import METHODS
from hdsim.model.config import Config
from hdsim.rtl.hardware import Hardware

_REQUIRED = ("method", "encoder", "channels", "samples", "classes", "dim")


def load_preset(path: str | os.PathLike[str]) -> tuple[Config, Hardware]:
    """Read the settings of `Config.create`, and those of `Hardware` from the table `hardware`."""
    settings = read_toml(path)
    check_keys(
        str(path),
        settings,
        {"hardware", "encoder_options", *_REQUIRED, *(f.name for f in fields(Config))} - {"head", "inputs"},
    )
    if missing := [name for name in _REQUIRED if name not in settings]:
        raise InputError(f"the preset {path} must also set {', '.join(missing)}")
    hardware = settings.pop("hardware", {})
    check_keys(f"{path}: hardware", hardware, [field.name for field in fields(Hardware)])
    method = METHODS[settings.pop("method")]
    if not issubclass(method, HDClassifier):
        raise InputError(
            f"the preset {path} names the CNN {method.method!r}; only HDC models run on the hardware"
        )
    config = Config.create(head=method.head, **settings)
    return config, Hardware.suited(config, **hardware)


def write_presets(folder: Path) -> None:
    """Read `presets/*.toml`. The default's files go into `folder`, and the others' into `build/NAME`."""
    for preset in sorted((folder / "presets").glob("*.toml")):
        home = folder if preset.stem == "default" else folder / "build" / preset.stem
        for name, text in core_files(*load_preset(preset)).items():
            write_text(home / name, text, kinds.SOURCE)
            print(home / name)


if __name__ == "__main__":
    write_presets(Path(sys.argv[1]))
