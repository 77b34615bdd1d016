"""What HDC models and CNN rivals share as scikit-learn classifiers: input checks, labels and saving."""

import copy
import os
import secrets
import warnings
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hdsim.core.checks import check_int
from hdsim.core.errors import InputError, SensorWarning
from hdsim.core.plain import plain
from hdsim.core.windows import as_windows
from hdsim.data import Dataset, for_model
from hdsim.data.dataset import NO_LABEL, NONE_LABEL, background_of
from hdsim.data.events import NONE
from hdsim.data.names import typed
from hdsim.golden.decision import Decoder, settled
from hdsim.health.checks import Health, dead_reasons, dead_summary
from hdsim.health.units import Origins
from hdsim.methods.answers import Answers, Decision, Places, decision_of
from hdsim.methods.stream import Stream
from hdsim.model.file import write_model_file
from hdsim.training.examples import Training, checked_training, labels_of
from hdsim.training.screening import screened

#: Windows are an array, or a `Dataset`, whose channels are matched by name.
Windows = ArrayLike | Dataset
#: `predict` judges units by at most this many of its windows.
WARNING_WINDOWS = 32
ONLY_DOMAIN = 1  #: The domain of data that names none.
_NOT_IN_JSON = "MmS"  # dates, durations and bytes


#: Given windows and where stretches restart: the decoder's answers after each, its confidence and its reason.
type Judge = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, list[float | None], list[str | None]]]


class WindowClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of windows that is told each training window's domain.

    After `fit`: `classes_`, `domains_`, `window_shape_`, `seed_`, `notes_` (what training could not use),
    `health_` (what sound readings look like) and, from a `Dataset`, `schema_` (how it was read).
    """

    method: ClassVar[str]
    #: Whether the method learns from unlabelled windows of the domain it is tested on.
    sees_target: ClassVar[bool] = False
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"domains": True}
    random_state: int | None
    seed_: int

    def fit(self, X: Windows, y: ArrayLike | None = None, domains: ArrayLike | None = None) -> Self:
        """Train on a `Dataset`, or on windows `X` with labels `y` and, unless all are one, `domains`."""
        return self._fit_by(type(self)._fit, X, y, domains)

    def decide(self, X: Windows) -> Decision:
        """What a device should answer. Plainly wrong units are refused.

        The windows of a `Dataset` are decoded in order, and give events. Those of an array each stand alone.
        """
        answers, labels = self._answers(X), self.labels_
        if not isinstance(X, Dataset):
            return decision_of(answers, labels, [])
        places = Places(X.recordings, X.starts, X.restarts, X.X.shape[2], X.schema["hop"])
        return decision_of(answers, labels, places.events(answers.classes, labels))

    def stream(self, *, hop: int | None = None, recording: Any = None) -> Stream:
        """`decide` for samples as they come. `hop` is that of training; events carry `recording`."""
        check_is_fitted(self)
        if hop is None and not self.schema_:
            raise InputError("the model was fitted on arrays, so it knows no hop; call stream(hop=...)")
        return Stream(copy.copy(self), (self.schema_ or {})["hop"] if hop is None else hop, recording)

    def predict(self, X: Windows) -> np.ndarray:
        """A label for every window, each alone, with a `SensorWarning` for a dead channel or other units.

        A tie goes to the first of `classes_`.
        """
        windows = self._checked(X)
        labels = self.classes_[self._scores(windows).argmax(axis=1)]
        try:
            dead = self._dead(windows, {}, step=-(-len(windows) // WARNING_WINDOWS))
        except InputError as error:
            warnings.warn(str(error), SensorWarning, stacklevel=2)
        else:
            if dead.any():
                message = f"{dead_summary(dead, self.channels_)}; decide() gives them no label"
                warnings.warn(message, SensorWarning, stacklevel=2)
        return labels

    def score(self, X: Windows, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of `predict`. A `Dataset` brings its own labels."""
        check_is_fitted(self)
        if isinstance(X, Dataset) and y is None:
            X = for_model(X.labelled(), self)
            y = labels_of(X)
        as_text = self.classes_.dtype.kind == "U" and y is not None
        return super().score(X, np.asarray(y).astype(str) if as_text else y, sample_weight)

    def scores(self, X: Windows) -> np.ndarray:
        """The score of each class for each window, (windows, classes)."""
        return self._scores(self._checked(X))

    def check_health(self, X: Windows) -> list[str]:
        """Refuse plainly wrong units, and return a note of any dead channels."""
        dead = self._dead(self._checked(X), _origins(X))
        return [dead_summary(dead, self.channels_)] if dead.any() else []

    @property
    def channels_(self) -> list[str]:
        """The channels' names, or their numbers from 0 if training had none."""
        return (self.schema_ or {}).get("channels") or list(map(str, range(self.n_features_in_)))

    @property
    def background_(self) -> int | None:
        """The place in `classes_` of the class that means "none of these", if there is one."""
        classes, background = list(map(str, self.classes_.tolist())), background_of(self.schema_)
        return (
            classes.index(str(background)) if background is not None and str(background) in classes else None
        )

    @property
    def labels_(self) -> list[Any]:
        """`classes_` as the data wrote them: beside the text "none", whole numbers had to be text too."""
        labels = self.classes_.tolist()
        if (self.schema_ or {}).get("background") != NO_LABEL or self.classes_.dtype.kind != "U":
            return labels
        value_of = typed(set(labels) - {NONE_LABEL})
        return [value_of.get(label, label) for label in labels]

    def decision_function(self, X: Windows) -> np.ndarray:
        """`scores` by scikit-learn's convention: floats, and one column for two classes."""
        scores = self.scores(X)
        return (scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores).astype(np.float64)

    def configuration(self) -> dict[str, Any]:
        """The method and its settings, as plain values; once trained, with the seed that it used."""
        seed = getattr(self, "seed_", self.random_state)
        return plain({"method": self.method, **self.get_params(), "random_state": seed})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `hdsim.load_model` reads."""
        check_is_fitted(self)
        state, arrays = self._state()
        header = {
            "method": self.method,
            "params": plain(self.get_params()),
            "classes": _listed(self.classes_),
            "domains": _listed(self.domains_),
            "window_shape": self.window_shape_,
            "notes": self.notes_,
            "schema": self.schema_,
            "state": plain(state),
        }
        names = {"classes": self.classes_, "domains": self.domains_}
        arrays |= {name: values for name, values in names.items() if values.dtype.kind in _NOT_IN_JSON}
        write_model_file(path, header, arrays | (self.health_.to_arrays() if self.health_ else {}))

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """The model that `save` wrote as this header and these arrays."""
        model = cls(**header["params"])
        classes, domains = (arrays.pop(name, np.array(header[name])) for name in ("classes", "domains"))
        model._begin(classes, domains, header["window_shape"])
        model.notes_, model.schema_ = header["notes"], header["schema"]
        if health := {name: arrays.pop(name) for name in list(arrays) if name.startswith("health.")}:
            model.health_ = Health.from_arrays(model.n_features_in_, health)
        model._restore(header["state"], arrays)
        return model

    def __sklearn_is_fitted__(self) -> bool:
        """Spares every prediction a search through the attributes."""
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _fit_by(
        self,
        fit: Callable[[Self, Training, np.ndarray | None], None],
        X: Windows,
        y: ArrayLike | None,
        domains: ArrayLike | None,
    ) -> Self:
        """Train a copy, so that an error or an interrupt leaves this model as it was."""
        trained, schema, origins, restarts = copy.copy(self), None, {}, None
        if isinstance(X, Dataset):
            X = X.labelled() if y is None else X
            y, domains = labels_of(X) if y is None else y, X.domains if domains is None else domains
            restarts = X.restarts if X.schema.get("stream") else None
            schema, origins, X = X.schema, _origins(X), X.X
        training, classes, names = checked_training(X, y, domains)
        trained._begin(classes, names, training.X.shape[1:])
        trained.schema_, trained.seed_ = schema, _seed(self.random_state)
        training, trained.health_, trained.notes_ = screened(
            training, (schema or {}).get("channels"), origins or {"domain": names[training.domains]}
        )
        fit(trained, training, restarts)
        self.__dict__ = trained.__dict__
        return self

    def _begin(self, classes: np.ndarray, domains: np.ndarray, window_shape: tuple[int, ...]) -> None:
        self.classes_, self.domains_, self.window_shape_ = classes, domains, tuple(window_shape)
        self.n_features_in_ = window_shape[0]
        self.notes_: list[str] = []
        self.schema_: dict[str, Any] | None = None
        self.health_: Health | None = None

    def _check_units(self, windows: np.ndarray, origins: Origins, step: int = 1) -> None:
        """Refuse them if every `step`th window shows other units."""
        if self.health_:
            rows = np.arange(0, len(windows), step)
            self.health_.unit_check.refuse_others(windows, rows, self.channels_, origins)

    def _dead(self, windows: np.ndarray, origins: Origins | None = None, step: int = 1) -> np.ndarray:
        """Which channels of which windows are dead. Given their `origins`, their units must pass first."""
        if origins is not None:
            self._check_units(windows, origins, step)
        return self.health_.dead(windows) if self.health_ else np.zeros(windows.shape[:2], bool)

    def _answers(self, X: Windows) -> Answers:
        windows = self._checked(X)
        restarts = X.restarts if isinstance(X, Dataset) else np.ones(len(windows), bool)
        paths, confidence, reasons = self._judge()(windows, restarts)
        self._check_units(windows, _origins(X))
        return Answers(self._without_none(settled(paths, restarts)), confidence, reasons)

    def _without_none(self, answers: np.ndarray) -> np.ndarray:
        return np.where((answers == len(self.classes_)) | (answers == self.background_), NONE, answers)

    @property
    def _smooths(self) -> bool:
        """Whether later windows can change a window's answer."""
        return False

    def _judge(self) -> Judge:
        """Without a decision stage, the answer is the best class unless a channel is dead."""
        decoder = Decoder(np.zeros(len(self.classes_)), price=0)

        def judge(windows: np.ndarray, restarts: np.ndarray) -> tuple[np.ndarray, list, list]:
            scores, dead = self._scores(windows), self._dead(windows)
            paths = decoder.answers(
                np.zeros(scores.shape, np.int32), scores.argmax(axis=1), dead.any(axis=1), restarts
            )
            return paths, [None] * len(windows), dead_reasons(dead, self.channels_)

        return judge

    def _checked(self, X: Windows) -> np.ndarray:
        """`X` as windows of the trained shape. Subclasses check finiteness batch by batch."""
        check_is_fitted(self)
        windows = as_windows(for_model(X, self).X if isinstance(X, Dataset) else X)
        if windows.shape[1:] == self.window_shape_:
            return windows
        (channels, samples), (given_channels, given_samples) = self.window_shape_, windows.shape[1:]
        if samples == given_samples == 1:
            name = type(self).__name__
            raise InputError(
                f"X has {given_channels} features, but {name} is expecting {channels} features as input"
            )
        raise InputError(
            f"the model takes windows of {channels} channels by {samples} samples, "
            f"got {given_channels} by {given_samples}"
        )

    def _fit(self, training: Training, restarts: np.ndarray | None) -> None:
        """`restarts` is given if the windows lie at every hop of whole recordings."""
        raise NotImplementedError

    def _scores(self, windows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        raise NotImplementedError

    def _restore(self, state: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        raise NotImplementedError


def _origins(X: Windows) -> Origins:
    if not isinstance(X, Dataset):
        return {}
    named = set(X.people.tolist()) != {ONLY_DOMAIN}
    people = {"domain" if X.subjects is None else "subject": X.people} if named else {}
    return people | {"recording": X.recordings}


def _listed(names: np.ndarray) -> list[Any]:
    """Labels or domains as JSON holds them. Dates and bytes are also stored as arrays."""
    return [name if isinstance(name, str | int | float) else str(name) for name in names.tolist()]


def _seed(random_state: int | None) -> int:
    seed = secrets.randbits(32) if random_state is None else random_state
    check_int("random_state", seed, 0, 2**32 - 1)
    return int(seed)
