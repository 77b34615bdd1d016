"""Choosing the reader for a source."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hdsim.core.errors import InputError
from hdsim.data.dataset import Dataset
from hdsim.data.options import Options
from hdsim.data.readers import published
from hdsim.data.readers.npz import read_npz
from hdsim.data.readers.uea import read_ts
from hdsim.data.windows import Source, cut

_PUBLISHED = {"dsads": published.dsads, "uschad": published.uschad, "pamap2": published.pamap2}
_LOG_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet")
_LOG_OPTIONS = ("label_column", "domain_column", "time_column", "pattern")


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
    schema: dict[str, Any] | None = None,
) -> Dataset:
    """Read `source` and cut it into windows. docs/data.md gives the rules.

    Args:
        source: `watch`; `dsads:PATH`, `uschad:PATH` or `pamap2:PATH`; a .csv, .tsv or .parquet file or
            a folder of them; an .npz or .ts file; or a pandas or Polars frame.
        label_column: the column of labels, if it is not named label.
        domain_column: the column of people or sites, if it is not named domain or subject.
        time_column: the column in which to look for gaps, if it is not named time or timestamp.
        channels: the channels to keep, in order, as a list or with commas. Default: every numeric column.
        window: samples in a window. Default: 128, or what the data set's papers use.
        hop: samples from one window's start to the next. Default: half a window.
        pattern: takes labels and domains from paths, as in `{domain}/{label}_#.csv`.
        groups: makes this many domains out of the subjects, in order.
        schema: a trained model's `schema_`, to get the channels and windows that it takes.

    Raises:
        InputError: naming the place and the remedy, if the source cannot be read without guessing.
    """
    if isinstance(channels, str):
        channels = channels.split(",")
    options = Options(
        label_column=label_column,
        domain_column=domain_column,
        time_column=time_column,
        channels=None if channels is None else [str(name).strip() for name in channels],
        window=window,
        hop=hop,
        pattern=pattern,
        groups=groups,
        schema=schema,
    )
    if hasattr(source, "__arrow_c_stream__"):
        from hdsim.data.logs.read import read_log_frame

        options.refuse(["pattern"], "a frame")
        return cut(read_log_frame(source, options), options)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"data must be a name, a path, or a pandas or Polars frame, got {type(source).__name__}; "
            "give arrays of windows straight to a model's fit, or save them with numpy.savez"
        )

    name, _, place = str(source).partition(":")
    if source == "watch" or (name in _PUBLISHED and place):
        options.refuse(_LOG_OPTIONS, name)
        found = _PUBLISHED[name](_existing(place)) if place else published.watch()
        return cut(_with_channels(found, options), options)

    path = _existing(source)
    suffix = path.suffix.lower()
    if path.is_dir() or suffix in _LOG_SUFFIXES:
        from hdsim.data.logs.read import read_logs

        return cut(read_logs(path, options), options)
    if suffix == ".npz":
        options.refuse([*_LOG_OPTIONS, "window", "hop"], "an .npz file, whose windows are already cut")
        return read_npz(path, options)
    if suffix == ".ts":
        options.refuse([*_LOG_OPTIONS, "hop"], "a .ts file")
        return cut(read_ts(path, options), options)
    raise InputError(
        f"{path} must be a .csv, .tsv, .parquet, .npz or .ts file, or a folder; "
        "for a published data set's zip, put dsads:, uschad: or pamap2: before the path"
    )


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
