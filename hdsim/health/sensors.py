"""Which channels are the axes of one sensor."""

import re
from collections.abc import Sequence

AXES = "xyz"


def sensors_of(names: Sequence[str] | None, count: int) -> list[list[int]]:
    """The channels of each sensor: three whose names differ only in an x, y and z, or else a single one.

    Channels without names are taken three at a time, if that leaves none over.
    """
    if names is None:
        size = 1 if count % len(AXES) else len(AXES)
        return [list(range(first, first + size)) for first in range(0, count, size)]
    places = {name.casefold(): place for place, name in enumerate(names)}
    sensors, free = [], set(range(count))
    for name in places:
        for found in re.finditer(AXES[0], name):
            axes = [places.get(name[: found.start()] + axis + name[found.end() :], -1) for axis in AXES]
            if free.issuperset(axes):
                sensors.append(axes)
                free.difference_update(axes)
    return sorted(sensors + [[place] for place in free])
