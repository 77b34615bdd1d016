"""What HDC models and CNN rivals share as scikit-learn classifiers: input checks, labels and saving."""

import copy
import os
import secrets
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hdsim.core.checks import check_int
from hdsim.core.errors import InputError
from hdsim.core.plain import plain
from hdsim.core.windows import as_windows
from hdsim.model.file import write_model_file
from hdsim.training.examples import Training, checked_training


class WindowClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of windows that is told each training window's domain.

    After `fit`: `classes_`, `domains_`, `window_shape_`, `seed_`, `notes_` (what training could not use)
    and `schema_` (how the recordings were cut into windows, if they came from a reader).
    """

    method: ClassVar[str]
    #: Whether the method learns from unlabelled windows of the domain it is tested on.
    sees_target: ClassVar[bool] = False
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"domains": True}
    random_state: int | None
    seed_: int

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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _fit_by(
        self, fit: Callable[[Self, Training], None], X: ArrayLike, y: ArrayLike, domains: ArrayLike | None
    ) -> Self:
        """Train a copy, so that an error or an interrupt leaves this model as it was."""
        trained = copy.copy(self)
        training, classes, names = checked_training(X, y, domains)
        trained._begin(classes, names, training.X.shape[1:])
        trained.seed_ = _seed(self.random_state)
        fit(trained, training)
        self.__dict__ = trained.__dict__
        return self

    def _begin(self, classes: np.ndarray, domains: np.ndarray, window_shape: tuple[int, ...]) -> None:
        self.classes_, self.domains_, self.window_shape_ = classes, domains, tuple(window_shape)
        self.n_features_in_ = window_shape[0]
        self.notes_: list[str] = []
        self.schema_: dict[str, Any] | None = None

    def _checked(self, X: ArrayLike) -> np.ndarray:
        """`X` as windows of the trained shape. Subclasses check finiteness batch by batch."""
        check_is_fitted(self)
        windows = as_windows(X)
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

    def _fit(self, training: Training) -> None:
        raise NotImplementedError

    def _scores(self, windows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        raise NotImplementedError

    def _restore(self, state: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        raise NotImplementedError


def _seed(random_state: int | None) -> int:
    seed = secrets.randbits(32) if random_state is None else random_state
    check_int("random_state", seed, 0, 2**32 - 1)
    return int(seed)
