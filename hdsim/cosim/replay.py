"""Running given memory images, corrupted or not, on the RTL."""

from collections.abc import Iterable

import numpy as np

from hdsim.cosim.driver import simulated_core
from hdsim.engine.predictor import Predictor
from hdsim.model.trained import Model
from hdsim.rtl.bus.frames import Results
from hdsim.rtl.hardware import Hardware


def run_images(
    model: Model,
    X: np.ndarray,
    images: Iterable[dict[str, np.ndarray]],
    *,
    simulator: str = "native",
    lanes: int | None = None,
) -> list[Results]:
    """The RTL's results on the windows `X` for each set of `images`, all on one build.

    A memory that a set leaves out holds the model's own bits.
    """
    hardware, samples = Hardware.suited(model.config, lanes=lanes), Predictor(model).port(X)
    clean, results = model.images(), []
    with simulated_core(model.config, hardware, simulator) as core:
        for changed in images:
            core.load(clean | changed)
            results.append(core.classify(samples))
    return results
