"""The UEA and UCR archives' .ts format: one case a line, channels between colons, the label last."""

from pathlib import Path

import numpy as np

from hdsim.core.errors import InputError
from hdsim.core.limits import LIMITS
from hdsim.data.files import read_utf8
from hdsim.data.names import clean_name, listed, typed
from hdsim.data.options import Options
from hdsim.data.windows import Run, Source, check_shape, fill_short_gaps


def read_ts(path: Path, options: Options) -> Source:
    """Read each case as one window. Cases of other lengths are stretched to the longest, or to `window`."""
    lines = (
        (number, line)
        for number, raw in enumerate(read_utf8(path).splitlines(), 1)
        if (line := raw.decode().strip()) and line[0] not in "#%"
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
    classes = {clean_name(name) for name in tags["@classlabel"][1:]} if says("@classlabel", "true") else None

    cases: list[np.ndarray] = []
    labels = []
    for number, line in lines:
        series = line.split(":")
        try:
            if classes is not None:
                labels.append(clean_name(series.pop()))
                if labels[-1] not in classes:
                    raise ValueError(
                        f"the line ends in {listed(labels[-1:])}, which @classLabel does not list"
                    )
            if not series or (cases and len(series) != cases[0].shape[1]):
                raise ValueError(f"the case has {len(series)} channels, unlike the others")
            cases.append(_case(series))
            if says("@equallength", "true") and len(cases[-1]) != len(cases[0]):
                raise ValueError(f"the case has {len(cases[-1])} samples, though @equalLength is true")
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {str(error)[:200]}; correct or remove it") from None
    if not cases:
        raise InputError(f"{path} has no cases; they follow a line that says @data")

    if options.channels:
        places = options.pick_channels([str(place) for place in range(cases[0].shape[1])], str(path))
        cases = [case[:, places] for case in cases]
    lengths = {len(case) for case in cases}
    stretch = bool(options.window or len(lengths) > 1 or (options.schema or {}).get("stretch"))
    window = options.schema["window"] if options.schema and stretch else options.window or max(lengths)
    if window > (most := LIMITS["samples per window"]):
        raise InputError(f"{path} has cases of {window:,} samples; set --window to {most:,} or less")
    check_shape(str(path), len(cases), cases[0].shape[1], window, options)

    value_of = typed(classes or ())
    runs, filled, digits = [], 0, len(str(len(cases)))
    for index, case in enumerate(cases):
        if len(case) != window:
            case, count = fill_short_gaps(case)
            case = _stretched(case, window)
            filled += count
        runs.append(Run(case, value_of[labels[index]] if labels else None, 1, f"case {index + 1:0{digits}}"))
    notes = []
    if changed := sum(len(case) != window for case in cases):
        notes.append(f"resampled {changed:,} cases of {min(lengths)} to {max(lengths)} samples to {window}")
    if filled:
        notes.append(f"filled {filled:,} missing or infinite values before resampling")
    return Source(path.name, runs, None, window, window, notes=notes, schema={"stretch": stretch})


def _stretched(case: np.ndarray, window: int) -> np.ndarray:
    # A gap too long to fill loses the case, even if the new samples would miss it.
    if np.isnan(case).any():
        return np.full((window, case.shape[1]), np.nan, np.float32)
    places, samples = np.linspace(0, len(case) - 1, window), np.arange(len(case))
    return np.array([np.interp(places, samples, channel) for channel in case.T], np.float32).T


def _case(series: list[str]) -> np.ndarray:
    rows = [text.replace("?", "nan").split(",") for text in series]
    if len({len(row) for row in rows}) > 1:
        raise ValueError(f"the case's channels differ in length: {listed(map(len, rows))}")
    with np.errstate(over="ignore"):
        return np.array(rows, float).astype(np.float32).T
