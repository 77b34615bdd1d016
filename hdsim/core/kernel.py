"""Numba kernels whose cached machine code follows everything that went into it."""

import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from hdsim.core.cache import Entry
from hdsim.core.errors import InputError

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from (hdsim[\w.]*) import", re.MULTILINE)
_CODE = "code.nbc"


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, cached and without the GIL.

    Numba compiles constants and other kernels in, but its own cache watches only a kernel's file, and trusts
    what it finds. This one follows the values and functions that a user's kernel reads. hdsim's own kernels
    go by source, which is quicker, so they must reach other modules through `from hdsim.MODULE import NAME`.
    """

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(nogil=True, **options)(function)
        if dispatcher is not function:  # as it is under NUMBA_DISABLE_JIT
            dispatcher._cache = _Cache(function, options)
        return dispatcher

    return compiled


class _Cache(NullCache):
    """Keeps a kernel's machine code in hdsim's cache. Where that cannot be written, nothing is kept."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self._function, self._options, self._name = function, options, function.__qualname__
        self._identities: dict[Any, str] = {}
        self._own = Path(function.__code__.co_filename).is_relative_to(_PACKAGE)
        if self._own:  # Read now, lest the file be edited before the kernel first runs.
            self._source = _digest(Path(function.__code__.co_filename))
        else:
            self._source = ""
            with suppress(OSError):  # The file has what no function leads to, such as an `overload`.
                self._source = _hash(Path(function.__code__.co_filename).read_bytes())

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        identity = self._identities[signature] = self._identity()
        # Symbols are named after the kernel, and two versions of one may meet in a process.
        self._function.__qualname__ = f"{self._name}_{identity}"
        with suppress(OSError, InputError):
            if (entry := self._entry(signature, context.codegen())).intact():
                return CompileResult._rebuild(context, *pickle.loads((entry.folder / _CODE).read_bytes()))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not (result.lifted or result.library.has_dynamic_globals):  # Those hold this process's addresses.
            # A kernel outside any module is pickled with all its globals, which may not allow it.
            with suppress(OSError, InputError, TypeError, pickle.PicklingError):
                code = dumps(result._reduce())
                self._entry(signature, result.codegen).made(lambda folder: (folder / _CODE).write_bytes(code))

    def _identity(self) -> str:
        parts = [self._source, self._function.__module__, self._name, self._function.__code__.co_firstlineno]
        if not self._own or self._function.__closure__:
            from hdsim.core.fingerprint import Fingerprint

            reached = Fingerprint((self._function, self._options))
            modules = [sys.modules[name] for name in sorted(reached.known) if name.split(".")[0] == "hdsim"]
            parts += [reached.digest, *(_digest(Path(str(module.__file__))) for module in modules)]
        return _hash(repr(parts).encode())

    def _entry(self, signature: Any, codegen: Any) -> Entry:
        tools = sys.version, numba.__version__, np.__version__, codegen.magic_tuple()
        settings = numba.config.BOUNDSCHECK, int(numba.config.OPT)
        # A named tuple's type is printed without its fields.
        types = [(str(each), getattr(each, "fields", None)) for each in getattr(signature, "args", signature)]
        return Entry("kernels", (self._identities[signature], types, tools, settings))


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def _digest(path: Path) -> str:
    """Identifies a source file of hdsim's and the modules that it imports, directly or not."""
    paths, sources = [path], []
    for each in paths:
        sources.append(source := each.read_bytes())
        for module in () if each == Path(__file__) else _IMPORT.findall(source):
            stem = _PACKAGE.parent.joinpath(*module.decode().split("."))
            imported = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
            if imported not in paths and imported.exists():
                paths.append(imported)
    return _hash(b"\0".join(sources))
