"""Opening users' files, so that any failure is one line that names the file."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit


@contextmanager
def reading(place: object, kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into an InputError."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"cannot read {place} as {kind}: {reason}; repair or replace it") from error


def read_utf8(path: Path) -> bytes:
    """The bytes of a UTF-8 text file, without a byte-order mark."""
    with reading(path, "text"):
        check_limit("unpacked bytes", path.stat().st_size)
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    try:
        content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: byte {content[error.start]:#x} is not UTF-8; "
            'save the file in that encoding ("CSV UTF-8" in a spreadsheet)'
        ) from None
    return content
