"""The cores whose figures are published, at full size."""

from pathlib import Path

import numpy as np
import pytest
from datapath_bench import models, windows

from hdsim.cosim.comparison import Tally, compare_inference
from hdsim.cosim.driver import simulated_core
from hdsim.export.presets import load_preset

PRESETS = sorted((Path(__file__).parents[1] / "rtl" / "presets").glob("dsads-*.toml"))


@pytest.mark.verify
@pytest.mark.parametrize("preset", PRESETS, ids=lambda path: path.stem)
def test_preset_matches_golden(require, preset):
    require("verilator")
    config, hardware = load_preset(preset)
    rng, tally = np.random.default_rng(0), Tally()
    with simulated_core(config, hardware, "native") as core:
        for images, model in models(config, rng):
            core.load(images)
            compare_inference(core, model, windows(config, rng), tally)
    assert tally.compared and tally.first is None
