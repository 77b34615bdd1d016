"""Reading settings, and writing a file so that it replaces only an earlier output of its kind."""

import os
import shutil
import stat
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hdsim.core.errors import InputError
from hdsim.core.kinds import Kind

_WRITE_PERMISSIONS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def check_output(path: str | os.PathLike[str], kind: Kind) -> None:
    """Refuse `path` unless it is free, empty, or an earlier output of this kind, and can be written.

    Every write makes this check. Make it before long work too, so that the work is not wasted.
    """
    target = Path(os.path.realpath(path))
    if os.path.lexists(target) or Path(path).exists():  # a pipe behind /dev/stdout has no real path
        if not target.is_file():
            raise InputError(f"the output {path} must be an ordinary file; choose another name")
        if target.stat().st_size and not kind.fits(target):
            raise InputError(
                f"{path} would be replaced, but it is not {kind.name}; move it, or choose another name"
            )
        check_writable(Path(path))
    check_folder(target.parent)


def check_folder(folder: Path) -> None:
    """Refuse a folder that could not be made, or in which no file could."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not nearest.is_dir():
        raise InputError(f"{nearest} must be a folder, but is a file; move it, or choose another folder")
    check_writable(nearest)


def check_writable(path: Path) -> None:
    """Refuse what is read-only. Renaming over a file would ignore its permissions, as root does."""
    if not os.access(path, os.W_OK) or (path.is_file() and not path.stat().st_mode & _WRITE_PERMISSIONS):
        raise InputError(f"{path} is read-only; allow writing to it, or choose another place")


@contextmanager
def replacing(path: str | os.PathLike[str], kind: Kind) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` only if the block succeeds."""
    check_output(path, kind)
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex}{Path(path).suffix}")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: str | os.PathLike[str], text: str, kind: Kind) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path, kind) as scratch:
        scratch.write_text(text, encoding="utf-8")


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        # Every key and every word of a setting is in lower case, as are TOML's own words.
        settings = tomllib.loads(Path(path).read_text(encoding="utf-8-sig").lower())
    except OSError as error:
        raise InputError(f"cannot read the settings {path}: {error.strerror}; check the path") from None
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} must be TOML saved as UTF-8: {error}") from None
    if not settings:
        raise InputError(f"{path} holds no settings; add some")
    return settings
