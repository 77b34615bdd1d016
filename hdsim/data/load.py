"""Choosing the reader for a source."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hdsim.core.errors import InputError
from hdsim.data.background import with_background
from hdsim.data.dataset import Dataset
from hdsim.data.options import Options
from hdsim.data.rates import at_one_rate
from hdsim.data.readers import published
from hdsim.data.readers.npz import read_npz
from hdsim.data.readers.uea import read_ts
from hdsim.data.windows import Run, Source, cut

_PUBLISHED: dict[str, Callable[[Path], Source]] = {
    "dsads": published.dsads,
    "uschad": published.uschad,
    "pamap2": published.pamap2,
}
_LOG_OPTIONS = ("label_column", "domain_column", "time_column", "pattern", "columns", "skip_rows", "labels")


def load_data(
    source: Any,
    *,
    label_column: str | None = None,
    domain_column: str | None = None,
    time_column: str | None = None,
    channels: Sequence[str] | str | None = None,
    window: int | None = None,
    hop: int | None = None,
    pattern: str | None = None,
    groups: int | None = None,
    rate: float | None = None,
    columns: Sequence[str] | str | None = None,
    skip_rows: int | None = None,
    labels: str | os.PathLike[str] | None = None,
    background: Any = None,
    stream: bool = False,
    schema: dict[str, Any] | None = None,
) -> Dataset:
    """Read `source` and cut it into windows. docs/data.md gives the rules.

    Args:
        source: `watch`; `dsads:PATH`, `uschad:PATH` or `pamap2:PATH`; a log, or a folder or archive of
            logs; an .npz or .ts file; or a pandas or Polars frame.
        label_column: the column of labels, if it is not named label.
        domain_column: the column of people or sites, if it is not named domain or subject.
        time_column: the clock, if the wrong column is taken for it.
        channels: the channels to keep, in order, as a list or with commas. Default: all that act as sensors.
        window: samples in a window. Default: 128, or what the data set's papers use.
        hop: samples from one window's start to the next. Default: half a window.
        pattern: takes labels, domains and sensors from paths, as in `{domain}/{label}_#.csv`.
        groups: makes this many domains out of the subjects, in order.
        rate: the rate to resample to, in Hz; of a log without a clock, the rate that it has.
        columns: names for the columns of a log without a header, as a list or with commas.
        skip_rows: lines to pass over at the top of each log.
        labels: a file with rows of start, end, label and, optionally, file.
        background: the label that means "none of these", or "" for rows without one. It implies `stream`.
        stream: keep recordings whole: a window lies at every hop, and has the label at its centre.
        schema: a trained model's `schema_`, to get the channels, rate and windows that it takes.

    Raises:
        InputError: naming the place and the remedy, if the source cannot be read without guessing.
    """
    return load_with_runs(
        source,
        label_column=label_column,
        domain_column=domain_column,
        time_column=time_column,
        channels=channels,
        window=window,
        hop=hop,
        pattern=pattern,
        groups=groups,
        rate=rate,
        columns=columns,
        skip_rows=skip_rows,
        labels=labels,
        background=background,
        stream=stream,
        schema=schema,
    )[0]


def load_with_runs(source: Any, **keywords: Any) -> tuple[Dataset, Sequence[Run]]:
    """What `load_data` gives, and the runs that it was cut from, if it was not cut already."""
    for name in ("channels", "columns"):
        if (given := keywords.get(name)) is not None:
            keywords[name] = [
                str(each).strip() for each in (given.split(",") if isinstance(given, str) else given)
            ]
    options = Options(**keywords)
    found = _read(source, options)
    if isinstance(found, Dataset):
        if options.stream:
            raise InputError(f"{found.name} holds cut windows, not recordings; leave out --stream")
        return with_background(found, options), ()
    found = at_one_rate(found, options)
    return with_background(cut(found, options), options), found.runs


def _read(source: Any, options: Options) -> Source | Dataset:
    if hasattr(source, "__arrow_c_stream__"):
        from hdsim.data.logs.read import read_log_frame

        options.refuse(["pattern", "columns", "skip_rows"], "a frame")
        return read_log_frame(source, options)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"data must be a name, a path, or a pandas or Polars frame, got {type(source).__name__}; "
            "give arrays of windows straight to a model's fit, or save them with numpy.savez"
        )

    name, _, place = str(source).partition(":")
    if source == "watch" or (name in _PUBLISHED and place):
        options.refuse(_LOG_OPTIONS, name)
        if name == "pamap2":  # The only one whose recordings hold more than one activity.
            whole = options.stream or options.background is not None or (options.schema or {}).get("stream")
            return _with_channels(published.pamap2(_existing(place), bool(whole)), options)
        return _with_channels(_PUBLISHED[name](_existing(place)) if place else published.watch(), options)

    path = _existing(source)
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix == ".npz":
        options.refuse(
            [*_LOG_OPTIONS, "window", "hop", "rate"], "an .npz file, whose windows are already cut"
        )
        return read_npz(path, options)
    if suffix == ".ts":
        options.refuse([*_LOG_OPTIONS, "hop", "rate"], "a .ts file")
        return read_ts(path, options)
    from hdsim.data.logs.read import read_logs

    return read_logs(path, options)


def _existing(place: str | os.PathLike[str]) -> Path:
    path = os.path.expanduser(place)  # noqa: PTH111 (unlike Path's, these two never raise)
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(
            f"there is no file or folder {path!r}; give a path, watch, dsads:PATH, uschad:PATH or pamap2:PATH"
        )
    return Path(path)


def _with_channels(source: Source, options: Options) -> Source:
    names = source.channels or ()
    places = options.pick_channels(names, source.name)
    if places == list(range(len(names))):
        return source
    runs = [run._replace(values=run.values[:, places]) for run in source.runs]
    return replace(source, runs=runs, channels=[names[place] for place in places])
