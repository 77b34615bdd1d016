"""Co-simulation: the RTL against the golden model, on real windows."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from hdsim.core import kinds
from hdsim.core.checks import check_choice, check_int
from hdsim.core.errors import InputError
from hdsim.core.files import check_output, replacing
from hdsim.cosim.comparison import Mismatch, Tally, compare_inference
from hdsim.cosim.driver import Driver, simulated_core
from hdsim.cosim.lockstep import Lockstep
from hdsim.cosim.simulators import SIMULATORS
from hdsim.data import Dataset, for_model, splits
from hdsim.engine.predictor import Predictor
from hdsim.engine.protocol import Engine
from hdsim.methods.base import HDClassifier, hardware_model
from hdsim.methods.estimator import WindowClassifier
from hdsim.model.config import Config
from hdsim.model.trained import InputScaling, Model
from hdsim.rtl.bus.frames import parse_results, result_words
from hdsim.rtl.bus.registers import Command, Register
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.top import cycles

STALL = 0.25  #: The share of the time for which each stream idles.
#: Unless told how many windows to take, inference runs for about this many cycles.
_CYCLES = {"icarus": 20_000, "verilator": 150_000, "native": 10_000_000}
_TRAINING_ALLOWANCE = 5  #: Training runs for about this many times as long.


@dataclass(frozen=True)
class Cosimulation:
    """The outcome of `cosimulate`.

    `mismatches` of the `compared` values differ; `first_mismatch` numbers the simulated windows from 0.
    `cycles_per_window` is measured without stalls, from a window's first sample to its class. Training
    counts its `updates` and the `regenerations` of a dimension, on chip; they are None without it.
    """

    simulator: str
    windows: int
    compared: int
    mismatches: int
    first_mismatch: Mismatch | None
    waveform: Path | None
    cycles_per_window: int
    updates: int | None
    regenerations: int | None
    hardware: Hardware
    configuration: dict[str, Any]


def cosimulate(
    model: WindowClassifier,
    data: Dataset | ArrayLike,
    *,
    simulator: str = "native",
    windows: int | None = None,
    holdout: Any = None,
    lanes: int | None = None,
    samples_per_beat: int | None = None,
    train: bool = False,
    decide: bool | None = None,
    waveform: str | os.PathLike[str] = "hdsim-mismatch.vcd",
) -> Cosimulation:
    """Run a trained model on the RTL under random stalls, comparing every stage with the golden model.

    data: a `Dataset`, of which `holdout` picks a domain, or an array of windows.
    simulator: "icarus" or "verilator" under cocotb, or "native".
    windows: how many to take, spread over classes and domains; by default, what suits the simulator.
    lanes, samples_per_beat: the core's parallelism, as in `Hardware`.
    train: first train the model's configuration afresh on those windows, on chip and in the golden model,
        and compare every memory word.
    decide: with the decision stage; by default, if the model was trained on whole recordings. Windows of
        those are then taken in order, in a few stretches.
    waveform: where to leave a waveform of the first window that differs, if one does.
    """
    check_choice("simulator", simulator, SIMULATORS)
    if os.path.lexists(waveform):  # A run that matches writes nothing, so a read-only folder is no obstacle.
        check_output(waveform, kinds.WAVEFORM)
    deployed, model = hardware_model(model, bool(decide) if train else decide), cast(HDClassifier, model)
    config = deployed.config
    if windows is not None:
        check_int("windows", windows, 1, 10**9)
    if isinstance(data, Dataset):
        data = for_model(data.labelled() if train else data, model)
    if holdout is not None or train:
        if not isinstance(data, Dataset) or (train and data.y is None):
            raise InputError(
                "training needs labelled windows, and holdout needs domains; give a data set with them"
            )
        data = data if holdout is None else data.subset(splits.inside(data, holdout))
    X = model._checked(data.X if isinstance(data, Dataset) else data)
    hardware = Hardware.suited(config, lanes=lanes, samples_per_beat=samples_per_beat, learning=train)
    count, restarts = windows or _suited_count(model, config, hardware, simulator), None
    if isinstance(data, Dataset):
        in_order = config.decides and model._smooths
        data = data.subset(splits.stretches(data, count) if in_order else splits.spread(data, count))
        X, restarts = model._checked(data.X), data.restarts
    else:
        X = X[np.arange(min(count, len(X))) * len(X) // min(count, len(X))]

    tally, updates, regenerations = Tally(), None, None
    if train:
        model, counts = _train(model, cast(Dataset, data), hardware, simulator, tally)
        deployed, (updates, regenerations, latency) = model.model_, counts
    else:
        with simulated_core(config, hardware, simulator) as core:
            core.load(deployed.images())
            latency = _infer(core, deployed, X, tally, restarts)
    first, recorded = tally.first, None
    if first and "window" in first.place:
        recorded = _record(deployed, X[first.place["window"], None], hardware, simulator, Path(waveform))
    return Cosimulation(
        simulator=simulator,
        windows=len(X),
        compared=tally.compared,
        mismatches=tally.mismatches,
        first_mismatch=first,
        waveform=recorded,
        cycles_per_window=latency,
        updates=updates,
        regenerations=regenerations,
        hardware=hardware,
        configuration=model.configuration(),
    )


def _suited_count(model: HDClassifier, config: Config, hardware: Hardware, simulator: str) -> int:
    if not hardware.learning:
        return max(2, _CYCLES[simulator] // cycles(config, hardware))
    # Drawing dimensions streams the windows about three times.
    passes = 3 + sum(4 if entry["regenerated"] else 1 for entry in model.history_)
    effort = passes * cycles(config, hardware) + len(model.history_) * config.classes * config.dim
    return max(2 * config.classes * len(model.domains_), _TRAINING_ALLOWANCE * _CYCLES[simulator] // effort)


def _infer(
    core: Driver, model: Model, X: np.ndarray, tally: Tally, restarts: np.ndarray | None = None
) -> int:
    """Compare inference under stalls; then time one window without them, and check that too."""
    core.stall = STALL
    compare_inference(core, model, X, tally, restarts)
    core.command(Command.CLASSIFY)
    core.stall, before, predictor = 0, core.get(Register.CYCLES), Predictor(model)
    words = core.send(predictor.port(X[:1]), reply=result_words(model.config))
    results, scores = parse_results(model.config, words), predictor.infer(X[:1]).scores
    tally.compare("score", scores, results.scores, ("window", "class"))
    tally.compare("class", scores.argmax(axis=1), results.labels, ("window",))
    return (core.get(Register.CYCLES) - before) % 2**32


def _train(
    model: HDClassifier,
    data: Dataset,
    hardware: Hardware,
    simulator: str,
    tally: Tally,
    watchful: bool = False,
) -> tuple[HDClassifier, tuple[int, int, int]]:
    """The retrained model, with the counts of updates, of regenerations and of one inference's cycles."""
    cores: list[Driver] = []
    with ExitStack() as stack:

        def engine(config: Config, scaling: InputScaling) -> Engine:
            cores.append(stack.enter_context(simulated_core(config, hardware, simulator, stall=STALL)))
            return cast(Engine, Lockstep(cores[0], scaling, tally, watchful=watchful))

        trained = clone(model).set_params(random_state=model.seed_).fit_with(engine, data)
        (core,) = cores
        if trained.quantizer == "trained":  # The host has fitted the class memory afresh.
            core.load(trained.model_.images())
        drawn_again = core.get(Register.REGENERATED) - trained.model_.config.dim
        counts = (
            core.get(Register.UPDATES),
            drawn_again,
            _infer(core, trained.model_, trained._checked(data.X), tally),
        )
    if not watchful and tally.first and "window" not in tally.first.place:
        closer = Tally()
        _train(model, data, hardware, simulator, closer, watchful=True)
        tally.firsts = closer.firsts + tally.firsts
    return trained, counts


def _record(model: Model, X: np.ndarray, hardware: Hardware, simulator: str, path: Path) -> Path:
    """Simulate the loading of the model and one window again, this time with a waveform."""
    with replacing(path, kinds.WAVEFORM) as scratch:
        with simulated_core(model.config, hardware, simulator, stall=STALL, waveform=scratch) as core:
            core.load(model.images())
            core.classify(Predictor(model).port(X), trace=True)
    return path
