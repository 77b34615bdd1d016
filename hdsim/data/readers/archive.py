"""A publisher's zip or its unpacked folder, and a cache of the numbers parsed from it."""

import io
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from hdsim import __version__
from hdsim.core.cache import Entry
from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.core.progress import track
from hdsim.data.files import reading


class _Member(NamedTuple):
    name: str
    size: int
    stamp: tuple[int, ...]  # changes whenever the content does
    open: Callable[[], IO[bytes]]


def read_members(
    path: Path, pattern: str, example: str, parse: Callable[[IO[bytes]], np.ndarray]
) -> dict[tuple[int, ...], np.ndarray]:
    """Parse the files whose paths end in `pattern`, keyed and sorted by the numbers that it captures."""
    with ExitStack() as stack:
        with reading(path, "a zip file or folder"):
            listing = list(_folder(path) if path.is_dir() else _zip(path, stack))
        members: dict[tuple[int, ...], _Member] = {}
        ending = re.compile(f"(?:^|/){pattern}$", re.IGNORECASE)
        for member in listing:
            if match := ending.search(member.name):
                other = members.setdefault(tuple(map(int, match.groups())), member)
                if other is not member:
                    raise InputError(f"{path} holds both {other.name} and {member.name}; give one copy")
        if not members:
            raise InputError(f"{path} holds no file like {example}; give the publisher's zip or its folder")
        members = dict(sorted(members.items()))
        check_limit("unpacked bytes", sum(member.size for member in members.values()))

        stamp = __version__, [member[:3] for member in members.values()]
        entry = Entry("data", (str(path.resolve()), pattern), stamp)
        if entry.intact():
            values, ends = (np.load(entry.folder / name) for name in ("values.npy", "ends.npy"))
            tables = np.split(values, ends[:-1])
        else:
            tables = []
            for member in track(members.values(), f"Reading {path.name}"):
                with reading(f"{member.name} in {path}", "the publisher's format"), member.open() as file:
                    tables.append(parse(file))
            with suppress(OSError):  # A cache that cannot be written only costs time.
                entry.made(partial(_save, tables))
    return dict(zip(members, tables, strict=True))


def _folder(path: Path) -> Iterator[_Member]:
    for folder, _, names in os.walk(path.absolute()):
        for name in names:
            place = f"{folder}/{name}"
            with suppress(FileNotFoundError):  # a dangling link
                status = os.stat(place)  # noqa: PTH116 (Path objects would double a cached load's time)
                stamp = status.st_mtime_ns, status.st_ctime_ns
                yield _Member(place, status.st_size, stamp, partial(io.FileIO, place))


def _zip(path: Path, stack: ExitStack) -> Iterator[_Member]:
    archive = stack.enter_context(zipfile.ZipFile(path))
    # The UCI repository wraps some authors' zips in one of its own.
    if inner := [info for info in archive.infolist() if info.filename.endswith(".zip")]:
        check_limit("unpacked bytes", inner[0].file_size)
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with archive.open(inner[0]) as file:
            shutil.copyfileobj(file, copy)
        archive = stack.enter_context(zipfile.ZipFile(copy))
    for info in archive.infolist():
        yield _Member(info.filename, info.file_size, (info.CRC,), partial(archive.open, info))


def _save(tables: list[np.ndarray], folder: Path) -> None:
    np.save(folder / "values.npy", np.concatenate(tables))
    np.save(folder / "ends.npy", np.cumsum([len(table) for table in tables]))
