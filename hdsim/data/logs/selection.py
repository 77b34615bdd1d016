"""Giving the tracks of all files the same channels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from hdsim.core.errors import InputError
from hdsim.data.logs.channels import LABEL_CODE, SUPPLY, why_no_sensor
from hdsim.data.logs.sensors import JOIN_THEM
from hdsim.data.logs.tracks import Track
from hdsim.data.names import fold, listed
from hdsim.data.options import Options


def with_sensors_only(tracks: list[Track], notes: list[str], *, unlabelled_too: bool) -> list[Track]:
    """Leave out the columns that do not behave like sensors, judging each by all the files that have it."""
    runs: dict[str, list] = defaultdict(list)
    labels: dict[str, list[int]] = defaultdict(list)
    names: dict[str, str] = {}
    for track in tracks:
        stretches = [(span.values[rows], code) for span in track.spans for rows, code in span.by_label()]
        if not unlabelled_too:  # Where some rows have labels, the others train nothing.
            stretches = [(values, code) for values, code in stretches if code] or stretches
        for place, key in enumerate(_keys(track)):
            names.setdefault(key, track.channels[place])
            runs[key] += [values[:, place] for values, _ in stretches]
            labels[key] += [code or 0 for _, code in stretches]
    reasons = {key: why for key in names if (why := why_no_sensor(names[key], runs[key], labels[key]))}
    if len(reasons) == len(names):  # nobody logs only a supply
        reasons = {key: why for key, why in reasons.items() if why != SUPPLY}
    if len(reasons) == len(names):
        reasons = {key: why for key, why in reasons.items() if why == LABEL_CODE}
        if len(reasons) == len(names):
            raise InputError(f"{listed(names.values())} only code the label; add the sensors' columns")
        notes.append(
            "no column behaves like a sensor; if these are none, choose the channels with --channels"
        )
    for reason in dict.fromkeys(reasons.values()):
        columns = dict.fromkeys(names[key] for key, why in reasons.items() if why == reason)
        notes.append(f"left out {listed(columns)} as {reason}; to keep a column, name it in --channels")
    return [_with(track, [i for i, key in enumerate(_keys(track)) if key not in reasons]) for track in tracks]


def in_one_order(tracks: list[Track], options: Options) -> list[Track]:
    """Put the channels in the order that was asked for, or else in that of the first track."""
    first = tracks[0]
    if not options.wanted_channels():
        for track in tracks[1:]:
            if odd := {*map(fold, first.channels)} ^ {*map(fold, track.channels)}:
                raise InputError(
                    f"{track.origin.name} and {first.origin.name} differ in the channels "
                    f"{listed(sorted(odd))}; name the shared ones with --channels or, {JOIN_THEM}"
                )
        options = Options(channels=list(dict.fromkeys(first.channels)))
    return [_with(track, options.pick_channels(track.channels, track.origin.name)) for track in tracks]


def _keys(track: Track) -> list[str]:
    """What identifies each column across files: its name, and how many of that name come before it."""
    seen: Counter[str] = Counter()
    keys = []
    for name in map(fold, track.channels):
        seen[name] += 1
        keys.append(f"{seen[name]} {name}")
    return keys


def _with(track: Track, places: Sequence[int]) -> Track:
    if list(places) == list(range(len(track.channels))):
        return track
    spans = [span._replace(values=span.values[:, places]) for span in track.spans]
    return replace(track, channels=[track.channels[place] for place in places], spans=spans)
