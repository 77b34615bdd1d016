"""What the tools make of a design, kept between runs under a hash of what went into it."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from hdsim.core.files import cache_dir


def cached(product: str, inputs: object, make: Callable[[Path], object]) -> Path:
    """The file `product`, which `make` writes into a folder unless these inputs have been seen before."""
    folder = cache_dir("builds") / hashlib.sha256(repr((product, inputs)).encode()).hexdigest()[:20]
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            (folder / "complete").touch()
    return folder / product
