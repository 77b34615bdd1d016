"""Bringing a data set into line with the model that is to run on it."""

from dataclasses import replace
from typing import Any

import numpy as np

from hdsim.data.dataset import Dataset
from hdsim.data.names import Spellings, listed
from hdsim.data.options import Options


def for_model(data: Dataset, model: Any) -> Dataset:
    """`data` with its channels in a trained model's order, and its labels as the model spells them.

    Channels go by position where either side has no names. A channel that `data` lacks is refused.
    """
    trained = (model.schema_ or {}).get("channels")
    if trained and data.schema["channels"] and trained != data.schema["channels"]:
        places = Options(schema=model.schema_).pick_channels(data.channels, data.name)
        data = replace(data, X=data.X[:, places], schema=data.schema | {"channels": trained})
    if data.y is None:
        return data

    spellings = Spellings()

    def loose(label: Any) -> Any:
        # Whether 01 is read as a number depends on the other labels in its file.
        return int(label) if str(label).isdecimal() else spellings.choose(str(label))

    classes = model.classes_.tolist()
    exact, alike = {str(name): name for name in classes}, {loose(name): name for name in classes}
    labels, index = np.unique(data.y, return_inverse=True)
    spelled = [exact.get(str(label), alike.get(loose(label), label)) for label in labels.tolist()]
    unknown = [label for label in spelled if label not in classes]
    notes = [f"the model does not know the labels {listed(unknown)}, which count as errors"] * bool(unknown)
    return replace(data, y=np.array(spelled)[index], notes=tuple(dict.fromkeys([*data.notes, *notes])))
