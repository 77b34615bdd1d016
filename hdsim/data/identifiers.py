"""Numeric columns that are no sensors. As channels they would give the labels away."""

import re

import numpy as np

from hdsim.data.names import listed
from hdsim.data.windows import Run

_IDENTIFIER = re.compile(
    r"(?<![a-z])(id|idx|index|code|no|nr|num|number|count|counter|seq|sequence|sample|frame|packet|row"
    r"|class|activity|target|trial|session|user|participant|time|timestamp|epoch|millis)(?![a-z])"
)


def without_identifiers(
    runs: list[Run], channels: list[str], notes: list[str]
) -> tuple[list[Run], list[str]]:
    """Leave out each channel that never falls within a run, if its name or the labels give it away.

    Other such channels stay, with a note.
    """
    steady = list(range(len(channels)))
    for run in runs:
        steady = [place for place in steady if (run.values[1:, place] >= run.values[:-1, place]).all()]
    left_out = [place for place in steady if _named_so(channels[place]) or _copies_the_label(runs, place)]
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


def _copies_the_label(runs: list[Run], place: int) -> bool:
    pairs = {(run.label, value) for run in runs for value in run.values[[0, -1], place].tolist()}
    return 1 < len(pairs) == len({label for label, _ in pairs}) == len({value for _, value in pairs})
