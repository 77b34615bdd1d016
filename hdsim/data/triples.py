"""Which channels are the axes of one sensor, and which sensors are worn as one unit."""

import re
from collections.abc import Sequence

AXES = "xyz"
#: What the vectors of a unit are called. The first that a unit has gives it its direction of gravity.
_QUANTITIES = [
    re.compile(words)
    for words in (
        "a|acc|acce|accl|accel|acceleration|accelerometer|accelerometre",
        "grav|gravity",
        "g|w|gyr|gyro|gyros|gyroscope|omega|angular|rotation|rot",
        "m|b|mag|magn|magnet|magneto|magnetic|magnetometer|compass",
    )
]
_WITHOUT_GRAVITY = re.compile("lin|linear|user|free|body")
#: Words that tell neither quantities nor units apart.
_FILLERS = re.compile(
    r"axis|raw|total|rate|velocity|vel|field|motion|sensor|ln|wr|cal|calibrated|uncalibrated|\d+g|dps|rads"
)
#: Three such numbers are no vector in the sensor's own frame.
_NOT_VECTORS = re.compile(
    "q|quat|quaternion|ori|orient|orientation|attitude|euler|angle|vector|"
    "p|pos|position|coord|location|gps|marker|joint|landmark|gaze|world|earth|global"
)
_WORD = re.compile(r"\d+g\b|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
#: A unit of measure, in brackets or at the end. Other brackets may say where a sensor is worn.
_MEASURES = "m?g|m?dps|deg_?s|rad_?s|m_?s_?2|mps2|[umµ]t|m?gauss|lsb|counts?"
_MEASURE = re.compile(rf"[(\[]({_MEASURES}|[^)\]]*/[^)\]]*)[)\]]|_({_MEASURES})$", re.IGNORECASE)
_GLUED = re.compile("(?=(accel|acc|gyro|gyr|mag)$)", re.IGNORECASE)


def sensors_of(names: Sequence[str] | None, count: int) -> list[list[int]]:
    """The channels of each sensor: three whose names differ only in an x, y and z, or else a single one.

    Channels without names are taken three at a time, if that leaves none over.
    """
    if names is None:
        size = 1 if count % len(AXES) else len(AXES)
        return [list(range(first, first + size)) for first in range(0, count, size)]
    places = {name.casefold(): place for place, name in enumerate(names)}
    sensors, free = [], set(range(count))
    for name in places:
        for found in re.finditer(AXES[0], name):
            axes = [places.get(name[: found.start()] + axis + name[found.end() :], -1) for axis in AXES]
            if free.issuperset(axes):
                sensors.append(axes)
                free.difference_update(axes)
    return sorted(sensors + [[place] for place in free])


def units_of(names: Sequence[str]) -> list[list[int]]:
    """The channels of each unit, three at a time, with its accelerometer first.

    Triples are of one unit if their names agree but for the quantity, as `arm_acc_x` and `arm_gyro_x` do.
    """
    folded = {name.casefold() for name in names}
    units: dict[tuple[str, ...], list[tuple[int, list[int]]]] = {}
    for axes in sensors_of(names, len(names)):
        if len(axes) < len(AXES):
            continue
        x, y = names[axes[0]], names[axes[1]]
        at = next(place for place in range(len(x)) if x[place].casefold() != y[place].casefold())
        before, after = x[:at], x[at + 1 :]
        text = _MEASURE.sub(" ", f"{_GLUED.sub(' ', before)} {after}")
        words = [word.casefold() for word in _WORD.findall(text)]
        # A single letter does not outweigh a word: `p1_acc_x` is no position.
        spelled = any(len(word) > 1 and kind.fullmatch(word) for word in words for kind in _QUANTITIES)
        unlike = any(_NOT_VECTORS.fullmatch(word) for word in words if len(word) > 1 or not spelled)
        if not (unlike or f"{before}w{after}".casefold() in folded):  # With a w, it is a quaternion.
            rank, place = _quantity(words)
            units.setdefault(place, []).append((rank, axes))
    return [[channel for _, axes in sorted(triples) for channel in axes] for triples in units.values()]


def _quantity(words: list[str]) -> tuple[int, tuple[str, ...]]:
    """Its rank among `_QUANTITIES`, and the words that are left to name its unit."""
    ranks = {word: rank for word in words for rank, kind in enumerate(_QUANTITIES) if kind.fullmatch(word)}
    # A single letter names the quantity only if nothing else does: `imu_a_gyro_x` is of the unit `imu a`.
    ranks = {word: rank for word, rank in ranks.items() if len(word) > 1} or dict(list(ranks.items())[-1:])
    rank = len(_QUANTITIES) if any(map(_WITHOUT_GRAVITY.fullmatch, words)) else max(ranks.values(), default=0)
    spent = (word in ranks or _FILLERS.fullmatch(word) or _WITHOUT_GRAVITY.fullmatch(word) for word in words)
    return rank, tuple(word for word, is_spent in zip(words, spent, strict=True) if not is_spent)
