"""What an HDC estimator does to suit a new person."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from hdsim.core.errors import InputError
from hdsim.data import Dataset, for_model
from hdsim.data.names import listed
from hdsim.methods.deciding import DecidingClassifier
from hdsim.methods.estimator import Windows
from hdsim.training.adaptation import FEWEST_BLENDED
from hdsim.training.examples import labels_of, with_labels
from hdsim.training.new_classes import with_new_classes

_WAITING = "adapt has changed nothing yet"


class AdaptingClassifier(DecidingClassifier):
    def adapt(self, X: Windows) -> Self:
        """Adapt the class memory to one new person from unlabelled windows, adding to earlier calls.

        Nothing changes until every class has been seen; until then, a warning and `notes_` say so.
        """
        windows = self._checked(X)
        self._learn_from(windows[self._sound(windows)], None)
        self.notes_ = [note for note in self.notes_ if not note.startswith(_WAITING)]
        if awaited := self.classes_[self.rehearsal_.awaited].tolist():
            self.notes_.append(f"{_WAITING}: it has seen too little of the classes {listed(awaited)}")
            warnings.warn(self.notes_[-1], stacklevel=2)
        else:
            self._note("adapted to unlabelled windows")
        return self

    def partial_fit(self, X: Windows, y: ArrayLike | None = None, classes: ArrayLike | None = None) -> Self:
        """Adapt the trained class memory to one new person from labelled windows, adding to earlier calls.

        `fit` must come first. A label that it did not see becomes a new class, at the end of `classes_`.
        `classes`, which scikit-learn passes, may name only those and the ones in `y`.
        """
        check_is_fitted(self)
        if isinstance(X, Dataset) and y is None:
            X = for_model(X.labelled(), self)
            y = labels_of(X)
        windows, old = self._checked(X), len(self.classes_)
        grown, labels = with_labels(self.classes_, y, len(windows))
        if classes is not None and len(
            unshown := with_labels(grown, classes, np.size(classes))[0][len(grown) :]
        ):
            raise InputError(
                f"classes names {listed(unshown.tolist())}, of which there is no window; leave it out"
            )
        sound = self._sound(windows)
        new = sound & (labels >= old)
        if (few := np.bincount(labels[new], minlength=len(grown))[old:] < FEWEST_BLENDED).any():
            raise InputError(
                f"a new class needs at least {FEWEST_BLENDED} sound windows, and "
                f"{listed(grown[old:][few].tolist())} has fewer; give more, or one of the labels "
                f"{listed(self.classes_.tolist())}"
            )
        if new.any():
            model, self.rehearsal_ = with_new_classes(
                self.model_, self.rehearsal_, windows[new], labels[new], self.seed_
            )
            self.classes_, self.stage_ = grown, self.stage_ and self.stage_.with_classes(len(grown))
            self._redeploy(model)
            self._note(f"added the classes {listed(grown[old:].tolist())}")
        if (familiar := sound & ~new).any():
            self._learn_from(windows[familiar], labels[familiar])
            self._note("adapted to labelled windows")
        return self

    def _sound(self, windows: np.ndarray) -> np.ndarray:
        """Which windows have no dead channel."""
        sound = ~self._dead(windows, {}).any(axis=1)
        if not sound.any():
            raise InputError("every window has a dead channel, so there is nothing to adapt to")
        return sound

    def _learn_from(self, windows: np.ndarray, labels: np.ndarray | None) -> None:
        rehearsal = self.rehearsal_.with_windows(self.model_, windows, labels)
        model, self.rehearsal_ = rehearsal.adapted(self.model_, self.seed_), rehearsal
        if model:
            self._redeploy(model)

    def _note(self, note: str) -> None:
        self.notes_ = list(dict.fromkeys([*self.notes_, note]))
