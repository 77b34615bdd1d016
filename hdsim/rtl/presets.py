"""Presets: a configuration and its hardware in one TOML file, for building a core without a model."""

import os
from dataclasses import fields

from hdsim.core.checks import check_keys
from hdsim.core.errors import InputError
from hdsim.core.files import read_toml
from hdsim.model.config import Config
from hdsim.rtl.hardware import Hardware

_REQUIRED = ("method", "encoder", "channels", "samples", "classes", "dim")


def load_preset(path: str | os.PathLike[str]) -> tuple[Config, Hardware]:
    """Read the settings of `Config.create`, and those of `Hardware` from the table `hardware`."""
    settings = read_toml(path)
    check_keys(str(path), settings, ["hardware", "encoder_options", *(f.name for f in fields(Config))])
    if missing := [name for name in _REQUIRED if name not in settings]:
        raise InputError(f"the preset {path} must also set {', '.join(missing)}")
    hardware = settings.pop("hardware", {})
    check_keys(f"{path}: hardware", hardware, [field.name for field in fields(Hardware)])
    config = Config.create(**settings)
    return config, Hardware.suited(config, **hardware)
