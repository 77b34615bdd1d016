"""Which columns of a table are its label, domain and clock, and which may be channels."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hdsim.core.errors import InputError
from hdsim.data.logs.cells import Cells
from hdsim.data.logs.channels import FEWEST_TICKS, SENSOR, mentions, ticks_evenly
from hdsim.data.logs.counters import rows_per_count
from hdsim.data.logs.units import epoch_unit, stated_unit
from hdsim.data.names import NameBook, Spellings, fold, listed
from hdsim.data.options import Options, flag

_UNIT = r"([ _]?[(\[]?([mµμun]?s|secs?|seconds)[)\]]?)?"
# Earlier forms win. No column that has one of these names is taken for a channel.
_USUAL_NAMES = {
    "label_column": (r"labels?", r"label[ _]?id"),
    "domain_column": (r"domains?", r"subjects?", r"subject[ _]?id"),
    "time_column": (r"timestamp" + _UNIT, r"time" + _UNIT, r"date[ _]?time"),
}
_CLOCK_WORD = re.compile(r".*time.*|t|ts|epoch|elapsed|clock|ticks?|millis|micros|seconds|utc|unix")
_CLOCK_ROWS = 4000
_SOURCE = re.compile(r"(sensor|device|node|tag)[ _]?(id|name|type)?|type|source")
_MOST_SOURCES = 32
_COMMENT = "(?:[#%] ?)?"  # NumPy's savetxt, among others, puts this before a header
_INDEX = re.compile(r"|unnamed: \d+(\.\d+)?|__index_level_\d+__|index|level_0|_")


class NoSensors(InputError):
    """A table holds something other than samples, such as events or settings."""


@dataclass(frozen=True)
class Columns:
    """Places in a table. A change in any of `subjects` ends a run; the first gives the domain.

    `names` are those of the `channels`, with the sensor's name in front where a file holds one of several.
    """

    label: int | None
    subjects: list[int]
    time: int | None
    counters: dict[int, int]  # where there is no clock: each one's place, and the rows that it counts as one
    channels: list[int]
    names: list[str]
    unused: list[int]


def is_known(name: str, options: Options) -> bool:
    """Whether `name` is one that hdsim, the caller or the model gives to a column."""
    return fold(name) in map(fold, options.wanted_channels() or ()) or holds_names(
        name, options, _USUAL_NAMES
    )


def holds_names(
    name: str, options: Options, roles: Iterable[str] = ("label_column", "domain_column")
) -> bool:
    """Whether the column `name` may hold labels or subjects, whose spelling counts even in numbers."""
    return any(_fits("|".join(_forms(role, options)), fold(name)) for role in roles)


def find_columns(table: Cells, options: Options, sensor: str | None) -> Columns:
    """Assign the columns. Unless channels are asked for, all other numeric columns may be some."""
    keys = [fold(header) for header in table.headers]
    found = {role: _find(role, table, keys, options) for role in _USUAL_NAMES}
    indices = [place for place, key in enumerate(keys) if _INDEX.fullmatch(key)]
    found["time_column"] += [place for place in indices if table.is_dated(place)]
    reserved = {*indices, *(place for places in found.values() for place in places)}
    names = [
        header if not sensor or fold(sensor) in key else f"{sensor}_{header}"
        for header, key in zip(table.headers, keys, strict=True)
    ]

    if wanted := options.wanted_channels():
        if sensor:
            channels = [place for place, name in enumerate(names) if fold(name) in map(fold, wanted)]
        else:
            channels = options.pick_channels(names, table.name)
        for role, places in found.items():
            if getattr(options, role) and places[0] in channels:
                raise InputError(f"{table.headers[places[0]]!r} cannot be both a channel and {flag(role)}")
    else:
        channels = [place for place in range(len(keys)) if place not in reserved and table.is_numeric(place)]
        if not channels:
            raise NoSensors(
                f"{table.name} has no column of sensor values among {listed(table.headers)}; "
                "give each channel a named column, set apart by commas, semicolons, tabs or spaces"
            )

    labels, subjects, times = (
        [place for place in places if place not in channels] for places in found.values()
    )
    time = next((place for place in times if not table.is_empty(place)), None)
    counters = {}
    if time is None:
        taken = {*reserved, *(channels if wanted or len(channels) == 1 else ())}
        free = [place for place, key in enumerate(keys) if place not in taken]
        heads = _first_numbers(table, [*free, *(place for place in indices if keys[place] == "index")])
        time = _clock_by_behaviour(table, {place: heads[place] for place in free if place in heads})
        channels = [place for place in channels if place != time]
        if time is None:
            counters = {place: rows for place, head in heads.items() if (rows := rows_per_count(head))}
    for place, key in enumerate(keys):
        meant = place in reserved or (place in channels and (wanted or len(channels) == 1))
        if _SOURCE.fullmatch(key) and not meant:
            _refuse_mixed_sensors(table, place)
    used = {*reserved, *channels, time}
    unused = [place for place in range(len(keys)) if place not in used]
    return Columns(
        next(iter(labels), None), subjects, time, counters, channels, [names[i] for i in channels], unused
    )


def _refuse_mixed_sensors(table: Cells, place: int) -> None:
    """Stop if a column says which sensor each row is from: it names several, or its values take turns."""
    if table.is_numeric(place) and len(table.columns[place].unique()) > _MOST_SOURCES:
        return
    codes = table.codes(place, book := NameBook(Spellings()))
    names = book.names()[1:]
    turns = np.count_nonzero(codes[1:] != codes[:-1]) > max(FEWEST_TICKS, len(table) / _MOST_SOURCES)
    if sum(mentions(name, SENSOR) for name in names) > 1 or (turns and 1 < len(names) <= _MOST_SOURCES):
        raise InputError(
            f"{table.name} mixes the rows of the sensors {listed(names)}, by its column "
            f"{table.headers[place]!r}; save each in a file of its own, and put {{sensor}} in --pattern"
        )


def _first_numbers(table: Cells, places: list[int]) -> dict[int, np.ndarray]:
    """The first rows of those columns that hold numbers or times."""
    head, found = table.head(_CLOCK_ROWS), {}
    for place in places:
        with suppress(InputError):
            if head.is_numeric(place) or head.is_timed(place):
                times = head.times(place)
                found[place] = times[np.abs(times) < 1e30]
    return found


def _clock_by_behaviour(table: Cells, heads: dict[int, np.ndarray]) -> int | None:
    """The column that rises as a clock does. If named or written like a time, it may rise unevenly."""
    merits = {}
    for place, times in heads.items():
        header, steps = table.headers[place], times[1:] - times[:-1]
        if np.count_nonzero(steps > 0) < max(2, 4 * int(np.count_nonzero(steps < 0))):
            continue
        rising = steps[steps > 0]
        step = float(np.median(rising))
        known_unit = table.is_timed(place) or epoch_unit(step, times[0]) is not None
        named = mentions(header, _CLOCK_WORD)
        # A column that rises by one is a counter, which may wrap or start again without any time being lost.
        even = len(times) >= FEWEST_TICKS and step != 1 and ticks_evenly(times, 16)
        if known_unit or named or even:
            fine = 2 * len(rising) > len(steps)
            merits[place] = (fine, known_unit or (named and bool(stated_unit(header))), step != 1, named)
    return max(merits, key=merits.__getitem__, default=None)


def _forms(role: str, options: Options) -> tuple[str, ...]:
    asked = getattr(options, role) or (options.schema or {}).get(role)
    return (re.escape(fold(asked)), *_USUAL_NAMES[role]) if asked else _USUAL_NAMES[role]


@lru_cache(1 << 12)
def _fits(form: str, key: str) -> bool:
    return bool(re.fullmatch(f"{_COMMENT}(?:{form})", key))


def _find(role: str, table: Cells, keys: list[str], options: Options) -> list[int]:
    """The columns that could play `role`, best first."""
    asked, forms = getattr(options, role), _forms(role, options)
    if asked and not any(_fits(forms[0], key) for key in keys):
        raise InputError(
            f"{table.name} has no column {asked!r}; set {flag(role)} to one of {listed(table.headers, 40)}"
        )
    places: list[int] = []
    for form in forms:
        matches = [place for place, key in enumerate(keys) if _fits(form, key) and place not in places]
        if len(matches) > 1 and not places:
            raise InputError(
                f"{table.name} has the columns {listed(table.headers[place] for place in matches)}, "
                f"and any could be meant as {flag(role)}; rename all but one"
            )
        places += matches
    return places
