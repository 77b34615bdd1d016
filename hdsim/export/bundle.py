"""A trained model as a folder that a hardware engineer's own tools accept."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hdsim.core.checks import check_int
from hdsim.core.errors import InputError
from hdsim.data import Dataset, for_model, splits
from hdsim.export.folder import check_bundle_folder, write_folder
from hdsim.export.formats import FORMATS
from hdsim.export.templating import render
from hdsim.export.vectors import MOST_VALUES, MOST_WINDOWS, invented_windows, make_vectors
from hdsim.methods.base import hardware_model
from hdsim.methods.estimator import WindowClassifier
from hdsim.model import decision
from hdsim.rtl.hardware import Hardware


@dataclass(frozen=True)
class Export:
    """What was written. `windows` counts the test vectors, and `classes_reached` the classes they get."""

    folder: str
    format: str
    files: list[str]
    windows: int
    classes_reached: int
    hardware: dict[str, Any]
    notes: list[str]
    configuration: dict[str, Any]


def export_model(
    model: WindowClassifier,
    folder: str | os.PathLike[str],
    format: str = "verilog",
    *,
    data: Dataset | None = None,
    holdout: Any = None,
    windows: int | None = None,
    lanes: int | None = None,
    samples_per_beat: int | None = None,
    learning: bool = False,
    decide: bool | None = None,
) -> Export:
    """Write a trained HDC model into `folder` as "verilog", "hls" or a registered format.

    Its bench runs `windows` windows, spread over `data` (or its domain `holdout`), or else made from the
    model. `lanes`, `samples_per_beat` and `learning` are those of `Hardware`; the last two need "verilog".
    `decide` adds the decision stage; by default a model has it if it was trained on whole recordings.
    """
    target = FORMATS[format]
    deployed = hardware_model(model, bool(decide) if learning else decide)
    config = deployed.config
    if not target.is_core and (learning or samples_per_beat is not None):
        raise InputError(f"the {format} format only infers, on one sample a beat; use verilog for more")
    if data is None and holdout is not None:
        raise InputError(f"the domain {holdout} must come from a data set; name one too")
    check_bundle_folder(Path(folder))
    hardware = Hardware.suited(
        config, lanes=lanes, samples_per_beat=samples_per_beat if target.is_core else 1, learning=learning
    )
    windows = target.default_windows(config, hardware) if windows is None else windows
    check_int("windows", windows, 1, min(MOST_WINDOWS, MOST_VALUES // (config.inputs * config.samples)))

    if data is None:
        X = invented_windows(deployed, windows)
    else:
        data = data if holdout is None else data.subset(splits.inside(data, holdout))
        X = model._checked(for_model(data, model).X[splits.spread(data, windows)])
    vectors = make_vectors(deployed, X)
    header = render(
        "hdsim_model.h",
        design=config.design,
        scaling=deployed.port_scaling,
        background=model.background_,
        schema=model.schema_ or {},
        decision=decision,
        labels=model.classes_.tolist(),
        channels=(model.schema_ or {}).get("channels") or range(config.inputs),
    )
    files = {"hdsim_model.h": header, **vectors.files(), **target.files(deployed, hardware, len(X))}
    write_folder(Path(folder), files)
    return Export(
        folder=str(folder),
        format=format,
        files=sorted(files),
        windows=len(X),
        classes_reached=len(set(vectors.labels)),
        hardware=asdict(hardware),
        notes=[*(data.notes if data else []), *target.notes(config)],
        configuration=model.configuration(),
    )
