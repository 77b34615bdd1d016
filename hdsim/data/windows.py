"""From unbroken runs of samples to a Dataset: missing values, windows and domains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.data.background import labels_at
from hdsim.data.dataset import NO_LABEL, Dataset
from hdsim.data.names import listed, natural_order
from hdsim.data.options import Options

#: The most consecutive missing values of one channel that are filled in.
LONGEST_FILL = 10


class Run(NamedTuple):
    """Evenly spaced samples of one subject, from `start` samples into a recording.

    `label` is that of the whole run or, where windows must not depend on labels, an array with that of each
    sample. The run's own clock gave `rate`, in Hz, give or take the share `doubt`. A clock without a unit
    gives only `pace`: how many times as fast as usual the run was sampled.
    """

    values: np.ndarray  # (samples, channels)
    label: Any
    subject: Any
    recording: str
    start: int = 0
    rate: float | None = None
    doubt: float = 0
    after_gap: bool = False
    pace: float = 1

    def lacks(self, what: str) -> bool:
        """Whether its "label" or "subject" was left empty, so that it gives no windows."""
        name = getattr(self, what)
        return isinstance(name, str) and name == NO_LABEL


@dataclass(frozen=True)
class Source:
    """What a reader found, with the windowing and the subjects' domains that it uses unless told."""

    name: str
    runs: Sequence[Run]
    channels: Sequence[str] | None
    window: int
    hop: int
    domain_of: Mapping[Any, int] | None = None
    notes: Sequence[str] = ()
    schema: Mapping[str, Any] = field(default_factory=dict)
    rate: float | None = None
    filled: int = 0  # missing values that were filled already
    unusable: int = 0  # samples that were dropped already, for the reasons in the notes
    ordered: bool = True


def cut(source: Source, options: Options) -> Dataset:
    """Cut every run into windows."""
    window, hop = _windowing(source, options)
    runs, notes = source.runs, list(source.notes)
    for what in ("label", "subject"):
        if rows := sum(len(run.values) for run in runs if run.lacks(what)):
            notes.append(f"dropped {rows:,} rows without a {what}")
            runs = [run for run in runs if not run.lacks(what)]
    if not runs:
        raise InputError(f"no row of {source.name} has both a label and a subject; fill them in")
    width = runs[0].values.shape[1]
    check_shape(
        source.name,
        sum(max(0, len(run.values) - window + hop) // hop for run in runs),
        width,
        window,
        options,
    )

    pieces, kept, starts = [], [], []
    filled, broken, short = source.filled, 0, 0
    for run in runs:
        if len(run.values) < window:
            short += 1
            continue
        values, first = run.values, np.arange(run.start, run.start + len(run.values) - window + 1, hop)
        usable: Any = slice(None)
        if not np.isfinite(values).all():
            values, count = fill_short_gaps(values)
            holes = np.r_[0, np.isnan(values).any(axis=1).cumsum()]
            usable = (holes[window:] == holes[:-window])[::hop]
            filled, broken = filled + count, broken + int((~usable).sum())
        shape, (row, column) = (len(first), width, window), values.strides
        pieces.append(as_strided(values, shape, (hop * row, column, row))[usable])
        starts.append(first[usable])
        kept.append(run)

    counts = [len(piece) for piece in pieces]
    _check_enough_is_left(source, runs, window, sum(counts) / max(1, sum(counts) + broken), options)
    if filled:
        notes.append(f"filled {filled:,} missing or infinite values by interpolation")
    if broken:
        notes.append(
            f"dropped {broken:,} windows that reach into over {LONGEST_FILL} missing values in a row"
        )
    if short:
        rows = sum(len(run.values) for run in runs if len(run.values) < window)
        notes.append(f"dropped {short:,} runs shorter than the window of {window} samples, {rows:,} in all")
    survivors = [run for run, count in zip(kept, counts, strict=True) if count]
    for what in ["subject"] if isinstance(runs[0].label, np.ndarray) else ["label", "subject"]:
        if lost := {getattr(run, what) for run in runs} - {getattr(run, what) for run in survivors}:
            notes.append(f"no window is left of {what} {listed(sorted(lost))}")

    X = np.concatenate(pieces, out=np.empty((sum(counts), width, window), np.float32))
    subjects = np.repeat([run.subject for run in kept], counts)
    domains, groups = assign_domains(subjects, options, source.domain_of)
    schema = {**make_schema(source.channels, window, hop, source.rate, groups, options), **source.schema}
    return Dataset(
        X=X,
        y=_labels(kept, starts, window, hop, options.none_label),
        domains=domains,
        recordings=np.repeat([run.recording for run in kept], counts),
        starts=np.concatenate(starts),
        name=source.name,
        schema=schema | {"stream": True} if options.stream or options.background is not None else schema,
        notes=tuple(notes),
        ordered=source.ordered,
        subjects=None if domains is subjects else subjects,
        stretches=np.repeat(np.arange(len(kept)), counts),
    )


def _labels(
    runs: Sequence[Run], starts: Sequence[np.ndarray], window: int, hop: int, background: Any
) -> np.ndarray | None:
    """The label at the centre of each window."""
    if not isinstance(runs[0].label, np.ndarray):
        return (
            None if runs[0].label is None else np.repeat([run.label for run in runs], list(map(len, starts)))
        )
    found = [
        labels_at(run.label, first - run.start + window // 2, hop, background)
        for run, first in zip(runs, starts, strict=True)
    ]
    labels = np.array(np.concatenate(found).tolist())
    return labels if labels.dtype.kind != "U" or (labels != NO_LABEL).any() else None


def _check_enough_is_left(
    source: Source, runs: Sequence[Run], window: int, unbroken: float, options: Options
) -> None:
    """Refuse to lose most of the samples. Those that were left without a label count as no loss.

    `unbroken` is the share of windows that lack no value.
    """
    lengths = np.array([len(run.values) for run in runs])
    long_enough = lengths[lengths >= window].sum() / lengths.sum()
    joined = lengths.sum() / (lengths.sum() + source.unusable)
    left, every = joined * long_enough * unbroken, sum(len(run.values) for run in source.runs)
    if left and (1 - left) * (lengths.sum() + source.unusable) <= (every + source.unusable) / 2:
        return
    if joined < long_enough and joined < unbroken:
        cause = "its sensors did not all record at the same times; leave one out with --pattern or --channels"
    elif long_enough <= unbroken:
        gaps = sum(run.after_gap for run in runs)
        remedy = "record for longer" if options.schema else "lower --window"
        cause = (
            f"a window needs {window} samples with one label, one subject and no gap in time, but its "
            f"{len(runs):,} runs, {gaps:,} of them after a gap, have about {int(np.median(lengths)):,} and "
            f"the longest has {lengths.max():,}; {remedy}, sort the rows by subject and time, "
            "or name the right clock with --time-column"
        )
    else:
        worst = int(np.sum([np.isfinite(run.values).sum(axis=0) for run in runs], axis=0).argmin())
        channel = source.channels[worst] if source.channels else worst
        cause = (
            f"windows reach into over {LONGEST_FILL} missing values in a row, mostly in the channel "
            f"{channel!r}; fill them, or leave it out with --channels"
        )
    raise InputError(f"{1 - left:.0%} of {source.name} would be dropped: {cause}")


def make_schema(
    channels: Sequence[str] | None,
    window: int,
    hop: int,
    rate: float | None,
    groups: dict[str, int] | None,
    options: Options,
) -> dict[str, Any]:
    """The part of a schema that every source has. Channels read for a model take the model's names."""
    names = (options.schema or {}).get("channels") or channels
    return {
        "channels": names and list(names),
        "window": int(window),
        "hop": int(hop),
        "rate": rate and float(rate),
        "groups": groups,
    }


def check_shape(name: str, windows: int, channels: int, samples: int, options: Options) -> None:
    """Refuse windows that are past a limit, or that the model to be run cannot take."""
    check_limit("channels", channels)
    check_limit("samples per window", samples)
    check_limit("values per window", channels * samples)
    check_limit("unpacked bytes", 4 * windows * channels * samples)
    trained = (options.schema or {}).get("channels")
    if trained and len(trained) != channels:
        raise InputError(
            f"the model takes the {len(trained)} channels {listed(trained)}, {name} gives {channels}"
        )
    if options.schema and samples != options.schema["window"]:
        raise InputError(
            f"the model takes windows of {options.schema['window']} samples, {name} has {samples}"
        )


def fill_short_gaps(values: np.ndarray) -> tuple[np.ndarray, int]:
    """Interpolate over short gaps, holding the nearest value at either end. Long ones become NaN."""
    values, filled = values.copy(), 0
    for channel in values.T:
        missing = ~np.isfinite(channel)
        channel[missing] = np.nan
        if missing.any() and not missing.all():
            known, unknown = np.flatnonzero(~missing), np.flatnonzero(missing)
            lengths = np.diff(np.r_[-1, known, len(channel)]) - 1
            short = unknown[np.repeat(lengths, lengths) <= LONGEST_FILL]
            channel[short] = np.interp(short, known, channel[known])
            filled += len(short)
    return values, filled


def assign_domains(
    subjects: np.ndarray, options: Options, domain_of: Mapping[Any, int] | None = None
) -> tuple[np.ndarray, dict[str, int] | None]:
    """Each window's domain, and the group of each subject if they were grouped.

    Subjects go into `options.groups` even groups, or else into those that the model was trained with, so that
    a domain's number means the same people. Failing both, `domain_of` or the subject gives the domain.
    """
    unique, index = np.unique(subjects, return_inverse=True)
    names, groups = unique.tolist(), (options.schema or {}).get("groups")
    if options.groups is not None:
        if options.groups > len(names):
            raise InputError(
                f"--groups must be at most the number of subjects, {len(names)}, got {options.groups}"
            )
        ordered = sorted(names, key=natural_order)
        groups = {str(name): place * options.groups // len(names) + 1 for place, name in enumerate(ordered)}
    if groups and any(str(name) in groups for name in names):
        return np.array([groups.get(str(name), f"subject {name}") for name in names])[index], groups
    return np.array([domain_of[name] for name in names])[index] if domain_of else subjects, None


def _windowing(source: Source, options: Options) -> tuple[int, int]:
    if options.schema:
        return options.schema["window"], options.hop or options.schema["hop"]
    if options.window in (None, source.window):
        return source.window, options.hop or source.hop
    assert options.window
    return options.window, options.hop or max(1, options.window // 2)
