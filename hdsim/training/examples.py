"""A training set: windows, with their labels and domains checked and numbered."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import DataConversionWarning

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.core.windows import as_windows
from hdsim.data import Dataset
from hdsim.data.dataset import NO_LABEL
from hdsim.data.names import Spellings, clean_name, listed


class Training(NamedTuple):
    """Checked windows, with labels and domains as indices into `classes_` and `domains_`."""

    X: np.ndarray
    labels: np.ndarray
    domains: np.ndarray


class Encoded(NamedTuple):
    """The same, with hypervectors in place of windows."""

    H: np.ndarray
    labels: np.ndarray
    domains: np.ndarray


def labels_of(data: Dataset) -> np.ndarray:
    if data.y is None:
        raise InputError(f"{data.name} has no labels; name their column with --label-column")
    if not data.has_label.all():
        raise InputError(f"some windows of {data.name} have no label; give data.labelled()")
    return data.y


def checked_training(
    X: ArrayLike, y: ArrayLike | None, domains: ArrayLike | None
) -> tuple[Training, np.ndarray, np.ndarray]:
    """The training set, its classes and its domains. Without `domains`, all windows are in domain 1."""
    windows = as_windows(X)
    classes, labels = _numbered(y, len(windows), "y")
    names, groups = _numbered(
        np.ones(len(windows), int) if domains is None else domains, len(windows), "domains"
    )
    if len(classes) < 2:
        raise InputError(
            f"training needs at least 2 classes, got one class, {classes.tolist()[0]!r}; add another"
        )
    check_limit("classes", len(classes))
    check_limit("domains", len(names))
    return Training(windows, labels, groups), classes, names


def with_labels(classes: np.ndarray, y: ArrayLike | None, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`classes` followed by any new ones in `y`, and `y` as `count` indices into them.

    Labels are compared as the readers would spell them, since one label that is text makes them all so.
    """
    names, indices = _numbered(y, count, "y")
    if NO_LABEL in names.tolist():
        raise InputError(
            f"y holds an empty label; leave those windows out, or give one of {listed(classes.tolist())}"
        )
    spell = Spellings().choose
    places = {spell(clean_name(str(label))): place for place, label in enumerate(classes.tolist())}
    exact = {label: place for place, label in enumerate(classes.tolist())}
    found = [exact.get(name, places.get(spell(clean_name(str(name))), -1)) for name in names.tolist()]
    numbers, new = np.array(found), np.less(found, 0)
    numbers[new] = len(classes) + np.arange(new.sum())
    check_limit("classes", len(classes) + new.sum())
    return np.array([*classes.tolist(), *names[new].tolist()]) if new.any() else classes, numbers[indices]


def _numbered(values: ArrayLike | None, count: int, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in order, and the place of each value among them."""
    if values is None:
        raise InputError(f"training requires {name} to be passed, but the target {name} is None")
    array = np.asarray(values)
    if array.shape == (count, 1):
        message = f"A column-vector {name} was passed when a 1d array was expected; use {name}.ravel()"
        warnings.warn(message, DataConversionWarning, stacklevel=2)
        array = array[:, 0]
    if array.shape != (count,):
        raise InputError(f"{name} must hold one value for each of the {count} windows, got {array.shape}")
    try:
        names, indices = np.unique(array, return_inverse=True)
    except TypeError:
        raise InputError(f"{name} must be all numbers or all text, with none missing") from None
    if (names != names).any():
        raise InputError(f"{name} holds NaN; label or drop those windows")
    return np.array(names.tolist()) if names.dtype.kind in "OUT" else names, indices
