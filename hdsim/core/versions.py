"""The versions that a result records."""

import platform
from importlib.metadata import version

from hdsim import __version__


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "numba", "scikit-learn", "amaranth")}
    return {"hdsim": __version__, "python": platform.python_version(), **libraries}
