"""Numba kernels whose cached machine code follows every source file that went into it."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (hdsim[\w.]*) import", re.MULTILINE)


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, cached and without the GIL.

    Numba compiles imported constants and kernels in, but watches only a kernel's own file, and its cache
    outlives an upgrade. It files code under the kernel's name, so the name gets a digest of the rest.
    A kernel must therefore reach other modules through `from hdsim.MODULE import NAME`.
    """

    def compiled(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_digest(Path(function.__code__.co_filename))}"
        return njit(cache=True, nogil=True, **options)(function)

    return compiled


@cache
def _digest(path: Path) -> str:
    """Identifies a source file and the modules of hdsim that it imports, directly or not."""
    paths, digest = [path], hashlib.sha256()
    for each in paths:
        digest.update(source := each.read_bytes())
        for module in _IMPORT.findall(source):
            imported = _ROOT.joinpath(*module.decode().split(".")).with_suffix(".py")
            if imported not in paths and imported.exists():
                paths.append(imported)
    return digest.hexdigest()[:8]
