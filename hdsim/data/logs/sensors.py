"""Files that each hold one sensor of a recording, which must be joined rather than stacked."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from hdsim.core.errors import InputError
from hdsim.data.logs.channels import SENSOR, mentions
from hdsim.data.logs.clock import smoothed
from hdsim.data.logs.folders import Origin
from hdsim.data.logs.tracks import Span, Track
from hdsim.data.logs.units import epoch_unit
from hdsim.data.names import words
from hdsim.data.rates import nearest, sampled_at

JOIN_THEM = "if they hold different sensors, put {sensor} in --pattern where their paths differ"
_MOST_COMPARED = 8
# These may also name an exercise, so they count only in files that cover the same times.
_PLACE_OR_SENSOR = re.compile(
    "wrist|ankle|chest|waist|hip|thigh|shin|phone|watch|orientation|rotation|quaternion|euler|compass|barometer"
)


class _Timed(NamedTuple):
    """A span, and the seconds at which its samples were taken."""

    span: Span
    seconds: np.ndarray
    step: float


def joined(tracks: Sequence[Track]) -> tuple[Track, int]:
    """One track at the fastest sensor's rate over the times that all cover, and the samples that drops."""
    origin = Origin(tracks[0].origin.recording, {})
    channels = [name for track in tracks for name in track.channels]
    if len(tracks) == 1:
        return replace(tracks[0], origin=origin), 0
    if any(track.spans[0].times is None for track in tracks):
        if len({tuple(len(span.values) for span in track.spans) for track in tracks}) > 1:
            raise InputError(
                f"the files {origin.name} differ in length, and have no clock to be joined by; "
                "name it with --time-column"
            )
        rows = zip(*(track.spans for track in tracks), strict=True)
        spans = [
            _merged(parts, parts[0], [span.values for span in parts], [s.labels for s in parts])
            for parts in rows
        ]
        return Track(origin, channels, spans, tracks[0].unit), 0

    unit = next((track.unit for track in tracks if track.unit), None)
    timed = [_in_order(track, track.unit or unit or 1) for track in tracks]
    lead = min(
        range(len(tracks)), key=lambda i: round(float(np.log(np.median([each.step for each in timed[i]]))), 1)
    )
    spans = []
    for first, last, parts in _overlaps(timed, -np.inf, np.inf):
        own = parts[lead]
        kept = slice(own.seconds.searchsorted(first), own.seconds.searchsorted(last, "right"))
        if not len(grid := own.seconds[kept]):
            continue
        values, labels = [], []
        for part in parts:
            places = np.interp(grid, part.seconds, np.arange(len(part.seconds)))
            low, high = int(places[0]), int(places[-1]) + 2
            values.append(
                own.span.values[kept]
                if part is own
                else sampled_at(part.span.values[low:high], places - low)[0]
            )
            labels.append(None if part.span.labels is None else nearest(part.span.labels, places))
        span = own.span._replace(times=grid, step=own.step, after_gap=bool(spans))
        spans.append(_merged([part.span for part in parts], span, values, labels))
    if not spans:
        raise InputError(
            f"the clocks of the files {origin.name} share no time; join them on one with --time-column"
        )
    track = Track(origin, channels, spans, unit and 1.0, "" if unit else tracks[lead].clock)
    longest = max(sum(len(each.seconds) * each.step for each in sensor) for sensor in timed)
    return track, max(0, round(longest / timed[lead][0].step) - len(track))


def refuse_stacked_sensors(tracks: Sequence[Track]) -> None:
    """Stop if files seem to be sensors of one recording, by their names or by covering the same times."""
    if len(tracks) < 2:
        return
    kinds: dict[frozenset[str], str] = {}
    alike: dict[Any, list[tuple[str, Track]]] = defaultdict(list)
    for track in tracks:
        name, fields = track.origin
        own = set(words(name)) - {word for value in fields.values() for word in words(value)}
        if kind := frozenset(word[:3] for word in own if SENSOR.fullmatch(word)):
            kinds.setdefault(kind, name)
        first = track.spans[0]
        if first.times is not None:
            whose = first.subject, None if first.labels is None else int(first.labels[0])
            for word in re.finditer(r"[^\W_]+", name):
                alike[name[: word.start()], name[word.end() :], whose].append((word[0], track))
    pairs = [list(kinds.values())[:2]] if len(kinds) > 1 else []

    together: dict[tuple[str, str], list[tuple[Track, Track]]] = defaultdict(list)
    for group in alike.values():
        for (one, track), (other, second) in combinations(group[:_MOST_COMPARED], 2):
            together[one, other].append((track, second))
    for (one, other), found in together.items():
        if _coincide(found, one, other):
            pairs.append([track.origin.name for track in found[0]])
    if pairs:
        raise InputError(
            f"{pairs[0][0]} and {pairs[0][1]} seem to be parts of one recording; {JOIN_THEM}, "
            "or {subject} if they are of different people"
        )


def _coincide(pairs: Sequence[tuple[Track, Track]], one: str, other: str) -> bool:
    """Whether files whose names differ in just these words cover the same times, and not by chance.

    Takes of one exercise often begin at zero and have one length, so the times alone are not enough.
    """
    first, second = np.array([[_extent(track) for track in pair] for pair in pairs]).transpose(1, 0, 2)
    slack = 0.1 * (first[:, 1] - first[:, 0])
    if (np.abs(first - second).max(axis=1) > slack).any():
        return False
    starts, ends = (1 + np.count_nonzero(np.diff(np.sort(times)) > slack.mean()) for times in first.T)
    named = all(mentions(word, SENSOR, _PLACE_OR_SENSOR) for word in (one, other))
    # Made-up logs often share a date to the last digit. Two sensors seldom do.
    dated = epoch_unit(0, first[0, 0]) and first[0, 0] != second[0, 0]
    return bool(starts > 1 or (words(one) != words(other) and (ends > 2 or named or dated)))


def _extent(track: Track) -> tuple[float, float]:
    first, last = track.spans[0].times, track.spans[-1].times
    assert first is not None and last is not None
    return first[0], last[-1]


def _in_order(track: Track, unit: float) -> list[_Timed]:
    """The spans that have a rate, in order of time, but for any that go over the same time again."""
    timed = []
    for span in track.spans:
        if span.step and span.times is not None:
            timed.append(_Timed(span, smoothed(span.times, span.step) * unit, span.step * unit))
    timed.sort(key=lambda each: each.seconds[0])
    kept, reached = [], -np.inf
    for each in timed:
        if each.seconds[0] > reached - 0.5 * (each.seconds[-1] - each.seconds[0]):
            kept.append(each)
            reached = each.seconds[-1]
    if sum(len(each.seconds) for each in kept) < 0.8 * len(track):
        raise InputError(
            f"the clock of {track.origin.name} starts again or stands still, so the file cannot be joined to "
            "other sensors; save each recording in files of its own"
        )
    return kept


def _overlaps(
    timed: Sequence[Sequence[_Timed]], first: float, last: float
) -> Iterator[tuple[float, float, list[_Timed]]]:
    """Each stretch between `first` and `last` that one span of every sensor covers, and those spans."""
    if not timed:
        yield first, last, []
        return
    for each in timed[0]:
        start, end = (
            max(first, each.seconds[0] - each.step / 2),
            min(last, each.seconds[-1] + 0.99 * each.step),
        )
        if start < end:
            for low, high, others in _overlaps(timed[1:], start, end):
                yield low, high, [each, *others]
            first = end


def _merged(
    parts: Sequence[Span], like: Span, values: list[np.ndarray], labels: list[np.ndarray | None]
) -> Span:
    return like._replace(
        values=np.hstack(values),
        labels=next((codes for codes in labels if codes is not None), None),
        subject=next((part.subject for part in parts if part.subject is not None), None),
    )
