"""Sensor logs with one row for each sample: from files, folders or frames to unbroken runs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hdsim.core import progress
from hdsim.core.errors import InputError
from hdsim.data.dataset import NO_LABEL
from hdsim.data.logs.columns import NoSensors
from hdsim.data.logs.containers import TABLES, LogFile
from hdsim.data.logs.delimited import read_delimited
from hdsim.data.logs.folders import Origin, chosen_files, with_partitions
from hdsim.data.logs.frames import read_frame, read_parquet
from hdsim.data.logs.selection import in_one_order, with_sensors_only
from hdsim.data.logs.sensors import joined, refuse_stacked_sensors
from hdsim.data.logs.ticks import remembered_clock, usual_steps, with_shared_units
from hdsim.data.logs.tracks import Track, TrackReader
from hdsim.data.names import fold, listed
from hdsim.data.options import Options
from hdsim.data.rates import MOST_RAISED
from hdsim.data.windows import Run, Source

WINDOW = 128
_MOST_NOTES = 8
_REMEMBERED = ("label_column", "domain_column", "time_column", "columns", "skip_rows")


class _Failure(NamedTuple):
    name: str
    error: InputError
    figures: int  # lines that hold any, counted as far as a window's length


def read_logs(path: Path, options: Options) -> Source:
    """Read one file, or every log in a folder or an archive."""
    reader, notes = TrackReader(options), list[str]()
    window = (options.schema or {}).get("window") or options.window or WINDOW
    tracks: list[Track] = []
    failures: list[_Failure] = []
    doubtful = set()  # files of a kind that is often no log
    with ExitStack() as stack:
        for file, origin in progress.track(chosen_files(path, options, notes, stack), f"Reading {path.name}"):
            if file.kind not in TABLES and not options.pattern:
                doubtful.add(origin.name)
            if isinstance(outcome := _read_file(file, origin, reader, window, notes), Track):
                tracks.append(outcome)
            elif outcome.figures < window or origin.name in doubtful:
                failures.append(outcome)
            elif isinstance(outcome.error, NoSensors):
                failures.append(outcome._replace(figures=0))
            else:
                raise outcome.error
    return _source(
        path.absolute().name, _without_sidecars(tracks, failures, doubtful, window, notes), reader, notes
    )


def read_log_frame(frame: Any, options: Options) -> Source:
    """Read a pandas or Polars frame."""
    reader = TrackReader(options)
    return _source("frame", [reader.read(read_frame(frame), Origin("frame", {}))], reader, [])


def _read_file(
    file: LogFile, origin: Origin, reader: TrackReader, window: int, notes: list[str]
) -> Track | _Failure:
    text = None
    try:
        if file.kind == ".parquet":
            reader.options.refuse(["columns", "skip_rows"], "Parquet")
            table = read_parquet(file.content(), file.path)
        else:
            table = read_delimited(text := file.content(), file.path, reader.options)
        track = reader.read(with_partitions(table, origin.name, reader.options), origin)
    except InputError as error:
        figures = window if text is None else len(list(islice(re.finditer(rb"\d[^\r\n]*", text), window)))
        return _Failure(origin.name, error, figures)
    notes += table.notes
    return track


def _without_sidecars(
    tracks: list[Track], failures: list[_Failure], doubtful: set[str], window: int, notes: list[str]
) -> list[Track]:
    """Leave out files unlike the longest log, if they are too short to matter or of a doubtful kind."""
    main = max(tracks, key=len, default=None)
    worst = max(failures, key=lambda failure: failure.figures, default=None)
    if worst and (main is None or len(main) < worst.figures):
        raise worst.error
    assert main is not None
    if main.origin.name in doubtful:
        doubtful = set()
        if worst and worst.figures >= window:
            raise worst.error
    sidecars = [failure.name for failure in failures]
    for track in tracks:
        own, usual = {*map(fold, track.channels)}, {*map(fold, main.channels)}
        short = len(track) < (window if own & usual else max(window, len(main) / MOST_RAISED))
        if own != usual and not track.origin.sensor and (short or track.origin.name in doubtful):
            sidecars.append(track.origin.name)
    if sidecars:
        notes.append(f"left out files that are no logs of these sensors: {listed(sidecars, 6)}")
    return [track for track in tracks if track.origin.name not in sidecars]


def _source(name: str, tracks: list[Track], reader: TrackReader, notes: list[str]) -> Source:
    options, tally = reader.options, reader.tally
    if len(notes) > _MOST_NOTES + 1:
        notes = [*notes[:_MOST_NOTES], f"and {len(notes) - _MOST_NOTES - 1:,} more such notes", notes[-1]]
    if unused := dict.fromkeys(name for track in tracks for name in track.unused):
        notes.append(f"left out the columns {listed(unused)}")
    if not options.wanted_channels():
        tracks = with_sensors_only(tracks, notes, unlabelled_too=options.none_label == NO_LABEL)
    tracks, sensors, unjoined = with_shared_units(tracks, options), None, 0
    if tracks[0].origin.sensor:
        tracks, sensors, unjoined = _recordings(tracks, options, notes)
    else:
        refuse_stacked_sensors(tracks)
    tracks = in_one_order(tracks, options)

    gaps = Counter(span.times is None for track in tracks for span in track.spans if span.after_gap)
    breaks = "gaps in the count of samples" if tally["skips"] else "blank lines or headers between captures"
    counts = {
        "cut the recordings at {:,} gaps in time": gaps[False],
        f"cut the recordings at {{:,}} {breaks}": gaps[True],
        "made room for {:,} samples that the clock or counter shows were lost": tally["lost"],
        "dropped {:,} rows that were written twice": tally["twice"],
        "took {:,} values for glitches, being far beyond all others, and so as missing": tally["glitches"],
        "dropped {:,} samples at times that some sensor did not record": unjoined,
    }
    notes += [note.format(count) for note, count in counts.items() if count]
    notes += reader.labels.spellings.notes() + reader.subjects.spellings.notes()
    notes += reader.intervals.notes() if reader.intervals else []
    steps = usual_steps(tracks, options, notes)
    schema = {role: getattr(options, role) for role in _REMEMBERED} | {"sensors": sensors}
    return Source(
        name,
        list(_runs(tracks, steps, reader, notes)),
        tracks[0].channels,
        WINDOW,
        WINDOW // 2,
        notes=notes,
        schema=schema | remembered_clock(tracks, steps),
        unusable=unjoined,
        ordered=bool(options.wanted_channels() or options.columns),
    )


def _recordings(
    tracks: list[Track], options: Options, notes: list[str]
) -> tuple[list[Track], list[str], int]:
    """Each recording's sensors joined, the names of those sensors, and the samples that could not be used."""
    rows: Counter[str] = Counter()
    files: dict[str, dict[str, Track]] = defaultdict(dict)
    for track in tracks:
        rows[sensor := fold(track.origin.sensor or "")] += len(track) * bool(track.channels)
        files[track.origin.recording][sensor] = track
    fewest = 1 if options.wanted_channels() else max(1, max(rows.values()) / MOST_RAISED)
    sensors = [sensor for sensor in rows if rows[sensor] >= fewest]
    if not sensors:
        raise InputError(f"no file has any of the channels {listed(options.wanted_channels() or ())}")
    if idle := [sensor for sensor in rows if sensor not in sensors]:
        notes.append(f"left out the sensors {listed(idle)}, which have few samples or none of the channels")

    whole, partial, unjoined = [], [], 0
    for name, found in files.items():
        if found.keys() >= set(sensors):
            track, dropped = joined([found[sensor] for sensor in sensors])
            whole.append(track)
        else:
            dropped = max((len(found[sensor]) for sensor in sensors if sensor in found), default=0)
            partial += [name] * bool(dropped)
        unjoined += dropped
    if not whole:
        raise InputError(
            f"no recording has a file for each of the sensors {listed(sensors)}; "
            "the paths of a recording's files must differ only in {sensor}"
        )
    if partial:
        notes.append(f"left out recordings that lack a sensor's file: {listed(partial, 3)}")
    return whole, sensors, unjoined


def _runs(
    tracks: list[Track], steps: dict[str, float], reader: TrackReader, notes: list[str]
) -> Iterator[Run]:
    """The spans, cut at each change of label. For a model or a stream they stay whole."""
    labels, subjects = np.array(reader.labels.values(), object), reader.subjects.values()
    for_model, has_labels, has_subjects = bool(reader.options.schema), len(labels) > 1, len(subjects) > 1
    if for_model and has_subjects and not all(span.subject for track in tracks for span in track.spans):
        notes.append("ignored the subjects, as some rows have none")
        has_subjects = False
    for track in tracks:
        name, first, start = track.origin.name, track.spans[0], 0
        for what, others_have, own in (
            ("label", has_labels and not for_model, first.labels),
            ("subject", has_subjects, first.subject),
        ):
            if others_have and own is None:
                raise InputError(f"{name} gives no {what}, while other files do; add one to it")
        for span in track.spans:
            subject = subjects[span.subject or 0] if has_subjects else 1
            rate = 1 / (span.step * track.unit) if span.step and track.unit else None
            pace = steps[track.clock] / span.step if span.step and track.clock in steps else 1
            run = Run(span.values, None, subject, name, start, rate, span.doubt, span.after_gap, pace)
            if not has_labels:
                yield run
            elif reader.options.whole:
                yield run._replace(
                    label=labels[np.zeros(len(span.values), int) if span.labels is None else span.labels]
                )
            else:
                for rows, code in span.by_label():
                    yield run._replace(
                        values=span.values[rows],
                        label=labels[code],
                        start=start + rows.start,
                        after_gap=span.after_gap and not rows.start,
                    )
            start += len(span.values)
