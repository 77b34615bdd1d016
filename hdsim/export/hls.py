"""The HLS bundle: C++ for inference, one file for each block."""

from hdsim.core.errors import InputError
from hdsim.export.formats import Format
from hdsim.export.templating import render, render_text
from hdsim.export.vectors import STRETCH
from hdsim.model import decision, front_end
from hdsim.model.config import Config
from hdsim.model.encoders import ngram, rbf, taps
from hdsim.model.heads.plain import Plain
from hdsim.model.heads.spec import COSINE_BITS
from hdsim.model.heads.weighted import DESCRIPTOR_BITS, Weighted
from hdsim.model.trained import Model
from hdsim.rtl.bus import frames
from hdsim.rtl.hardware import Hardware

_COMMON = ("hdsim_top.h", "hdsim_top.cpp", "tables.h", "scale.h", "similarity.h", "bench.cpp", "run_hls.tcl")

for _part in (ngram.Ngram, rbf.Rbf, taps.Taps, Plain, Weighted):
    _part.implemented("hls")(f'{{% include "hls/{_part.name}.h.j2" %}}')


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
        "design": config.design,
        "encoder": config.encoder,
        "tables": model.tables,
        "lanes": hardware.lanes,
        "windows": windows,
        "notes": notes(config),
        "result_words": frames.result_words(config),
        "front_end": front_end,
        "rbf": rbf,
        "taps": taps,
        "COSINE_BITS": COSINE_BITS,
        "DESCRIPTOR_BITS": DESCRIPTOR_BITS,
        "frames": frames,
        "decision": decision,
        "STRETCH": STRETCH,
    }
    parts = {
        f"{part.name}.h": render_text(part.form("hls"), **values) for part in (config.encoder, config.head)
    }
    common = {name: render(f"hls/{name}", **values) for name in (*_COMMON, "Makefile", "README.md")}
    if config.front_end.units:
        common["front_end.h"] = render("hls/front_end.h", **values)
    if config.decides:
        common["decision.h"] = render("hls/decision.h", **values)
    if taken := parts.keys() & {*common, "vectors.h"}:
        raise InputError(f"the HLS bundle has a {taken.pop()} of its own; give the plug-in another name")
    return common | parts | {"vectors.h": render("vectors.h", **values)}


FORMAT = Format(files, notes)
