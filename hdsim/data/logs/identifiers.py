"""Numeric columns that are no sensors. As channels they would give the labels away."""

import re

import numpy as np

from hdsim.data.names import listed
from hdsim.data.windows import Run

_IDENTIFIER = re.compile(
    r"(?<![a-z])(id|idx|index|code|no|nr|num|number|count|counter|seq|sequence|sample|frame|packet|row"
    r"|class|activity|target|trial|session|user|participant|time|timestamp|epoch|millis|micros"
    r"|person|volunteer|t|ts|ms|sec|secs|seconds|elapsed|uptime|clock|tick|ticks)(?![a-z])"
)
#: No sensor's reading rises this many times without a pause.
_CLOCK_TICKS = 500


def without_identifiers(
    runs: list[Run], channels: list[str], notes: list[str]
) -> tuple[list[Run], list[str]]:
    """Leave out each channel that never falls within a run, if its name or its values give it away.

    Other such channels stay, with a note.
    """
    steady = list(range(len(channels)))
    for run in runs:
        if len(run.values) > 1:
            # Most sensors fall at once. A missing value is no fall.
            for part in (run.values[:50], run.values):
                steady = [place for place in steady if not (part[1:, place] < part[:-1, place]).any()]
    left_out = [
        place
        for place in steady
        if _named_so(channels[place]) or _follows_the_label(runs, place) or _is_clock(runs, place)
    ]
    if 0 < len(left_out) < len(channels):
        names = listed(channels[place] for place in left_out)
        notes.append(f"left out the identifiers or counters {names}; to keep one, name it in --channels")
    else:
        left_out = []
    if doubtful := [channels[place] for place in steady if place not in left_out]:
        notes.append(
            f"the channels {listed(doubtful)} never fall within a run; "
            "if not sensors, leave them out with --channels"
        )
    if left_out:
        runs = [run._replace(values=np.delete(run.values, left_out, axis=1)) for run in runs]
    return runs, [name for place, name in enumerate(channels) if place not in left_out]


def _named_so(name: str) -> bool:
    return bool(_IDENTIFIER.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def _known(run: Run, place: int) -> np.ndarray:
    values = run.values[:, place]
    return values[np.isfinite(values)]


def _follows_the_label(runs: list[Run], place: int) -> bool:
    """Whether each label has one value, as with a code for it, or a 1 for one label and 0 for the rest."""
    pairs = {(run.label, value) for run in runs for value in np.unique(_known(run, place))[:2].tolist()}
    return len(pairs) == len({label for label, _ in pairs}) and len({value for _, value in pairs}) > 1


def _is_clock(runs: list[Run], place: int) -> bool:
    """Whether it rises at every step, or is a time since 1970, whose steps float32 cannot show."""
    known = [_known(run, place) for run in runs]
    rises = np.concatenate([values[1:] > values[:-1] for values in known])
    return len(rises) >= _CLOCK_TICKS and bool(rises.all() or np.concatenate(known).min() > 1e9)
