from dataclasses import replace

import pytest

from hdsim.model.config import Config
from hdsim.rtl import top
from hdsim.rtl.hardware import Hardware


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HDSIM_CACHE", str(tmp_path))


def test_verilog_is_made_again_only_for_another_design_or_source(monkeypatch):
    made = iter("abcdefg")
    monkeypatch.setattr(top, "Core", lambda config, hardware: None)
    monkeypatch.setattr(top, "to_verilog", lambda core, name: next(made))
    config = Config.create(encoder="ngram", channels=2, samples=8, classes=2, dim=4)
    hardware = Hardware(lanes=1, samples_per_beat=1)
    designs = [
        (config, hardware),
        (replace(config, element_rounding="floor"), hardware),
        (replace(config, encoder=replace(config.encoder, n=2)), hardware),
        (config, replace(hardware, lanes=2)),
    ]
    assert [top.core_verilog(*design) for design in 2 * designs] == [*"abcd", *"abcd"]
    monkeypatch.setattr(top, "_SOURCE", [*top._SOURCE, b"edited"])
    assert top.core_verilog(config, hardware) == "e"
    for value, text in (1, "f"), (1, "f"), (2, "g"):
        monkeypatch.setattr(top, "plugins", lambda value=value: {"encoder": {"mine": lambda: value}})
        assert top.core_verilog(config, hardware) == text
