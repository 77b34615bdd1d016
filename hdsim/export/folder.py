"""Writing a bundle into a folder that may hold an earlier one, and the user's own files.

No system call renames several files at once, and swapping the whole folder would strand whoever works in it.
So each name that changes first becomes a link to its old content, by way of one shared link. Turning that
link changes them all at once, and then files take the links' places. A kill leaves one whole bundle.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from hdsim.core.errors import InputError
from hdsim.core.files import check_folder, check_writable

#: Lists what an export wrote, so that the next one can tell those files from the user's.
MANIFEST = "hdsim-export.json"
FORMAT_VERSION = 1
#: Holds the folders `old` and `new`, and the link `current` to one of them.
_SWAP = ".hdsim-swap"
_LOCK = ".hdsim-lock"


def check_bundle_folder(folder: Path) -> None:
    """Refuse a folder that could take no bundle, whatever its files."""
    check_folder(folder)
    _listed(folder)


def write_folder(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write all of `files` or none. Only what an earlier export wrote, unedited, is replaced or removed."""
    for name in files:
        if not _is_inside(name) or name in (MANIFEST, _SWAP, _LOCK):
            raise InputError(f"a bundle's file needs a name of its own inside the folder, got {name!r}")
    contents = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
    digests = {name: _digest(content) for name, content in sorted(contents.items())}
    contents[MANIFEST] = json.dumps({"version": FORMAT_VERSION, "sha256": digests}, indent=1).encode() + b"\n"

    check_bundle_folder(folder)
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK):
            try:
                _settle(folder)
                _swap(folder, _changes(folder, contents))
            finally:
                _settle(folder)
                (folder / _LOCK).unlink(missing_ok=True)
    finally:
        _remove_if_empty(missing)


def _changes(folder: Path, contents: dict[str, bytes]) -> dict[str, bytes | None]:
    """The new content of each file that differs, or None for one that goes."""
    listed = _listed(folder)
    earlier = {name for name, digest in listed.items() if _holds(folder, name, digest)}
    changes: dict[str, bytes | None] = dict.fromkeys(sorted(earlier - contents.keys()))
    changes |= {name: new for name, new in contents.items() if not _holds(folder, name, _digest(new))}
    for name in changes:
        if os.path.lexists(path := folder / name):
            if name not in earlier and name != MANIFEST:
                raise _in_the_way(path)
            check_writable(path)
        check_folder(path.parent)
        if path.parent.resolve() != folder.resolve() / Path(name).parent:
            raise _in_the_way(path.parent)
    return changes


def _swap(folder: Path, changes: dict[str, bytes | None]) -> None:
    swap = folder / _SWAP
    for name, content in changes.items():
        for side in ("old", "new"):
            (swap / side / name).parent.mkdir(parents=True, exist_ok=True)
        if (folder / name).exists():
            shutil.copy2(folder / name, swap / "old" / name)
        if content is not None:
            (swap / "new" / name).write_bytes(content)
    if not changes:
        return
    try:
        (swap / "current").symlink_to("old")
    except OSError:  # A file system without links, such as FAT, can only take the files in turn.
        for name in changes:
            _put(swap / "new" / name, folder / name)
        return
    for name in changes:
        (swap / "link").symlink_to(_through_current(name))
        _put(swap / "link", folder / name)
    (swap / "link").symlink_to("new")
    (swap / "link").replace(swap / "current")


def _settle(folder: Path) -> None:
    """Put files in the place of a swap's links, whether or not it was finished, and clear it away."""
    swap = folder / _SWAP
    for side in (swap / "old", swap / "new"):
        for name in [path.relative_to(side) for path in side.rglob("*") if path.is_file()]:
            if (path := folder / name).is_symlink() and path.readlink() == _through_current(name):
                _put(swap / "current" / name, path)
            _remove_if_empty([folder / parent for parent in name.parents[:-1]])
    if swap.exists():
        shutil.rmtree(swap)


def _through_current(name: str | Path) -> Path:
    return Path(*[".."] * (len(Path(name).parts) - 1), _SWAP, "current", name)


def _put(source: Path, target: Path) -> None:
    """Move `source` to `target`, which goes if there is no `source`."""
    if os.path.lexists(source):
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
    else:
        target.unlink()


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def _listed(folder: Path) -> dict[str, str]:
    """The digest of each file that an earlier export wrote."""
    try:
        listed = dict(json.loads((folder / MANIFEST).read_bytes() or b'{"sha256": {}}')["sha256"])
        return {name: digest for name, digest in listed.items() if _is_inside(name)}
    except FileNotFoundError:
        return {}
    except IsADirectoryError, LookupError, TypeError, ValueError:
        raise _in_the_way(folder / MANIFEST) from None


def _is_inside(name: str) -> bool:
    return bool(Path(name).parts) and not Path(name).is_absolute() and ".." not in Path(name).parts


def _holds(folder: Path, name: str, digest: str) -> bool:
    return (folder / name).is_file() and _digest((folder / name).read_bytes()) == digest


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _in_the_way(path: Path) -> InputError:
    return InputError(
        f"{path} would be replaced, but it is not as an export left it; move it, or choose another folder"
    )
