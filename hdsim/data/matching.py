"""Bringing a data set into line with the model that is to run on it."""

from dataclasses import replace
from typing import Any

import numpy as np

from hdsim.core.errors import InputError
from hdsim.data.dataset import NO_LABEL, Dataset
from hdsim.data.names import Spellings, listed
from hdsim.data.options import Options
from hdsim.data.rates import is_other_rate


def for_model(data: Dataset, model: Any) -> Dataset:
    """`data` with its channels in a trained model's order, and its labels as the model spells them.

    A channel that `data` lacks is refused, as are windows at another sample rate. Channels go by position
    where `data` has no names, or where the model has none and their order is not just that of a file.
    """
    schema = model.schema_ or {}
    trained, rate = schema.get("channels"), data.schema.get("rate")
    if rate and schema.get("rate") and is_other_rate(rate, schema["rate"]):
        raise InputError(
            f"the model takes {schema['rate']:g} Hz, but the windows of {data.name} were cut at {rate:g} Hz; "
            "read them with load_data(..., schema=model.schema_), which resamples"
        )
    if not trained and not data.ordered and len(data.channels) > 1:
        raise InputError(
            f"the model was fitted on arrays, so it cannot tell in which order it takes the channels "
            f"{listed(data.channels)} of {data.name}; list them in that order with --channels"
        )
    if trained and data.schema["channels"] and trained != data.schema["channels"]:
        places = Options(schema=schema).pick_channels(data.channels, data.name)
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
    unknown = [label for label in spelled if label not in (*classes, NO_LABEL)]
    notes = [f"the model does not know the labels {listed(unknown)}, which count as errors"] * bool(unknown)
    return replace(data, y=np.array(spelled)[index], notes=tuple(dict.fromkeys([*data.notes, *notes])))
