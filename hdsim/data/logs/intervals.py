"""Labels from a file of intervals, as annotation tools write them."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from hdsim.core.errors import InputError
from hdsim.data.files import read_bytes
from hdsim.data.logs.cells import Cells
from hdsim.data.logs.containers import LogFile, without_packing
from hdsim.data.logs.delimited import read_delimited
from hdsim.data.logs.folders import Origin
from hdsim.data.logs.frames import read_parquet
from hdsim.data.logs.units import epoch_unit, guessed_unit, stated_unit
from hdsim.data.names import NameBook, Spellings, SubjectSpellings, fold, listed, words
from hdsim.data.options import Options

_FEWEST_TICKS_A_SECOND = 500
_ROLES = {
    "start": r"start\w*|begin|from|onset",
    "end": r"end\w*|stop|to|until|offset",
    "label": r"labels?|activity|class|annotation|event|behaviou?r",
    "file": r"file\w*|recording|path",
    "subject": r"subject|participant|person|domain",
    "duration": r"duration|length",
}


class Intervals:
    """Rows of start, end, label and, optionally, file and subject. An interval includes both its ends."""

    def __init__(self, options: Options) -> None:
        self.path = Path(options.labels or "").expanduser()
        table, places = _table(self.path)
        start = places["start"]
        self._starts = table.times(start)
        stated = stated_unit(table.headers[start]) or epoch_unit(0, self._starts[0])
        self._unit = stated if table.is_numeric(start) else 1
        if "end" in places:
            self._ends = table.times(places["end"])
        else:
            unit = stated_unit(table.headers[places["duration"]]) or self._unit or 1
            self._ends = self._starts + table.times(places["duration"]) * unit / (self._unit or unit)
        if (wrong := ~(self._starts <= self._ends)).any():
            where = table.place(int(wrong.argmax()))
            raise InputError(
                f"{self.path}, {where}: an interval needs a start, and an end no earlier; correct it"
            )
        self._labels = _names(table, places["label"])
        self._subjects = _names(table, places.get("subject"))
        self._rows_of: dict[str, list[int]] = defaultdict(list)
        for row, name in enumerate(_names(table, places.get("file"))):
            self._rows_of[fold(name).replace("\\", "/").removeprefix("./")].append(row)
        self._users: dict[int, str] = {}
        self._notes: dict[str, None] = {}

    def codes(
        self,
        origin: Origin,
        times: np.ndarray,
        unit: float | None,
        book: NameBook,
        subjects: list[np.ndarray],
        names: list[str],
    ) -> np.ndarray:
        """The code of the label of each row of a log, whose clock has `times` in `unit`.

        `subjects` are the log's columns of domains and subjects, as places in `names`.
        """
        length = len(times)
        codes, clashes = np.zeros(length, np.int32), np.zeros(length, bool)
        rows = sorted({row for name in _names_of(origin) for row in self._rows_of.get(name, ())})
        theirs: dict[str, np.ndarray] = {}
        if subjects and any(self._subjects):
            spell = SubjectSpellings().choose
            spelled = np.array([spell(name) for name in names])
            for name in {*self._subjects} - {""}:
                theirs[name] = np.any([(spelled == spell(name))[column] for column in subjects], axis=0)
            absent = {name for name, own in theirs.items() if not own.any()}
            rows = [row for row in rows if self._subjects[row] not in absent]
        if not rows:
            return codes
        times = self._on_their_scale(times, unit, self._starts[rows].min(), self._ends[rows].max())
        order = times.argsort(kind="stable")
        times, reached = times[order], np.full(length, -np.inf)
        slack = 1e-3 * (times[-1] - times[0]) / length  # against rounding
        widest = 2 * np.median(np.diff(times)) if length > 1 else 0
        for row in sorted(rows, key=self._starts.__getitem__):
            start, end, code = self._starts[row], self._ends[row], book.code(self._labels[row])
            inside = order[times.searchsorted(start - slack) : times.searchsorted(end + slack, "right")]
            after = times.searchsorted(start)
            if not len(inside) and 0 < after < length and times[after] - times[after - 1] <= widest:
                near = after - (start + end < times[after] + times[after - 1])  # It lies between two samples.
                inside = order[near : near + 1][codes[order[near : near + 1]] == 0]
            if self._subjects[row] in theirs:
                inside = inside[theirs[self._subjects[row]][inside]]
            clashes[inside] |= (start < reached[inside]) & (codes[inside] != code)
            codes[inside], reached[inside] = code, end
            if len(inside) and self._users.setdefault(row, origin.recording) != origin.recording:
                raise InputError(
                    f"the interval from {start:g} to {end:g} in {self.path} fits both {self._users[row]} and "
                    f"{origin.recording}; give each row its log's path in a column named file"
                )
        if clashes.any():
            self._notes[f"left rows unlabelled where intervals of {self.path.name} overlap"] = None
        return np.where(clashes, 0, codes)

    def notes(self) -> list[str]:
        """What was assumed or passed over, once every log has been labelled."""
        if not self._users:
            raise InputError(
                f"no interval of {self.path} lies within a log; give start and end as its clock has them "
                "or in seconds from its first row, and file as the log's name"
            )
        unused = len(self._labels) - len(self._users)
        return [*self._notes, *[f"{unused:,} intervals of {self.path.name} lie in no log"] * bool(unused)]

    def _on_their_scale(self, times: np.ndarray, unit: float | None, first: float, last: float) -> np.ndarray:
        """The log's times as the intervals count them: by its clock, unless another way fits far better."""
        # Ticks of unknown length are taken for the likeliest unit only if the intervals bear that out.
        step = np.ptp(times) / len(times)
        in_seconds = self._unit or _FEWEST_TICKS_A_SECOND * (last - first) < np.ptp(times)
        if guessed := not unit and step > 2 and in_seconds:
            unit = guessed_unit(step, times[0])
        scale = (unit or 1) / (self._unit or 1)
        readings = {"": times * scale if self._unit and unit else times}
        if unit:
            readings["times from each log's first row"] = (times - times[0]) * scale
            readings["seconds on the log's clock"] = times * scale
            readings["steps of the log's clock from its first row"] = times - times[0]

        def fit(way: str) -> float:
            low, high = readings[way].min(), readings[way].max()
            shared = max(0, min(high, last) - max(low, first)) / (max(high, last) - min(low, first) or 1)
            return shared if way else 4 * shared

        way = max(readings, key=fit)
        if guessed and fit(way) < (0.5 if way else 2):
            raise InputError(
                f"the intervals of {self.path} are not in the ticks of the log's clock, which has no unit; "
                "give the log's rate with --rate"
            )
        if way:
            self._notes[f"took the intervals of {self.path.name} as {way}"] = None
        return readings[way]


def _table(path: Path) -> tuple[Cells, dict[str, int]]:
    """The file's cells, and the column of each role. Without a header, they are in the usual order."""
    file, roles = LogFile(path, partial(read_bytes, path)), list(_ROLES)
    content, errors, table = file.content(), [], None
    for columns in (None, roles[:3], roles[:4]):
        try:
            options = Options(domain_column="file", columns=columns)
            table = (
                read_parquet(content, path)
                if file.kind == ".parquet"
                else read_delimited(content, path, options)
            )
        except InputError as error:
            errors.append(error)
            continue
        places: dict[str, int] = {}
        for role, form in _ROLES.items():
            named = [
                i for i, name in enumerate(table.headers) if any(re.fullmatch(form, w) for w in words(name))
            ]
            if free := [place for place in named if place not in places.values()]:
                places[role] = free[0]
        if len(spare := {*range(len(table.headers))} - {*places.values()}) == 1 and places:
            places.setdefault("label", spare.pop())
        if len(table) and places.keys() >= {"start", "label"} and places.keys() & {"end", "duration"}:
            return table, places
        if places:
            break
    if table is None:
        raise errors[0]
    raise InputError(
        f"{path} needs rows with a start, an end or duration, and a label; "
        f"it has the columns {listed(table.headers)}"
    )


def _names(table: Cells, column: int | None) -> list[str]:
    if column is None:
        return [""] * len(table)
    codes = table.codes(column, book := NameBook(Spellings()))
    return np.array(book.names(), object)[codes].tolist()


def _names_of(origin: Origin) -> set[str]:
    """What a row may call the log: nothing, or any end of its path, with or without the suffix."""
    paths = [
        PurePosixPath(fold(name)) for name in (origin.name, without_packing(Path(origin.name)).as_posix())
    ]
    paths += [path.with_suffix("") for path in paths]
    if origin.sensor:  # the folder, or the part of the name, that the sensors share
        paths.append(PurePosixPath(fold(origin.recording).rpartition("*")[0].rstrip("_-. ")))
    return {"", *("/".join(path.parts[first:]) for path in paths for first in range(len(path.parts)))}
