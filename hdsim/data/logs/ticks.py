"""Clocks that count ticks of unknown length. They give no rate, but show which runs are faster."""

from dataclasses import replace
from typing import Any

import numpy as np

from hdsim.core.errors import InputError
from hdsim.data.logs.tracks import Track
from hdsim.data.logs.units import guessed_unit
from hdsim.data.options import Options
from hdsim.data.rates import is_other_rate


def with_shared_units(tracks: list[Track], options: Options) -> list[Track]:
    """Give clocks the unit that one of the same name has in another log, or had in the model's."""
    units = {track.clock: track.unit for track in tracks if track.clock and track.unit}
    if not options.rate and (trained := (options.schema or {}).get("clock")):
        units.setdefault(trained["name"], trained["unit"])
    return [track if track.unit else replace(track, unit=units.get(track.clock)) for track in tracks]


def usual_steps(tracks: list[Track], options: Options, notes: list[str]) -> dict[str, float]:
    """For each clock without a unit, its step at the rate that `--rate` gives, or that the model takes."""
    schema, steps = options.schema or {}, {}
    for name in dict.fromkeys(track.clock for track in tracks if track.clock and not track.unit):
        spans = [span for track in tracks if track.clock == name for span in track.spans if span.step]
        own, lengths = np.array(sorted((span.step, len(span.values)) for span in spans)).reshape(-1, 2).T
        if not len(own):
            continue
        steps[name] = step = float(own[lengths.cumsum().searchsorted(lengths.sum() / 2)])
        trained, counts_rows = schema.get("clock") or {}, not is_other_rate(step, 1)
        if options.rate:
            notes.append(f"took {options.rate:g} Hz for the rate of the clock {name!r}, which has no unit")
        elif counts_rows:
            continue
        elif trained.get("name") == name and trained["step"]:
            steps[name] = trained["step"]
        elif not schema.get("rate"):
            notes.append(f"the rate is unknown, as the clock {name!r} has no unit; give it with --rate")
        elif is_other_rate(1 / (step * guessed_unit(step, 0)), schema["rate"]):
            raise InputError(
                f"the model takes {schema['rate']:g} Hz, but the clock {name!r} moves by {step:g} ticks of "
                "unknown length; give the log's rate with --rate"
            )
    return steps


def remembered_clock(tracks: list[Track], steps: dict[str, float]) -> dict[str, Any]:
    """What a schema needs to read the same device's ticks again; nothing for a clock in seconds."""
    main = max(tracks, key=len)
    step = steps.get(main.clock)
    counts_ticks = is_other_rate(step, 1) if step else main.clock and main.unit not in (None, 1)
    return {"clock": {"name": main.clock, "unit": main.unit, "step": step}} if counts_ticks else {}
