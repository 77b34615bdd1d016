"""The UEA and UCR archives' .ts format: one case a line, channels between colons, the label last."""

from pathlib import Path
from typing import Any

import numpy as np

from hdsim.core.errors import InputError
from hdsim.core.limits import LIMITS
from hdsim.data.files import checked_utf8, read_bytes
from hdsim.data.names import clean_name, fold, listed, typed
from hdsim.data.options import Options
from hdsim.data.windows import LONGEST_FILL, Run, Source, check_shape, fill_short_gaps


def read_ts(path: Path, options: Options) -> Source:
    """Read each case as one window. Cases of other lengths are stretched to the longest, or to `window`."""
    cases, labels = _parse(path)
    if options.channels:
        places = options.pick_channels([str(place) for place in range(cases[0].shape[1])], str(path))
        cases = [case[:, places] for case in cases]
    if max(map(_padding, cases)) > LONGEST_FILL:
        cases = [case[: len(case) - _padding(case)] for case in cases]
    lengths = {len(case) for case in cases}
    stretch = bool(options.window or len(lengths) > 1 or (options.schema or {}).get("stretch"))
    window = options.schema["window"] if options.schema and stretch else options.window or max(lengths)
    if window > (most := LIMITS["samples per window"]):
        raise InputError(f"{path} has cases of {window:,} samples; set --window to {most:,} or less")
    check_shape(str(path), len(cases), cases[0].shape[1], window, options)

    runs, filled = [], 0
    for index, case in enumerate(cases):
        if len(case) != window:
            case, count = fill_short_gaps(case)
            case = _stretched(case, window)
            filled += count
        runs.append(Run(case, labels[index] if labels else None, 1, f"case {index + 1}"))
    notes = []
    if changed := sum(len(case) != window for case in cases):
        notes.append(f"resampled {changed:,} cases of {min(lengths)} to {max(lengths)} samples to {window}")
    if filled:
        notes.append(f"filled {filled:,} missing or infinite values before resampling")
    return Source(path.name, runs, None, window, window, notes=notes, schema={"stretch": stretch})


def _parse(path: Path) -> tuple[list[np.ndarray], list[Any]]:
    """Each case as (samples, channels), and the labels if there are any."""
    lines = (
        (number, line)
        for number, raw in enumerate(bytes(checked_utf8(read_bytes(path), path)).splitlines(), 1)
        if (line := raw.decode("utf-8-sig").strip()) and line[0] not in "#%"
    )
    tags: dict[str, list[str]] = {}
    for number, line in lines:
        tag, *values = line.split()
        if not tag.startswith("@"):
            raise InputError(f"{path}, line {number}: expected a tag such as @data, got {listed([line])}")
        if tag.lower() == "@data":
            break
        tags[tag.lower()] = values

    def says(tag: str, value: str) -> bool:
        return "".join(tags.get(tag, [])[:1]).lower() == value

    if says("@timestamps", "true") or says("@targetlabel", "true"):
        raise InputError(f"{path} has time stamps or regression targets; give plain series with class labels")
    labelled = says("@classlabel", "true")
    # The list of classes has spaces between them, even where a class has spaces in it.
    words = tags.get("@classlabel", [])[1:]
    listing = f" {' '.join(map(fold, words))} "
    spelling = {form(word): clean_name(word) for form in (fold, clean_name) for word in words}

    cases: list[np.ndarray] = []
    labels = []
    for number, line in lines:
        series = line.split(":") if labelled else line.removesuffix(":").split(":")
        try:
            if labelled:
                label = clean_name(series.pop())
                if f" {fold(label)} " not in listing or not label:
                    raise ValueError(f"the line ends in {listed([label])}, which @classLabel does not list")
                labels.append(spelling.get(label) or spelling.setdefault(fold(label), label))
            if not series or (cases and len(series) != cases[0].shape[1]):
                raise ValueError(f"the case has {len(series)} channels, unlike the others")
            cases.append(_case(series))
            if says("@equallength", "true") and len(cases[-1]) != len(cases[0]):
                raise ValueError(f"the case has {len(cases[-1])} samples, though @equalLength is true")
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {str(error)[:200]}; correct or remove it") from None
    if not cases:
        raise InputError(f"{path} has no cases; they follow a line that says @data")
    value_of = typed([*map(clean_name, words), *labels])
    return cases, [value_of[label] for label in labels]


def _stretched(case: np.ndarray, window: int) -> np.ndarray:
    # A gap too long to fill loses the case, even if the new samples would miss it.
    if np.isnan(case).any():
        return np.full((window, case.shape[1]), np.nan, np.float32)
    places, samples = np.linspace(0, len(case) - 1, window), np.arange(len(case))
    return np.array([np.interp(places, samples, channel) for channel in case.T], np.float32).T


def _padding(case: np.ndarray) -> int:
    """The samples at the end of a case that every channel lacks, as when cases were padded to one length."""
    return int(np.isnan(case[::-1]).all(axis=1).argmin()) if np.isnan(case[-1, 0]) else 0


def _case(series: list[str]) -> np.ndarray:
    lengths = [text.count(",") + 1 if text.strip() else 0 for text in series]
    if len(set(lengths)) > 1 or not lengths[0]:
        raise ValueError(f"the case's channels are empty or differ in length: {listed(lengths)}")
    rows = [text.replace("?", "nan") for text in series]
    return np.loadtxt(rows, np.float32, delimiter=",", comments=None, ndmin=2).T
