"""How the sensors may be worn: which channels are vectors, and the front end that suits them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hdsim.core.checks import check_choice
from hdsim.core.errors import InputError
from hdsim.data.names import listed
from hdsim.data.triples import units_of
from hdsim.model.front_end import FrontEnd
from hdsim.model.generator import shuffled

ORIENTATIONS = ("fixed", "roughly-fixed", "any")
#: A triple whose mean is this many times its deviation would be left too few bits by a gain around zero.
STILL = 8
_JUDGED_WINDOWS = 256


def units_among(names: Sequence[str], triples: Any) -> FrontEnd:
    """The units that `triples` lists by name or number, or if it is None those that `names` show."""
    if triples is None:
        return FrontEnd(tuple(map(tuple, units_of(names))))
    if not (isinstance(triples, list | tuple) and all(isinstance(unit, list | tuple) for unit in triples)):
        raise InputError(
            f'triples must hold a list for each unit, as in [["ax", "ay", "az"]], got {triples!r}'
        )
    places = {str(place): place for place in range(len(names))}
    places |= {name.casefold(): place for place, name in enumerate(names)}
    places |= {name: place for place, name in enumerate(names)}

    def place(channel: Any) -> Any:
        if not isinstance(channel, str):
            return channel
        if (found := places.get(channel, places.get(channel.casefold()))) is None:
            raise InputError(f"triples names the channel {channel!r}, but the data has {listed(names)}")
        return found

    front_end = FrontEnd(tuple(tuple(map(place, unit)) for unit in triples))
    front_end.check(len(names))
    return front_end


def front_end_for(
    orientation: str, triples: Any, names: Sequence[str], X: np.ndarray
) -> tuple[FrontEnd, list[str]]:
    """The front end, and notes on what was found by name but is not taken for a vector."""
    check_choice("orientation", orientation, ORIENTATIONS)
    found = units_among(names, triples)
    if orientation == "fixed":
        return FrontEnd(), ["the orientation is 'fixed', so training does not use the triples"] * bool(
            triples
        )
    units: dict[int, tuple[int, ...]] = {}
    notes, some = [], X[shuffled(0, 0, len(X))[:_JUDGED_WINDOWS]]
    for triple in found.triples:
        if doubt := triples is None and _doubt(some[:, triple.axes], orientation):
            axes = listed([names[channel] for channel in triple.axes])
            notes.append(f"{axes} {doubt}, so they are not turned as a vector; --triples overrides this")
        else:
            units[triple.unit] = units.get(triple.unit, ()) + triple.axes
    if orientation == "any" and not units:
        cause = notes[0] if notes else f"none is found among {listed(names)}; state them with --triples"
        raise InputError(f"the orientation 'any' needs x, y, z triples, but {cause}")
    front_end = FrontEnd(tuple(units.values()), keeps_axes=orientation != "any")
    if orientation == "any" and (others := [names[channel] for channel in front_end.kept(len(names))]):
        notes.append(f"{listed(others, 6)} are in no triple, and are taken not to depend on orientation")
    return front_end, notes


def _doubt(readings: np.ndarray, orientation: str) -> str | None:
    mean, deviation = readings.mean(axis=(0, 2), dtype=float), readings.std(axis=(0, 2), dtype=float)
    if not deviation.all():
        return "include a constant"
    if readings.min() >= 0:
        return "are never negative, as if their zero were offset"
    if orientation != "any" and np.linalg.norm(mean) > STILL * np.linalg.norm(deviation):
        return "hardly move"
    return None
