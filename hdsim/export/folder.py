"""Writing a bundle into a folder that may hold an earlier one, and the user's own files."""

import hashlib
import json
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from hdsim.core.errors import InputError

#: Lists what an export wrote, so that the next one can tell those files from the user's.
MANIFEST = "hdsim-export.json"
FORMAT_VERSION = 1


def write_folder(folder: Path, files: dict[str, str]) -> None:
    """Write all of `files` or none. Only what an earlier export wrote, unedited, is replaced or removed."""
    contents = {name: text.encode() for name, text in files.items()}
    earlier = _unedited(folder)
    for name, content in contents.items():
        path = folder / name
        if name not in earlier and path.exists() and not (path.is_file() and path.read_bytes() == content):
            raise _in_the_way(path)
    digests = {name: _digest(content) for name, content in sorted(contents.items())}
    contents[MANIFEST] = json.dumps({"version": FORMAT_VERSION, "sha256": digests}, indent=1).encode() + b"\n"

    with ExitStack() as undo:
        _make_folder(folder, undo)
        with TemporaryDirectory(prefix=".hdsim-", dir=folder) as scratch, ExitStack() as unswap:
            for number, content in enumerate(contents.values()):
                Path(scratch, f"new{number}").write_bytes(content)
            for number, name in enumerate([*contents, *earlier - contents.keys()]):
                path = folder / name
                _make_folder(path.parent, undo)
                if path.exists():
                    _move(path, Path(scratch, f"old{number}"), unswap)
                if name in contents:
                    _move(Path(scratch, f"new{number}"), path, unswap)
            unswap.pop_all()
        undo.pop_all()


def _unedited(folder: Path) -> set[str]:
    """The files of an earlier export that are still as it wrote them."""
    try:
        listed = dict(json.loads((folder / MANIFEST).read_bytes())["sha256"])
    except (FileNotFoundError, NotADirectoryError):
        return set()
    except (LookupError, TypeError, ValueError):
        raise _in_the_way(folder / MANIFEST) from None
    paths = {name: (folder / name).resolve() for name in listed}
    return {
        name
        for name, path in paths.items()
        if path.is_relative_to(folder.resolve())
        and path.is_file()
        and _digest(path.read_bytes()) == listed[name]
    }


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _in_the_way(path: Path) -> InputError:
    return InputError(
        f"{path} would be replaced, but it is not as an export left it; move it, or choose another folder"
    )


def _make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        if folder.exists():
            raise InputError(f"{folder} must be a folder, but is a file; move it, or choose another folder")
        _make_folder(folder.parent, undo)
        folder.mkdir(exist_ok=True)
        undo.callback(folder.rmdir)


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    # The way back is noted first, so that an interrupt between the two lines loses nothing.
    undo.callback(lambda: source.exists() or target.rename(source))
    source.rename(target)
