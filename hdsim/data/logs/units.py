"""The unit of a clock, as the seconds that it stands for."""

import math
import re

from hdsim.data.names import words

_UNITS = {
    1.0: r"s|secs?|seconds?",
    1e-3: r"ms|msecs?|millis|milliseconds?",
    1e-6: r"[uμ]s|usecs?|micros|microseconds?",
    1e-9: r"ns|nsecs?|nanos|nanoseconds?",
    60.0: r"mins?|minutes?",
    3600.0: r"hours?",
}
_USUAL_STEP = 0.02
_LONGEST_STEP = 60
_TICKS = {"tick", "ticks", "fine", "count", "counts", "counter", "cycles", "rtc"}
#: Outside these rates, a step in ms, us or ns is as likely to be one in other ticks.
_LIKELY_RATES = (18, 550)
_CRYSTAL_HZ, _FASTEST_ON_CRYSTAL = 32_768, 1100
_THIS_ERA = (1e9, 4e9)  # in seconds since 1970
_DAY, _SPREADSHEET_ERA = 86_400.0, (37_000, 72_000)  # in days since 1900


def stated_unit(header: str) -> float | None:
    """The unit that a name such as `time_ms` or `Elapsed (s)` gives."""
    named = (
        unit for word in words(header)[::-1] for unit, form in _UNITS.items() if re.fullmatch(form, word)
    )
    return next(named, None)


def epoch_unit(step: float, first: float) -> float | None:
    """The unit in which `first` is a date of our time, if `step` is then one that a logger would take."""
    if _SPREADSHEET_ERA[0] < first < _SPREADSHEET_ERA[1] and 0 < step * _DAY <= 2:
        return _DAY
    fitting = (unit for unit in _UNITS if unit <= 1 and _THIS_ERA[0] < first * unit < _THIS_ERA[1])
    return next((unit for unit in fitting if step * unit <= _LONGEST_STEP), None)


def clock_unit(header: str, step: float, first: float) -> float | None:
    """The unit of a column of numbers that usually moves by `step`; None if it may count rows or ticks."""
    if (stated := stated_unit(header)) or _TICKS & {*words(header)}:
        return stated
    unit = guessed_unit(step, first)
    dated = epoch_unit(step, first)
    # A count of 32 bits may look like seconds since 1970, but never like a finer date.
    if _fits_a_crystal(step) and dated in (None, 1):
        return None
    return unit if dated or unit == 1 or _LIKELY_RATES[0] < 1 / (step * unit) < _LIKELY_RATES[1] else None


def _fits_a_crystal(step: float) -> bool:
    """Whether `step` ticks of a watch crystal make a round rate, such as 10 or 1,024 Hz."""
    rate = _CRYSTAL_HZ / step
    round_rates = float(f"{rate:.2g}"), 2 ** round(math.log2(rate))
    return rate < _FASTEST_ON_CRYSTAL and any(math.isclose(rate, each, rel_tol=2e-4) for each in round_rates)


def guessed_unit(step: float, first: float) -> float:
    """The unit that makes the clock a date, or else the one of s, ms, us and ns that comes nearest 50 Hz."""
    return epoch_unit(step, first) or min(
        (unit for unit in _UNITS if unit <= 1),
        key=lambda unit: abs(math.log(step) + math.log(unit / _USUAL_STEP)),
    )
