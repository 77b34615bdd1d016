"""The Verilog bundle: the core, its memory images, C headers for the host, and a bench."""

from hdsim.export.formats import Format
from hdsim.export.templating import hex_lines, render
from hdsim.export.vectors import STRETCH, WINDOWS
from hdsim.model import decision
from hdsim.model.config import Config
from hdsim.model.trained import Model
from hdsim.rtl.bus import frames, registers
from hdsim.rtl.emit.header import c_header
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.top import core_verilog, cycles

#: Icarus runs some thousands of cycles a second, so by default the vectors take about this many.
BENCH_CYCLES = 25_000


def default_windows(config: Config, hardware: Hardware) -> int:
    return min(max(BENCH_CYCLES // cycles(config, hardware), 2), WINDOWS)


def core_files(config: Config, hardware: Hardware) -> dict[str, str]:
    """The files that every model of a configuration shares."""
    modules = core_verilog(config, hardware)
    return {
        "hdsim_core.v": render(
            "verilog/hdsim_core.v", design=config.design, hardware=hardware, modules=modules
        ),
        "hdsim_core.h": c_header(config, hardware),
    }


def files(model: Model, hardware: Hardware, windows: int) -> dict[str, str]:
    config = model.config
    images = {name: frames.image_words(image) for name, image in model.images().items()}
    values = {
        "design": config.design,
        "hardware": hardware,
        "windows": windows,
        "images": images,
        "cycles": cycles(config, hardware),
        "frames": frames,
        "decision": decision,
        "STRETCH": STRETCH,
        "registers": registers,
        "regions": registers.regions(config, hardware),
        "result_words": frames.result_words(config),
        "build": registers.checksum(config, hardware),
    }
    names = ("hdsim_bench.v", "hdsim_images.h", "check_host.c", "Makefile", "README.md")
    return {
        **core_files(config, hardware),
        **{f"images/{name}.hex": hex_lines(words) for name, words in images.items()},
        **{name: render(f"verilog/{name}", **values) for name in names},
        "vectors.h": render("vectors.h", **values),
    }


FORMAT = Format(files, default_windows=default_windows, is_core=True)
