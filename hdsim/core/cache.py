"""What is slow to make, kept between runs and checked before each use.

An entry is a folder named by a digest of what went into it. Its seal lists the checksum of every file, and is
filled in last, so an entry that is unfinished or damaged is made again. The seal also marks the folder as
hdsim's: nothing without one is counted or cleared.
"""

import hashlib
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from platformdirs import user_cache_path

from hdsim.core import kinds
from hdsim.core.checks import check_choice
from hdsim.core.errors import InputError
from hdsim.core.files import check_folder

CACHES = {
    "builds": "generated Verilog, compiled simulations and netlists",
    "data": "parsed data sets",
    "jobs": "finished jobs of campaigns, studies and sweeps",
    "kernels": "compiled kernels",
    "simulators": "Icarus Verilog and Verilator",
}
#: Jobs are many and small, so they share one SQLite file, with a checksum in each row.
JOB_STORE = "results.sqlite"
SEAL = "hdsim-seal.json"
_BLOCK_BYTES = 1 << 20


def cache_root() -> Path:
    """`HDSIM_CACHE`, or hdsim's folder in the user's cache."""
    return Path(os.environ.get("HDSIM_CACHE") or _user_cache()).absolute()


def _user_cache() -> Path:
    """A user with no home gets a private temporary cache, which Yosys needs as much as hdsim does."""
    with suppress(InputError, RuntimeError):
        if (usual := user_cache_path("hdsim")).is_absolute():
            check_folder(usual)
            return usual
    private = Path(tempfile.gettempdir(), f"hdsim-cache-{os.getuid()}")
    private.mkdir(mode=0o700, exist_ok=True)
    # The cache holds programs, so nobody else may have a hand in it.
    if (status := private.lstat()).st_uid != os.getuid() or status.st_mode & 0o077:
        raise InputError(f"other users can reach {private}; set XDG_CACHE_HOME to a folder of your own")
    os.environ["XDG_CACHE_HOME"] = str(private)
    return private / "hdsim"


def cache_dir(name: str) -> Path:
    """Where the cache `name` is. Kernels lie where Numba would put them, if they can."""
    if name == "kernels":
        if named := os.environ.get("NUMBA_CACHE_DIR"):
            return Path(named).absolute() / name
        with suppress(InputError):
            check_folder(beside := Path(__file__).parents[1] / "__pycache__" / name)
            return beside
    return cache_root() / name


def checksum(blocks: Iterable[bytes]) -> str:
    crc = length = 0
    for block in blocks:
        crc, length = zlib.crc32(block, crc), length + len(block)
    return f"{crc:08x}{length:012x}"


class Entry:
    """The place of what `inputs` make, in the cache `name`. A new `stamp` renews it in that place."""

    def __init__(self, name: str, inputs: object, stamp: object = None) -> None:
        self.folder, self._stamp = cache_dir(name) / _digest(inputs), _digest(stamp)

    def intact(self) -> bool:
        try:
            seal = json.loads((self.folder / SEAL).read_bytes())
            return seal["stamp"] == self._stamp and seal["files"] == self._checksums(seal["files"])
        except OSError, ValueError, LookupError, TypeError:
            return False

    def made(self, make: Callable[[Path], object]) -> Path:
        """The folder, which `make` fills first unless it is intact."""
        if self.intact():
            return self.folder
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with _locked(self.folder):
            if not self.intact():
                shutil.rmtree(self.folder, ignore_errors=True)
                self.folder.mkdir()
                (self.folder / SEAL).touch()
                make(self.folder)
                names = {str(path.relative_to(self.folder)) for path in _files(self.folder)} - {SEAL}
                seal = {"stamp": self._stamp, "files": self._checksums(sorted(names))}
                (self.folder / SEAL).write_text(json.dumps(seal))
        return self.folder

    def _checksums(self, names: Iterable[str]) -> dict[str, str]:
        checksums = {}
        for name in names:
            with (self.folder / name).open("rb") as file:
                checksums[name] = checksum(iter(partial(file.read, _BLOCK_BYTES), b""))
        return checksums


def cached(product: str, inputs: object, make: Callable[[Path], object]) -> Path:
    """The built file `product`, which `make` writes into a folder unless these inputs were seen before."""
    _user_cache()  # The tools keep their own caches there, whatever HDSIM_CACHE says.
    return Entry("builds", (product, inputs)).made(make) / product


@dataclass(frozen=True)
class Usage:
    name: str
    holds: str
    folder: str
    entries: int
    bytes: int


def usage(name: str) -> Usage:
    """What hdsim keeps in the cache `name`."""
    entries = _entries(name)
    size = sum(path.stat().st_size for entry in entries for path in _files(entry))
    return Usage(name, CACHES[name], str(cache_dir(name)), len(entries), size)


def clear(name: str) -> None:
    """Delete what hdsim keeps in the cache `name`, and nothing else that lies there."""
    for entry in _entries(name):
        if entry.is_file():
            entry.unlink()
        else:
            with _locked(entry):  # waits for whoever is making it
                shutil.rmtree(entry)
            entry.with_suffix(".lock").unlink(missing_ok=True)


def _entries(name: str) -> list[Path]:
    check_choice("cache", name, CACHES)
    if name == "jobs":
        store = cache_dir(name) / JOB_STORE
        return [store] if store.is_file() and kinds.JOB_STORE.fits(store) else []
    seals = cache_dir(name).glob(f"{'[0-9a-f]' * len(_digest(name))}/{SEAL}")
    return [seal.parent for seal in seals if not seal.parent.is_symlink()]


def _files(top: Path) -> list[Path]:
    return [path for path in (top, *top.rglob("*")) if path.is_file() and not path.is_symlink()]


def _locked(folder: Path) -> AbstractContextManager[object]:
    from filelock import FileLock  # Importing it takes longer than checking an entry.

    return FileLock(folder.with_suffix(".lock"))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]
