"""Where caches live, reading settings, and writing a file without risk to the one it replaces."""

import os
import shutil
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from hdsim.core.errors import InputError


def cache_dir(name: str) -> Path:
    """The folder `name` in hdsim's cache, which `HDSIM_CACHE` moves."""
    folder = Path(os.environ.get("HDSIM_CACHE") or user_cache_path("hdsim")).absolute() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` only if the block succeeds."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"the output {path} must be an ordinary file; choose another name")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as scratch:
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
