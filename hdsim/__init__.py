"""From multi-sensor time series to a verified hyperdimensional-computing accelerator."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Names are imported on first use, so that `import hdsim` loads no numerical library.
_HOMES = {
    "Accord": "hdsim.methods.accord",
    "BaseEncoder": "hdsim.model.arithmetic",
    "BaselineHD": "hdsim.methods.baseline",
    "Dataset": "hdsim.data",
    "Domino": "hdsim.methods.domino",
    "EncoderSpec": "hdsim.model.encoders.spec",
    "Field": "hdsim.model.memory",
    "HDClassifier": "hdsim.methods.base",
    "InputError": "hdsim.core.errors",
    "SensorWarning": "hdsim.core.errors",
    "Smore": "hdsim.methods.smore",
    "cosimulate": "hdsim.cosim",
    "describe_model": "hdsim.workflows.description",
    "draw": "hdsim.model.generator",
    "evaluate": "hdsim.workflows.evaluation",
    "evaluate_stream": "hdsim.workflows.streams",
    "explore": "hdsim.studies.explore",
    "export_model": "hdsim.export",
    "load_data": "hdsim.data",
    "load_model": "hdsim.methods.registry",
    "make_model": "hdsim.methods.registry",
    "personalise": "hdsim.workflows.adaptation",
    "predict": "hdsim.workflows.prediction",
    "register_format": "hdsim.export.formats",
    "register_encoder": "hdsim.model.encoders",
    "register_method": "hdsim.methods.registry",
    "run_campaign": "hdsim.faults",
    "run_demo": "hdsim.studies.demo",
    "run_study": "hdsim.studies.papers",
    "synthesise": "hdsim.synth",
    "train": "hdsim.methods.evaluation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hdsim' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
