"""The HLS bundle: C++ for inference, one file for each block."""

from hdsim.export.formats import Format
from hdsim.export.templating import render
from hdsim.model.config import COSINE_BITS, DESCRIPTOR_BITS, Config
from hdsim.model.encoders import rbf, taps
from hdsim.model.trained import Model
from hdsim.rtl.bus import frames
from hdsim.rtl.hardware import Hardware

_COMMON = ("hdsim_top.h", "hdsim_top.cpp", "tables.h", "scale.h", "similarity.h", "bench.cpp", "run_hls.tcl")


def notes(config: Config) -> list[str]:
    unprotected = (
        f"the HLS tables are constants without check bits, so {config.protect} protection is left out; "
        "the verilog format keeps it"
    )
    untried = "no HLS compiler has been run on this C++; it is tested by C simulation only"
    return [untried] + [unprotected] * (config.protect != "none")


def files(model: Model, hardware: Hardware, windows: int) -> dict[str, str]:
    config = model.config
    values = {
        "config": config,
        "encoder": config.encoder,
        "tables": model.tables,
        "lanes": hardware.lanes,
        "windows": windows,
        "notes": notes(config),
        "result_words": frames.result_words(config),
        "rbf": rbf,
        "taps": taps,
        "COSINE_BITS": COSINE_BITS,
        "DESCRIPTOR_BITS": DESCRIPTOR_BITS,
        "frames": frames,
    }
    names = (*_COMMON, f"{config.encoder.name}.h", "Makefile", "README.md")
    return {name: render(f"hls/{name}", **values) for name in names} | {
        "vectors.h": render("vectors.h", **values)
    }


FORMAT = Format(files, notes)
