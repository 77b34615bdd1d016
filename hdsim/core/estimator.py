"""What HDC models and CNN rivals share as scikit-learn classifiers: input checks, labels and saving."""

import copy
import os
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.core.model_file import write_model_file
from hdsim.core.plain import plain
from hdsim.core.windows import as_windows, check_finite


class Training(NamedTuple):
    """Checked windows, with labels and domains as indices into `classes_` and `domains_`."""

    X: np.ndarray
    labels: np.ndarray
    domains: np.ndarray


def _index(values: ArrayLike, count: int, name: str) -> tuple[np.ndarray, np.ndarray]:
    array = np.asarray(values)
    if array.shape != (count,):
        raise InputError(f"{name} must hold one value for each of the {count} windows, got {array.shape}")
    try:
        names, indices = np.unique(array, return_inverse=True)
    except TypeError:
        raise InputError(f"{name} must be all numbers or all text, with none missing") from None
    if (names != names).any():
        raise InputError(f"{name} holds NaN; label or drop those windows")
    return np.array(names.tolist()), indices


class WindowClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of windows that is told each training window's domain.

    After `fit`: `classes_`, `domains_`, `window_shape_`, `notes_` (what training could not use) and
    `schema_` (how the recordings were cut into windows, if they came from a reader).
    """

    method: ClassVar[str]
    #: Whether the method learns from unlabelled windows of the domain it is tested on.
    sees_target: ClassVar[bool] = False
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"domains": True}

    def fit(self, X: ArrayLike, y: ArrayLike, domains: ArrayLike | None = None) -> Self:
        """Train on windows `X` with labels `y`. Without `domains`, all windows form one domain."""
        return self._fit_by(type(self)._fit, X, y, domains)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The label of each window. A tie goes to the first of `classes_`."""
        best = self.scores(X).argmax(axis=1)
        return self.classes_[best]

    def scores(self, X: ArrayLike) -> np.ndarray:
        """The score of each class for each window, (windows, classes)."""
        return self._scores(self._checked(X))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """`scores` by scikit-learn's convention, which gives two classes one column."""
        scores = self.scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def configuration(self) -> dict[str, Any]:
        """The method and its settings, as plain values."""
        return plain({"method": self.method, **self.get_params()})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `hdsim.load_model` reads."""
        check_is_fitted(self)
        state, arrays = self._state()
        header = {
            "method": self.method,
            "params": plain(self.get_params()),
            "classes": self.classes_.tolist(),
            "domains": self.domains_.tolist(),
            "window_shape": self.window_shape_,
            "notes": self.notes_,
            "schema": self.schema_,
            "state": plain(state),
        }
        write_model_file(path, header, arrays)

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """The model that `save` wrote as this header and these arrays."""
        model = cls(**header["params"])
        model._begin(np.array(header["classes"]), np.array(header["domains"]), header["window_shape"])
        model.notes_, model.schema_ = header["notes"], header["schema"]
        model._restore(header["state"], arrays)
        return model

    def _fit_by(
        self, fit: Callable[[Self, Training], None], X: ArrayLike, y: ArrayLike, domains: ArrayLike | None
    ) -> Self:
        """Train a copy, so that an error or an interrupt leaves this model as it was."""
        trained = copy.copy(self)
        fit(trained, trained._training(X, y, domains))
        self.__dict__ = trained.__dict__
        return self

    def _training(self, X: ArrayLike, y: ArrayLike, domains: ArrayLike | None) -> Training:
        windows = as_windows(X)
        check_finite(windows)
        classes, labels = _index(y, len(windows), "y")
        names, groups = _index(
            np.ones(len(windows), int) if domains is None else domains, len(windows), "domains"
        )
        if len(classes) < 2:
            raise InputError(
                f"training needs at least 2 classes, got only {classes[0].item()!r}; add another"
            )
        check_limit("classes", len(classes))
        check_limit("domains", len(names))
        self._begin(classes, names, windows.shape[1:])
        return Training(windows, labels, groups)

    def _known_labels(self, y: ArrayLike, count: int) -> np.ndarray:
        """`y` as indices into `classes_`."""
        names, indices = _index(y, count, "y")
        places = {label: place for place, label in enumerate(self.classes_.tolist())}
        if unknown := [name for name in names.tolist() if name not in places]:
            raise InputError(f"y must be among the classes {list(places)}, got {unknown[0]!r}; fit afresh")
        return np.array([places[name] for name in names.tolist()])[indices]

    def _begin(self, classes: np.ndarray, domains: np.ndarray, window_shape: tuple[int, ...]) -> None:
        self.classes_, self.domains_, self.window_shape_ = classes, domains, tuple(window_shape)
        self.n_features_in_ = window_shape[0]
        self.notes_: list[str] = []
        self.schema_: dict[str, Any] | None = None

    def _checked(self, X: ArrayLike) -> np.ndarray:
        """`X` as windows of the trained shape. Subclasses check finiteness batch by batch."""
        check_is_fitted(self)
        windows = as_windows(X)
        if windows.shape[1:] != self.window_shape_:
            raise InputError(
                "the model takes windows of {} channels by {} samples, got {} by {}".format(
                    *self.window_shape_, *windows.shape[1:]
                )
            )
        return windows

    def _fit(self, training: Training) -> None:
        raise NotImplementedError

    def _scores(self, windows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        raise NotImplementedError

    def _restore(self, state: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        raise NotImplementedError
