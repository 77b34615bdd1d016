"""Opening users' files, so that any failure is one line that names the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from mmap import ACCESS_READ, mmap
from pathlib import Path

import numpy as np

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit

Content = bytes | mmap


@contextmanager
def reading(place: object, kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into an InputError."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"cannot read {place} as {kind}: {reason}; repair or replace it") from error


def read_bytes(path: Path) -> Content:
    """The bytes of a file. A large one is mapped, not copied."""
    with reading(path, "a file"), path.open("rb") as file:
        check_limit("unpacked bytes", size := path.stat().st_size)
        return mmap(file.fileno(), 0, access=ACCESS_READ) if size > 1 << 20 else file.read()


def checked_utf8(content: Content, path: Path) -> Content:
    """`content`, which is that of `path`, if it is UTF-8."""
    try:
        if np.frombuffer(content, np.uint8).max(initial=0) > 127:
            str(content, "utf-8")
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise InputError(
            f"{path}, line {line}: byte {content[error.start]:#x} is not UTF-8; "
            'save the file in that encoding ("CSV UTF-8" in a spreadsheet)'
        ) from None
    return content
