"""Which numeric columns behave like sensors. The others would give the label or the time away."""

import re
from collections.abc import Sequence

import numpy as np

from hdsim.data.names import words
from hdsim.data.windows import LONGEST_FILL

LABEL_CODE = "a code for the label"
SENSOR = re.compile(
    r"acc|accel(erometer|eration)?|gyr(o|oscope)?|mag(netometer|netic)?|gravity|e[cem]g|ppg|eda"
)
_IDENTIFIER = re.compile(
    "id|idx|index|code|no|nr|num|number|count|counter|seq|sequence|sample|frame|packet|row|class|activity"
    "|target|trial|session|user|participant|person|volunteer|time|timestamp|elapsed|ticks"
    "|year|month|day|hours?|minutes?|(milli|micro|nano)?sec(ond)?s?"
)
_HOUSEKEEPING = re.compile(
    "v?batt?(ery)?|lat(itude)?|lon(gitude)?|lng|gps|altitude|satellites|hdop|accuracy"
    "|status|state|flags?|marker|charging|vcc|vdd|vbus|heap|calib(ration)?"
)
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
    if len(np.unique(np.concatenate(glance))) > 4 * codes and not _judge(name, glance, labels[some], 0):
        return None
    return _judge(name, runs, labels, codes)


def mentions(name: str, *kinds: re.Pattern[str]) -> bool:
    """Whether a word of `name` is of one of the `kinds`."""
    return any(kind.fullmatch(word) for word in words(name) for kind in kinds)


def ticks_evenly(values: np.ndarray, lag: int) -> bool:
    """Whether the values nearly always move by about the same amount over `lag` rows, and the same way."""
    moves = np.sort(values[lag:] - values[:-lag])
    if len(moves) < 2 * lag:
        return False
    tenth, low, high, last = moves[[len(moves) * part // 20 for part in (3, 5, 15, 17)]]
    return bool(tenth * last > 0 and high - low <= 0.5 * min(abs(low), abs(high)))


def _judge(name: str, runs: Sequence[np.ndarray], labels: Sequence[int], codes: int) -> str | None:
    known = [run[np.isfinite(run)].astype(float) for run in runs]
    values = np.concatenate(known)
    if len(values) * (LONGEST_FILL + 2) < sum(map(len, runs)):
        return "nearly empty"
    steps = np.concatenate([run[1:] - run[:-1] for run in known])
    rises, falls = int(np.count_nonzero(steps > 0)), int(np.count_nonzero(steps < 0))
    changes, one_way = rises + falls, max(rises, falls) / max(1, rises + falls)
    whole = bool((values == values.round()).all())
    lively = changes > 0.1 * len(steps) and one_way < _NEARLY_ALL

    # Fractions are seldom codes, while a slow sensor may pass through just a few.
    each_row = np.repeat(labels, [len(run) for run in known]) if codes else None
    if each_row is not None and _codes_the_label(values, each_row, codes if whole else codes // 2):
        return LABEL_CODE
    if len(values) >= FEWEST_TICKS and (
        max(rises, falls) > 0.99 * len(steps)
        or (whole and one_way > 0.95 and changes >= 20)
        or (one_way > 0.6 and ticks_evenly(values, 1))
        or ticks_evenly(values, 16)
        or (one_way > 0.9 and ticks_evenly(values, 256))
    ):
        return "a counter or clock"
    if mentions(name, _IDENTIFIER) and whole and not lively:
        return "an identifier"
    level = abs(values.mean())
    if _LINK.fullmatch(" ".join(words(name))) or (
        mentions(name, _HOUSEKEEPING)
        and not (lively and (values.std() > 0.05 * level or mentions(name, SENSOR, _AXIS)))
    ):
        return "battery, position or status"
    if len(steps) and (
        _is_held(known, values, changes) or max(np.ptp(run) for run in known if len(run)) < _FINEST * level
    ):
        return "constant, or nearly so within runs"
    return None


def _is_held(runs: Sequence[np.ndarray], values: np.ndarray, changes: int) -> bool:
    """Whether each run keeps to one value, but for odd cells and a late start."""
    if changes > 2 * len(runs) + 2 + len(values) // 200:
        return False
    held = [np.unique(run, return_counts=True) for run in runs if len(run)]
    usual = {float(found[counts.argmax()]) for found, counts in held}
    # A slow sensor passes through values that no run stays at.
    others = len(np.unique(values)) - len(usual)
    return others <= 3 and sum(counts.max() for _, counts in held) >= _NEARLY_ALL * len(values)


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
