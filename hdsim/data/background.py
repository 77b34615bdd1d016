"""The class "none of these": what a device records between the things that it should notice."""

from dataclasses import replace

import numpy as np

from hdsim.core.errors import InputError
from hdsim.data.dataset import NO_LABEL, NONE_LABEL, Dataset
from hdsim.data.names import Spellings, listed
from hdsim.data.options import Options


def with_background(data: Dataset, options: Options) -> Dataset:
    """`data` with its background labelled, and named in its schema."""
    if (background := options.none_label) is None:
        return data
    if options.schema:
        found = background
    elif data.y is None:
        raise InputError(
            f"{data.name} has no labels to tell from a background; give --label-column or --labels"
        )
    else:
        found = _spelled(background, data.y, data.name)
    if found == NO_LABEL and data.y is not None and not data.has_label.all():
        data = replace(data, y=np.where(data.has_label, data.y, NONE_LABEL))
    return replace(data, schema=data.schema | {"background": found})


def labels_at(labels: np.ndarray, centres: np.ndarray, hop: float, background: object) -> np.ndarray:
    """The labels at `centres`, which lie at most `hop` apart.

    An event so short that it falls between two takes the nearer from the background.
    """
    found = labels[centres]
    if background is None or not len(centres):
        return found
    edges = np.r_[0, np.flatnonzero(labels[1:] != labels[:-1]) + 1, len(labels)]
    missed = centres.searchsorted(edges[:-1]) == centres.searchsorted(edges[1:])
    for first, stop in zip(edges[:-1][missed], edges[1:][missed], strict=True):
        middle = (first + stop) // 2
        after = centres.searchsorted(middle)
        near = min(
            {max(after - 1, 0), min(after, len(centres) - 1)}, key=lambda i: (abs(centres[i] - middle), i)
        )
        if (
            abs(centres[near] - middle) <= hop / 2
            and labels[first] != NO_LABEL
            and _is_label(found[near], background)
        ):
            found[near] = labels[first]
    return found


def _is_label(label: object, name: object) -> bool:
    """Whether `name`, as someone typed it, means `label`."""
    spellings = Spellings()
    return spellings.choose(str(label)) == spellings.choose(str(name).strip())


def _spelled(background: object, y: np.ndarray, name: str) -> object:
    labels = np.unique(y).tolist()
    if background == NO_LABEL and NO_LABEL not in labels:
        raise InputError(
            f"every window of {name} has a label, so none is background; give --background one of "
            f"{listed(labels)}, or leave it out"
        )
    for label in labels:
        if _is_label(label, background):
            return label
    named = listed(label for label in labels if label != NO_LABEL)
    raise InputError(
        f'{name} has no label {background!r}; give --background one of {named}, or "" for unlabelled rows'
    )
