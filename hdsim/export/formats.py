"""The formats that a model can be exported in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hdsim.core.errors import InputError
from hdsim.core.registry import Registry
from hdsim.export.vectors import WINDOWS
from hdsim.model.config import Config
from hdsim.model.trained import Model
from hdsim.rtl.hardware import Hardware

Files = Callable[[Model, Hardware, int], Mapping[str, str | bytes]]


@dataclass(frozen=True)
class Format:
    """What a format adds to `hdsim_model.h` and `vectors/`, which every bundle has.

    files: given the model, the hardware and the number of test windows, each file's content by its path.
    notes: what to tell the user about an export of this design.
    default_windows: how many test windows suit it.
    is_core: whether it holds the RTL core, and so takes `samples_per_beat` and `learning`.
    """

    files: Files
    notes: Callable[[Config], Sequence[str]] = lambda config: ()
    default_windows: Callable[[Config, Hardware], int] = lambda config, hardware: WINDOWS
    is_core: bool = False


FORMATS: Registry[Format] = Registry(
    "format", {"verilog": "hdsim.export.verilog:FORMAT", "hls": "hdsim.export.hls:FORMAT"}
)


def register_format(name: str, files: Files, **traits: Any) -> None:
    """Let `export_model` and `hdsim export --format` write `name`. The arguments are those of `Format`."""
    if not callable(files):
        raise InputError(f"the format {name!r} needs a function that returns its files, got {files!r}")
    FORMATS.register(name, Format(files, **traits))
