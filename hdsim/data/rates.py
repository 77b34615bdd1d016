"""Bringing every run to one sample rate."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.data.background import labels_at
from hdsim.data.names import listed
from hdsim.data.options import Options
from hdsim.data.windows import Run, Source, fill_short_gaps

#: Rates within this share of each other count as one, since no two devices agree exactly.
RATE_TOLERANCE = 0.03
#: Raising a rate by more than this factor would invent nearly every sample.
MOST_RAISED = 16
_FILTER_LOBES = 10


def is_other_rate(rate: float, expected: float, doubt: float = 0) -> bool:
    """Whether two rates differ by more than the tolerance, and the share by which `rate` may be wrong."""
    return abs(rate / expected - 1) > RATE_TOLERANCE + doubt


def at_one_rate(source: Source, options: Options) -> Source:
    """`source` at the model's rate, or else the rate asked for, or else that at which most was recorded."""
    own = source.rate or _usual_rate(source.runs)
    known = _trained_rate(options, own) or options.rate or own
    rate, unit = (known, "Hz") if known else (1, "times the usual rate")
    target = f"{known:g} Hz" if known else "that rate"
    if own and options.rate and is_other_rate(options.rate, rate):
        raise InputError(
            f"the model takes {rate:g} Hz, and {source.name} is resampled to that by its clock; "
            "leave out --rate"
        )
    rates = [run.rate or run.pace * (source.rate or options.rate or rate) for run in source.runs]
    odd = {place for place, run in enumerate(source.runs) if is_other_rate(rates[place], rate, run.doubt)}
    if not odd:
        return replace(source, rate=known)
    check_limit("unpacked bytes", sum(int(source.runs[i].values.nbytes * rate / rates[i]) for i in odd))

    runs, filled = [], 0
    added: Counter[str] = Counter()
    for place, run in enumerate(source.runs):
        run = run._replace(start=run.start + added[run.recording])
        if place in odd:
            if rate > MOST_RAISED * rates[place] and len(run.values) > MOST_RAISED:
                raise InputError(
                    f"{run.recording} was sampled at {rates[place]:.4g} {unit}, too slowly to give {target}; "
                    "leave it out, or if that rate is wrong, name the clock with its unit, as in time_ms"
                )
            length = len(run.values)
            places = np.arange(max(1, round(length * rate / rates[place]))) * (rates[place] / rate)
            values, count = sampled_at(run.values, places)
            label = run.label
            if isinstance(label, np.ndarray):
                label = labels_at(
                    label, nearest(np.arange(length), places), rates[place] / rate + 1, options.none_label
                )
            run, filled = run._replace(values=values, label=label), filled + count
            added[run.recording] += len(values) - length
        runs.append(run)
    found = sorted({float(f"{rates[place]:.3g}") for place in odd})
    names = dict.fromkeys(source.runs[place].recording for place in sorted(odd))
    spread = f"{found[0]:g}" if len(found) == 1 else f"between {found[0]:g} and {found[-1]:g}"
    note = f"resampled samples taken at {spread} {unit} to {target}, in {listed(names, 3)}"
    return replace(source, runs=runs, rate=known, notes=[*source.notes, note], filled=source.filled + filled)


def sampled_at(values: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, int]:
    """The signals at fractional rows, and how many missing values were filled first.

    What is too fast for the spacing of `places` is filtered out, so that it cannot pass for something slower.
    """
    spacing = (places[-1] - places[0]) / max(1, len(places) - 1)
    if spacing <= 1 + RATE_TOLERANCE and np.abs(places - places.round()).max() < 0.01:
        return nearest(values, places), 0
    from scipy import ndimage, signal

    values, filled = fill_short_gaps(values)
    result = np.full((values.shape[1], len(places)), np.nan, np.float32)
    rows = np.arange(len(values))
    for channel, new in zip(values.T, result, strict=True):
        missing = np.isnan(channel)
        if missing.all():
            continue
        whole = np.interp(rows, rows[~missing], channel[~missing]) if missing.any() else channel.astype(float)
        if spacing > 1 + RATE_TOLERANCE:
            reach = math.ceil(_FILTER_LOBES * spacing)
            taps = signal.firwin(2 * reach + 1, 1 / spacing)
            whole = signal.oaconvolve(np.pad(whole, reach, "reflect"), taps, "valid")
        with np.errstate(over="ignore"):
            new[:] = ndimage.map_coordinates(whole, [places], mode="nearest")
        new[nearest(missing, places)] = np.nan
    return result.T, filled


def nearest(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The rows of `values` that are nearest to fractional `places`."""
    return values[places.round().astype(int).clip(0, len(values) - 1)]


def _usual_rate(runs: Sequence[Run]) -> float | None:
    """The median rate over the time recorded. A tie goes to the lower, which invents nothing."""
    timed = sorted((run.rate, len(run.values) / run.rate) for run in runs if run.rate)
    if not timed:
        return None
    rates, seconds = np.array(timed).T
    return float(f"{rates[seconds.cumsum().searchsorted(0.499 * seconds.sum())]:.4g}")


def _trained_rate(options: Options, own: float | None) -> float | None:
    schema = options.schema or {}
    if own and (step := schema.get("step")) and step != 1:
        # Models of 0.2.0 hold their clock's step without its unit, which is some power of 1000.
        return float(f"{own * 1000 ** math.remainder(-math.log(step * own, 1000), 1):.3g}")
    return schema.get("rate")
