"""Builds from a copy of hdsim/rtl with one deliberate fault."""

import shutil
import sys
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import hdsim.rtl

SOURCE = Path(hdsim.rtl.__file__).parent


@contextmanager
def mutated(folder, file, old, new):
    """Yields a function that imports modules of hdsim.rtl in which `old`, in `file`, reads `new`."""
    text = (SOURCE / file).read_text()
    assert text.count(old) == 1
    copy = shutil.copytree(SOURCE, folder / "rtl", ignore=shutil.ignore_patterns("__pycache__"))
    (copy / file).write_text(text.replace(old, new))
    prefix = "hdsim.rtl."
    originals = {name: sys.modules.pop(name) for name in list(sys.modules) if name.startswith(prefix)}
    try:
        with patch.dict(vars(hdsim.rtl), __path__=[str(copy)]):
            for name in originals:
                vars(hdsim.rtl).pop(name.removeprefix(prefix), None)
            yield lambda name: import_module(prefix + name)
    finally:
        for name in [name for name in sys.modules if name.startswith(prefix)]:
            del sys.modules[name]
        sys.modules.update(originals)
