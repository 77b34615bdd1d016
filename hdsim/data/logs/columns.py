"""Which columns of a table are its label, domain, time and channels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hdsim.core.errors import InputError
from hdsim.data.logs.cells import Table
from hdsim.data.names import fold, listed
from hdsim.data.options import Options, flag

_UNIT = r"([ _]?[(\[]?([mµμun]?s|secs?|seconds)[)\]]?)?"
# Earlier forms win. No column that has one of these names is taken for a channel.
_USUAL_NAMES = {
    "label_column": (r"labels?", r"label[ _]?id"),
    "domain_column": (r"domains?", r"subjects?", r"subject[ _]?id"),
    "time_column": (r"timestamp" + _UNIT, r"time" + _UNIT, r"date[ _]?time"),
}
_COMMENT = "(?:# ?)?"  # NumPy's savetxt, among others, puts this before a header
_INDEX = re.compile(r"|unnamed: \d+(\.\d+)?|__index_level_\d+__|index|level_0")


@dataclass(frozen=True)
class Columns:
    """Places in a table. A change in any of `subjects` ends a run; the first gives the domain."""

    label: int | None
    subjects: list[int]
    time: int | None
    channels: list[int]
    unused: list[int]


def is_known(name: str, options: Options) -> bool:
    """Whether `name` is one that hdsim, the caller or the model gives to a column."""
    asked = [*(_asked(role, options) or "" for role in _USUAL_NAMES), *(options.wanted_channels() or ())]
    key = fold(name)
    return key in map(str.casefold, asked) or any(
        _fits(form, key) for forms in _USUAL_NAMES.values() for form in forms
    )


def holds_names(name: str, options: Options) -> bool:
    """Whether the column `name` may hold labels or subjects, whose spelling counts even in numbers."""
    key = fold(name)
    return any(
        _fits(form, key) for role in ("label_column", "domain_column") for form in _forms(role, options)
    )


def find_columns(table: Table, options: Options, like: Sequence[str] | None) -> Columns:
    """Assign the columns. `like` names the channels of the files read so far, which this one must share."""
    keys = [fold(header) for header in table.headers]
    found = {role: _find(role, table, keys, options) for role in _USUAL_NAMES}
    indices = [place for place, key in enumerate(keys) if _INDEX.fullmatch(key)]
    found["time_column"] += [place for place in indices if table.is_dated(place)]
    reserved = {*indices, *(place for places in found.values() for place in places)}

    if options.wanted_channels():
        channels = options.pick_channels(table.headers, table.name)
        for role, places in found.items():
            if getattr(options, role) and places[0] in channels:
                raise InputError(f"{table.headers[places[0]]!r} cannot be both a channel and {flag(role)}")
    else:
        channels = [place for place in range(len(keys)) if place not in reserved and table.is_numeric(place)]
        names = [table.headers[place] for place in channels]
        if not names:
            raise InputError(
                f"{table.name} has no column of sensor values among {listed(table.headers)}; "
                "give each channel a named column, set apart by commas, semicolons or tabs"
            )
        if like and (odd := {*map(fold, like)} ^ {*map(fold, names)}):
            raise InputError(
                f"{table.name} and the files before it differ in the channels {listed(sorted(odd))}; "
                "name the shared ones with --channels"
            )
        chosen = Options(channels=like or list(dict.fromkeys(names))).pick_channels(names, table.name)
        channels = [channels[place] for place in chosen]

    labels, subjects, times = (
        [place for place in places if place not in channels] for places in found.values()
    )
    times = [place for place in times if not table.is_empty(place)]
    used = {*reserved, *channels}
    unused = [place for place in range(len(keys)) if place not in used]
    return Columns(next(iter(labels), None), subjects, next(iter(times), None), channels, unused)


def _asked(role: str, options: Options) -> str | None:
    return getattr(options, role) or (options.schema or {}).get(role)


def _forms(role: str, options: Options) -> list[str]:
    asked = _asked(role, options)
    return [*([re.escape(fold(asked))] if asked else []), *_USUAL_NAMES[role]]


def _fits(form: str, key: str) -> bool:
    return bool(re.fullmatch(_COMMENT + form, key))


def _find(role: str, table: Table, keys: list[str], options: Options) -> list[int]:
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
