"""Which numeric columns behave like sensors. The others would give the label or the time away."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hdsim.data.logs.counters import rows_per_count
from hdsim.data.names import words
from hdsim.data.windows import LONGEST_FILL

LABEL_CODE, SUPPLY = "a code for the label", "a supply voltage"
SENSOR = re.compile(
    r"acc|accel(erometer|eration)?|gyr(o|oscope)?|mag(netometer|netic)?|gravity|e[cem]g|ppg|eda"
)
_IDENTIFIER = re.compile(
    "id|idx|index|code|no|nr|num|number|count|counter|seq|sequence|sample|frame|packet|row|class|activity"
    "|target|trial|session|user|participant|person|volunteer|time|timestamp|elapsed|ticks"
    "|year|month|day|hours?|minutes?|(milli|micro|nano)?sec(ond)?s?"
)
_HOUSEKEEPING = re.compile(
    "lat(itude)?|lon(gitude)?|lng|gps|altitude|satellites|hdop|accuracy"
    "|status|state|flags?|marker|charging|heap|calib(ration)?"
)
_BATTERY = re.compile("[uv]?batt?(ery)?(m?v|volt(age|s)?)?|a?v(cc|dd)[ah]?|vbus|vsys|supply")
# A sensor's own output may be called this too.
_VOLTAGE = re.compile("(milli)?volt(age|s)?|vin")
#: As shares of its level: a supply varies by less than the first, and a waveform by more than the second.
_SUPPLY_SWING, _FAINTEST_WAVE = 0.15, 0.005
# These vary as freely as any sensor.
_LINK = re.compile(r"(.* )?(rssi|checksum|crc)( .*)?|(dt|delta t(ime)?)( [mu]?s)?")
_AXIS = re.compile("[xyz]")
#: The share of rows that must follow a rule for the column to count as following it.
_NEARLY_ALL = 0.8
#: Over fewer rows, a sensor may well rise throughout.
FEWEST_TICKS = 100
_CODES_PER_LABEL = 4
#: Below this share of its level, a variation is mostly float32's rounding.
_FINEST = 4e-6
_GLANCE_RUNS, _GLANCE_ROWS = 6, 600


def why_no_sensor(name: str, runs: Sequence[np.ndarray], labels: Sequence[int]) -> str | None:
    """What a column is instead, given its values in each run and the runs' labels; None for a sensor."""
    codes = _CODES_PER_LABEL * len(set(labels))
    # A glance clears most sensors. Nothing is left out without a look at every row.
    some = slice(None, None, -(-len(runs) // _GLANCE_RUNS))
    glance = [run[:_GLANCE_ROWS] for run in runs[some]]
    if _count_distinct(np.concatenate(glance)) > 4 * codes and not _judge(name, glance, labels[some], 0):
        return None
    return _judge(name, runs, labels, codes)


@lru_cache(1 << 12)
def mentions(name: str, *kinds: re.Pattern[str]) -> bool:
    """Whether a word of `name` is of one of the `kinds`."""
    return any(kind.fullmatch(word) for word in words(name) for kind in kinds)


def ticks_evenly(values: np.ndarray, lag: int) -> bool:
    """Whether the values nearly always move by about the same amount over `lag` rows, and the same way."""
    moves = values[lag:] - values[:-lag]
    if len(moves) < 2 * lag or 0.2 < np.count_nonzero(moves > 0) / len(moves) < _NEARLY_ALL:
        return False
    moves.sort()
    tenth, low, high, last = moves[[len(moves) * part // 20 for part in (3, 5, 15, 17)]]
    return bool(tenth * last > 0 and high - low <= 0.5 * min(abs(low), abs(high)))


def _count_distinct(values: np.ndarray) -> int:
    ordered = np.sort(values)
    return 1 + int(np.count_nonzero(ordered[1:] > ordered[:-1]))


def _judge(name: str, runs: Sequence[np.ndarray], labels: Sequence[int], codes: int) -> str | None:
    known = [run.astype(float) for run in runs]
    if not np.isfinite(values := np.concatenate(known)).all():
        values = np.concatenate(known := [run[np.isfinite(run)] for run in known])
    if len(values) * (LONGEST_FILL + 2) < sum(map(len, runs)):
        return "nearly empty"
    steps = np.concatenate([run[1:] - run[:-1] for run in known])
    rises, falls = int(np.count_nonzero(steps > 0)), int(np.count_nonzero(steps < 0))
    changes, one_way = rises + falls, max(rises, falls) / max(1, rises + falls)
    whole = values[0].is_integer() and bool((values == values.round()).all())
    lively = changes > 0.1 * len(steps) and one_way < _NEARLY_ALL

    # Fractions are seldom codes, while a slow sensor may pass through just a few.
    each_row = np.repeat(labels, [len(run) for run in known]) if codes else None
    if each_row is not None and _codes_the_label(values, each_row, codes if whole else codes // 2):
        return LABEL_CODE
    if len(values) >= FEWEST_TICKS and (
        max(rises, falls) > 0.99 * len(steps)
        or (whole and one_way > 0.95 and changes >= 20)
        or (whole and rows_per_count(values) == 1)
        or (one_way > 0.6 and ticks_evenly(values, 1))
        or ticks_evenly(values, 16)
        or (one_way > 0.9 and ticks_evenly(values, 256))
    ):
        return "a counter or clock"
    if mentions(name, _IDENTIFIER) and whole and not lively:
        return "an identifier"
    level = abs(values.sum()) / len(values)
    if _LINK.fullmatch(" ".join(words(name))):
        return "battery, position or status"
    if mentions(name, _HOUSEKEEPING, _BATTERY):
        swing = _SUPPLY_SWING if mentions(name, _BATTERY) else 0.05
        if not (lively and (values.std() > swing * level or mentions(name, SENSOR, _AXIS))):
            return "battery, position or status"
    steady_voltage = mentions(name, _VOLTAGE) and values.std() < _SUPPLY_SWING * level
    if steady_voltage and not (mentions(name, SENSOR, _AXIS) or (lively and _has_waveform(values, level))):
        return SUPPLY
    if len(steps) and (
        _is_held(known, values, changes)
        or all(run.max() - run.min() < _FINEST * level for run in known if len(run))
    ):
        return "constant, or nearly so within runs"
    return None


def _has_waveform(values: np.ndarray, level: float) -> bool:
    """Whether values differ far more over some distances than over others, as noise and drift do not."""
    swings = [np.std(values[lag:] - values[:-lag]) for lag in (1, 2, 4, 8, 32, 128) if 2 * lag < len(values)]
    return bool(swings and max(swings) > max(1.5 * min(swings), _FAINTEST_WAVE * level))


def _is_held(runs: Sequence[np.ndarray], values: np.ndarray, changes: int) -> bool:
    """Whether each run keeps to one value, but for odd cells and a late start."""
    if changes > 2 * len(runs) + 2 + len(values) // 200:
        return False
    held = [np.unique(run, return_counts=True) for run in runs if len(run)]
    usual = {float(found[counts.argmax()]) for found, counts in held}
    # A slow sensor passes through values that no run stays at.
    others = _count_distinct(values) - len(usual)
    return others <= 3 and sum(int(counts.max()) for _, counts in held) >= _NEARLY_ALL * len(values)


def _codes_the_label(values: np.ndarray, labels: np.ndarray, codes: int) -> bool:
    """Whether a few values make up the column, and either they tell the label or the label tells them."""
    found, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    common = np.argsort(-counts)[:codes]
    if counts[common].sum() < 0.95 * len(values):
        return False
    rank = np.full(len(found), len(common))
    rank[common] = np.arange(len(common))
    pairs, together = np.unique(np.c_[rank[index], labels] @ [labels.max() + 1, 1], return_counts=True)
    for given, told in (sides := divmod(pairs, labels.max() + 1), sides[::-1]):
        best = np.zeros(given.max() + 1)
        np.maximum.at(best, given, together)
        blind = np.bincount(told, together).max()
        if blind < len(values) and best.sum() - blind >= _NEARLY_ALL * (len(values) - blind):
            return True
    return False
