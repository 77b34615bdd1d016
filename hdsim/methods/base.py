"""What the HDC estimators share around their schedules."""

import copy
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hdsim.core.checks import check_choice, check_keys, check_real
from hdsim.core.errors import InputError
from hdsim.core.plain import plain
from hdsim.engine.cpu import CpuEngine
from hdsim.engine.predictor import Predictor
from hdsim.engine.protocol import Engine
from hdsim.methods.adapting import AdaptingClassifier
from hdsim.methods.estimator import WindowClassifier, Windows
from hdsim.model.config import DATAPATH, Config
from hdsim.model.encoders import ENCODERS
from hdsim.model.front_end import FrontEnd
from hdsim.model.trained import InputScaling, Model
from hdsim.training.adaptation import Rehearsal
from hdsim.training.decision import TESTED_WINDOWS, DecisionStage
from hdsim.training.deployment import redeployed
from hdsim.training.examples import Encoded, Training
from hdsim.training.orientation import front_end_for
from hdsim.training.quantizer import MOST_WINDOWS, encoded, trained_quantizer
from hdsim.training.sampling import with_rare_repeated
from hdsim.training.trainer import Trainer
from hdsim.training.tuning import Recordings
from hdsim.training.variation import with_variation


@dataclass_transform(kw_only_default=True, eq_default=False)
class _Parameters:
    """A subclass's annotated attributes are its parameters, beside those that it inherits."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        dataclass(cls, kw_only=True, eq=False, repr=False)


class HDClassifier(_Parameters, TransformerMixin, AdaptingClassifier):
    """An HDC model. A method is a subclass with a name, `method`, and a `schedule`. All have these settings.

    encoder: "ngram", "rbf", "taps", "contrast", or the name of a registered one.
    dim: the number of dimensions.
    bits: the width of the deployed class memory, 1 to 16; None trains and runs the float reference.
    quantizer: "rounded" rounds the model that the schedule ends with. "trained" fits the class memory afresh
        on the host, through the quantizer and under bit flips.
    orientation: how the sensors may be worn. "fixed" takes channels as they are. "roughly-fixed" adds
        channels that a turn does not change, and trains on slightly turned windows. "any" uses only those.
    triples: a list for each unit of its x, y, z channels, accelerometer first. None finds them by name.
    gain_spread: how much each channel's swings are scaled at random in training. None suits the encoder,
        and is 0 under the orientation "any".
    encoder_options, datapath: settings of the encoder, and the widths and rounding of the stages.
    decision: whether to learn a decision stage, which gives confidence, declines and decodes.
    recall: the share of events to find, at the fewest false alarms. None balances the two.
    random_state: the seed of every random choice; None picks one.

    After `fit`: `model_` (configuration and memories), `history_` (one entry for each pass),
    `saturations_` (values clamped at each stage of training), `rehearsal_` (what adaptation rehearses) and
    `stage_` (the decision stage).
    """

    #: How hypervectors are scored: a name among `hdsim.model.heads.HEADS`.
    head: ClassVar[str] = "plain"
    #: Whether training keeps a model for each domain.
    uses_domains: ClassVar[bool] = True
    _SAVED: ClassVar[tuple[str, ...]] = ("seed_", "history_", "saturations_")
    encoder: str = "taps"
    dim: int = 512
    bits: int | None = 8
    quantizer: str = "rounded"
    orientation: str = "fixed"
    triples: list[list[str | int]] | None = None
    gain_spread: float | None = None
    encoder_options: dict[str, Any] | None = None
    datapath: dict[str, Any] | None = None
    decision: bool = True
    recall: float | None = None
    random_state: int | None = 0

    def schedule(self, trainer: Trainer) -> None:
        """Train, ending with the class memory written. `fit` calls this."""
        raise NotImplementedError

    def fit_with(
        self,
        make_engine: Callable[[Config, InputScaling], Engine],
        X: Windows,
        y: ArrayLike | None = None,
        domains: ArrayLike | None = None,
    ) -> Self:
        """`fit`, with the schedule running on another engine."""
        return self._fit_by(lambda model, *given: model._run(make_engine, *given), X, y, domains)

    def save(self, path: str | os.PathLike[str], *, keep_examples: bool = False) -> None:
        """Write the model to one file, which `hdsim.load_model` reads.

        The file holds no window's own hypervector. With `keep_examples` it holds those adapted to, so that
        adaptation goes on exactly as if the model had not been saved.
        """
        check_is_fitted(self)
        saved = copy.copy(self)
        if not keep_examples:
            saved.rehearsal_ = self.rehearsal_.blended(self.model_, self.seed_)
        WindowClassifier.save(saved, path)

    def transform(self, X: Windows) -> np.ndarray:
        """The hypervectors, (windows, dim)."""
        windows = self._checked(X)
        return self._predictor.encode(windows)

    def trace(self, X: Windows) -> dict[str, np.ndarray]:
        """The output of every stage of inference, by name, in the order of the datapath."""
        windows = self._checked(X)
        return self._predictor.trace(windows)

    def saturations(self, X: Windows) -> dict[str, int]:
        """How many values each stage of inference clamps on these windows."""
        windows = self._checked(X)
        predictor = Predictor(self.model_)
        predictor.infer(windows)
        return dict(predictor.saturations)

    def with_bits(self, bits: int | None) -> Self:
        """This trained model with its weights rounded to another width, or run in float if None."""
        check_is_fitted(self)
        other = copy.copy(self)
        other.bits = bits
        other._redeploy(redeployed(self.model_, bits))
        return other

    def configuration(self) -> dict[str, Any]:
        """The method and its settings; once trained, with every default filled in."""
        settings = super().configuration()
        for name in ("triples", "gain_spread", "recall"):
            if settings[name] is None:
                del settings[name]
        if hasattr(self, "model_"):
            resolved = plain(self.model_.config.to_dict())
            settings |= {name: resolved[name] for name in ("encoder", "encoder_options", "dim", "bits")}
            settings["datapath"] = {name: resolved[name] for name in DATAPATH if resolved[name] is not None}
        return settings

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_predictor"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "model_" in state:
            self._deploy(self.model_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _streamed(self, training: Training) -> Training:
        """The windows that the engine learns from, with the model that each belongs to."""
        return training

    def _fit(self, training: Training, restarts: np.ndarray | None) -> None:
        self._run(CpuEngine, training, restarts)

    def _run(
        self,
        make_engine: Callable[[Config, InputScaling], Engine],
        given: Training,
        restarts: np.ndarray | None,
    ) -> None:
        self._check_settings(restarts)
        front_end, notes = front_end_for(self.orientation, plain(self.triples), self.channels_, given.X)
        self.notes_ += notes
        suited = ENCODERS[self.encoder].gain_spread if front_end.keeps_axes else 0
        spread = suited if self.gain_spread is None else self.gain_spread
        check_real("gain_spread", spread, 0, 0.5)
        varied = with_variation(with_rare_repeated(given), front_end, spread, self.seed_)
        streamed = self._streamed(self._pooled(varied))
        config = self._config(streamed, front_end)
        scaling = InputScaling.measure(config, given.X)
        self._note_gaps(self._pooled(varied), scaling)

        engine = make_engine(config, scaling)
        trainer = Trainer(engine, streamed, self.seed_)
        self.schedule(trainer)
        self.history_ = trainer.history
        self.saturations_ = dict(engine.saturations.counts) if isinstance(engine, CpuEngine) else {}

        model, examples, self.stage_ = engine.model(), None, None
        if self.quantizer == "trained":
            examples = encoded(model, varied, MOST_WINDOWS, self.seed_)
            model = trained_quantizer(model, self._pooled(examples), self.seed_)
        self.rehearsal_ = Rehearsal.of_training(model, self._pooled(given), self.seed_)
        if self.decision:
            examples = examples or encoded(model, varied, TESTED_WINDOWS, self.seed_)
            recordings = None if restarts is None else Recordings(restarts, self.background_, self.recall)
            self.stage_, notes = DecisionStage.learn(
                model, self.rehearsal_, given, examples, recordings, self.quantizer, self.seed_
            )
            self.notes_ += notes
        self._redeploy(model)

    def _check_settings(self, restarts: np.ndarray | None) -> None:
        check_choice("quantizer", self.quantizer, ("rounded", "trained"))
        check_choice("decision", self.decision, (True, False))
        if self.recall is not None:
            check_real("recall (a fraction)", self.recall, 0.01, 1)
            if restarts is None or self.background_ is None or not self.decision:
                raise InputError(
                    "recall trades events found against false alarms, so it needs a decision stage, and "
                    "recordings that were read with --background"
                )

    def _pooled[Set: (Training, Encoded)](self, windows: Set) -> Set:
        """As one domain, if the method keeps no model for each."""
        return windows if self.uses_domains else windows._replace(domains=np.zeros_like(windows.domains))

    def _config(self, streamed: Training, front_end: FrontEnd) -> Config:
        check_keys("datapath", self.datapath or {}, DATAPATH)
        return Config.create(
            head=self.head,
            encoder=self.encoder,
            encoder_options=plain(self.encoder_options),
            front_end=asdict(front_end),
            channels=streamed.X.shape[1],
            samples=streamed.X.shape[2],
            classes=len(self.classes_),
            domains=int(streamed.domains.max()) + 1,
            **plain({"dim": self.dim, "bits": self.bits, **(self.datapath or {})}),
        )

    def _note_gaps(self, training: Training, scaling: InputScaling) -> None:
        if constant := np.flatnonzero(scaling.gain == 0).tolist():
            self.notes_.append(f"channels {constant} (counting from 0) are constant and are ignored")
        for domain in np.unique(training.domains):
            if missing := np.delete(self.classes_, training.labels[training.domains == domain]).tolist():
                self.notes_.append(f"domain {self.domains_[domain]} has no windows of the classes {missing}")

    def _state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        state = {name: getattr(self, name) for name in self._SAVED}
        state["config"] = self.model_.config.to_dict()
        stage = self.stage_.to_arrays() if self.stage_ else {}
        return state, self.model_.to_arrays() | self.rehearsal_.to_arrays() | stage

    def _restore(self, state: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        config = Config.create(**state["config"])
        if (config.inputs, config.samples, config.classes) != (*self.window_shape_, len(self.classes_)):
            raise ValueError("the header disagrees with itself")
        self.__dict__.update({name: state[name] for name in self._SAVED})
        self._deploy(Model.from_arrays(config, arrays))
        self.rehearsal_ = Rehearsal.from_arrays(self.model_, arrays)
        self.stage_ = DecisionStage.from_arrays(self.model_, arrays)


def hardware_model(estimator: WindowClassifier, decide: bool | None = False) -> Model:
    """The trained model of a fixed-point HDC estimator, the only kind that hardware runs.

    It has the decision stage if `decide`. None means: if it was trained on whole recordings.
    """
    if not isinstance(estimator, HDClassifier):
        raise InputError(f"only HDC models run on the hardware, got the CNN {estimator.method!r}")
    check_is_fitted(estimator)
    _ = estimator.model_.config.class_bits
    return (
        estimator.deciding_model_ if (estimator._smooths if decide is None else decide) else estimator.model_
    )
