"""The data sets known by name, with the windows and domains of the DOMINO and SMORE papers."""

import io
from collections.abc import Iterable
from importlib.resources import files
from itertools import pairwise, product
from pathlib import Path
from typing import IO

import numpy as np

from hdsim.core.errors import InputError
from hdsim.data.dataset import NO_LABEL
from hdsim.data.readers.archive import read_members
from hdsim.data.windows import Run, Source

_USCHAD_GROUPS = ((1, 3, 10), (2, 5, 13), (4, 7, 9), (6, 8, 14), (11, 12))
_PAMAP2_LABELS = (1, 2, 3, 4, 12, 13, 16, 17)
# Each unit has 17 columns: temperature, 16 g and 6 g accelerometers, gyroscope, magnetometer, orientation.
_PAMAP2_COLUMNS = [unit + sensor + axis for unit in (3, 20, 37) for sensor in (1, 7, 10) for axis in range(3)]


def watch() -> Source:
    """Seven shoulder exercises by ten people, from a smartwatch at 50 Hz; see watch/README.md."""
    with (files("hdsim.data") / "watch" / "watch.npz").open("rb") as file, np.load(file) as stored:
        low, high = stored["planes"].astype(np.uint16)
        codes = low | high << 8
        steps = ((codes >> 1) ^ -(codes & 1)).view(np.int16)
        values = steps.cumsum(axis=1, dtype=np.int16).T * stored["unit"]
        runs = [
            Run(part, label, subject, f"subject{subject:02}/{label}_{side}")
            for part, label, subject, side in zip(
                np.split(values, stored["ends"][:-1]),
                *(stored[key].tolist() for key in ("labels", "subjects", "sides")),
                strict=True,
            )
        ]
        return Source("watch", runs, stored["channels"].tolist(), 128, 64, _pairs(10), rate=50.0)


def dsads(path: Path) -> Source:
    """Daily and Sports Activities: 19 activities by 8 people, in files of 5 seconds at 25 Hz."""
    tables = read_members(
        path, r"a(\d\d)/p([1-8])/s(\d\d)\.txt", "a01/p1/s01.txt", lambda file: _numbers(file, ",", 45, 125)
    )
    runs = [Run(values, a, p, f"a{a:02}/p{p}/s{s:02}") for (a, p, s), values in tables.items()]
    channels = _names(("torso", "right_arm", "left_arm", "right_leg", "left_leg"), ("acc", "gyro", "mag"))
    return Source("dsads", runs, channels, 125, 125, _pairs(8), _incomplete(len(tables), 9120), rate=25.0)


def uschad(path: Path) -> Source:
    """USC-HAD: 12 activities by 14 people at 100 Hz. File names give the labels, as some fields are wrong."""
    tables = read_members(path, r"Subject([1-9]|1[0-4])/a(\d+)t(\d+)\.mat", "Subject1/a1t1.mat", _trial)
    runs = [Run(values, a, s, f"Subject{s}/a{a}t{t}") for (s, a, t), values in tables.items()]
    domain_of = {subject: domain for domain, group in enumerate(_USCHAD_GROUPS, 1) for subject in group}
    notes = _incomplete(len(tables), 840)
    return Source("uschad", runs, _names(("acc", "gyro")), 126, 63, domain_of, notes, rate=100.0)


def pamap2(path: Path, whole: bool = False) -> Source:
    """PAMAP2's protocol sessions at 100 Hz: the eight activities that subjects 1 to 8 have in common.

    If the sessions stay `whole`, all else that they hold has no label.
    """
    tables = read_members(path, r"Protocol/subject10([1-9])\.dat", "Protocol/subject101.dat", _session)
    runs = []
    for (subject,), table in tables.items():
        time, labels = table[:, 0], table[:, 1]
        known = np.isin(labels, _PAMAP2_LABELS)
        breaks = (
            np.flatnonzero(((np.diff(labels) != 0) & (not whole)) | (np.abs(np.diff(time) - 0.01) > 0.005))
            + 1
        )
        named = np.where(known, labels.astype(int).astype(object), NO_LABEL) if whole else labels
        runs += [
            Run(
                table[start:end, 2:],
                named[start:end] if whole else int(labels[start]),
                subject,
                f"subject10{subject}",
                start,
            )
            for start, end in pairwise([0, *breaks.tolist(), len(table)])
            if subject < 9 and (whole or known[start])
        ]
    if not runs:
        raise InputError(
            f"{path} holds none of the activities {_PAMAP2_LABELS} by subjects 101 to 108 "
            "(subject 109 is left out, as in the papers); give the whole Protocol folder"
        )
    channels = _names(("hand", "chest", "ankle"), ("acc", "gyro", "mag"))
    notes = _incomplete(len(tables.keys() - {(9,)}), 8)
    return Source("pamap2", runs, channels, 127, 63, _pairs(8), notes, rate=100.0)


def _numbers(file: IO[bytes], delimiter: str | None, columns: int, rows: int | None = None) -> np.ndarray:
    if not file.read(4096).strip():
        raise ValueError("it is empty")
    file.seek(0)
    with io.TextIOWrapper(file, "utf-8-sig") as text:
        return _shaped(np.loadtxt(text, np.float32, delimiter=delimiter, ndmin=2), columns, rows)


def _trial(file: IO[bytes]) -> np.ndarray:
    from scipy.io import loadmat

    readings = loadmat(io.BytesIO(file.read()), variable_names=["sensor_readings"])["sensor_readings"]
    return _shaped(readings.astype(np.float32), 6)


def _session(file: IO[bytes]) -> np.ndarray:
    return _numbers(file, None, 54)[:, [0, 1, *_PAMAP2_COLUMNS]]


def _shaped(table: np.ndarray, columns: int, rows: int | None = None) -> np.ndarray:
    if table.shape != (expected := (rows or len(table), columns)):
        raise ValueError(f"expected {expected} rows and columns, got {table.shape}")
    return table


def _pairs(subjects: int) -> dict[int, int]:
    return {subject: (subject + 1) // 2 for subject in range(1, subjects + 1)}


def _names(*parts: Iterable[str]) -> list[str]:
    return ["_".join(words) for words in product(*parts, "xyz")]


def _incomplete(found: int, whole: int) -> list[str]:
    return [f"found {found:,} files, where the whole data set has {whole:,}"] if found != whole else []
