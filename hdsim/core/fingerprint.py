"""Digests that change when a user's own code does.

Code from a script, a notebook or a folder is hashed as it stands in memory, with the globals that it reads,
since its file may have been edited since, or may not exist. An installed package is hashed by its files.
"""

import dis
import hashlib
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

from joblib.hashing import NumpyHasher

#: Packages that go by name alone. Whoever keeps a result adds the versions that matter to it.
_KNOWN = {"hdsim", "amaranth", "llvmlite", "numba", "numpy", "pandas", "scipy", "sklearn", "torch"}


class Fingerprint(NumpyHasher):
    """The `digest` of a value and of the code that it reaches, whose modules are sorted into three sets.

    `local` are the user's own, `installed` are other packages, and `known` are Python's, hdsim's and its
    libraries'. A value that cannot be hashed gets a digest that never recurs.
    """

    def __init__(self, value: object) -> None:
        super().__init__("sha1")
        self.local: set[str] = set()
        self.installed: set[str] = set()
        self.known: set[str] = set()
        try:
            self.digest = self.hash(value) + "".join(map(package_digest, sorted(self.installed)))
        except Exception:  # whatever some object's __reduce__ raises
            self.digest = uuid.uuid4().hex

    def reducer_override(self, item: Any) -> Any:
        """Stands a name and parts in for code, which pickle would name alone. Parts may lead back to it."""
        parts: Any = None
        if item is str:
            return NotImplemented
        if isinstance(item, ModuleType):
            name = item.__name__
            if self._is_local(name):
                parts = {key: value for key, value in vars(item).items() if not key.startswith("__")}
        elif isinstance(item, type):
            name = f"{item.__module__}.{item.__qualname__}"
            if self._is_local(item.__module__):
                parts = item.__bases__, dict(_members(item))
        elif isinstance(item, FunctionType):
            home = item.__globals__.get("__name__", "")
            name, closure = f"{home}.{item.__code__.co_qualname}", item.__closure__ or ()
            parts = [cell.cell_contents for cell in closure]  # A library's decorator may hold user code.
            if self._is_local(home):
                parts += [_text(item.__code__), item.__defaults__, item.__kwdefaults__, self._reads(item)]
        elif isinstance(item, property):
            name, parts = "property", (item.fget, item.fset)
        elif isinstance(item, cached_property):
            name, parts = "property", item.func
        elif isinstance(item, MappingProxyType):
            name, parts = "mapping", dict(item)
        elif isinstance(item, staticmethod | classmethod) or "__wrapped__" in getattr(item, "__dict__", ()):
            name, parts = type(item).__name__, (item.__wrapped__, getattr(item, "targetoptions", None))
        else:
            return NotImplemented
        return str, (name,), parts

    def _reads(self, function: FunctionType) -> dict[str, Any]:
        """The globals that a function uses, and the user's modules that it imports when it runs."""
        found, scope = {}, function.__globals__
        for code in _nested(function.__code__):
            steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
            for place, step in enumerate(steps):
                if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in scope:
                    found[step.argval] = scope[step.argval]
                elif step.opname == "IMPORT_NAME":
                    level, names = steps[place - 2].argval, steps[place - 1].argval
                    with suppress(ImportError):
                        module = resolve_name("." * level + step.argval, scope.get("__package__"))
                        if self._is_local(module):
                            found[f"import {module}"] = __import__(module, fromlist=names or ())
        return found

    def _is_local(self, module: str) -> bool:
        package = module.partition(".")[0]
        origin = "" if package in {*_KNOWN, "__main__"} else _origin(package)
        if package in _KNOWN or (package in sys.stdlib_module_names and _is_pythons(origin)):
            self.known.add(module)
        elif {"site-packages", "dist-packages"} & set(Path(origin).parts) or origin.endswith(".so"):
            self.installed.add(package)
        else:
            self.local.add(module)
        return module in self.local


@cache
def package_digest(name: str) -> str:
    """Identifies the code of an installed package, wherever it is installed."""
    origin, digest = Path(_origin(name)), hashlib.sha256()
    for path in sorted(origin.rglob("*.py")) if origin.is_dir() else [origin]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _origin(package: str) -> str:
    """A package's folder or a module's file, if it has one, without importing it."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(package):
            return next(iter(spec.submodule_search_locations or [spec.origin or ""]))
    return ""


def _is_pythons(origin: str) -> bool:
    return not Path(origin).is_absolute() or Path(origin).is_relative_to(sys.base_prefix)


def _members(cls: type) -> Iterator[tuple[str, Any]]:
    """What a class defines, without the records that Python adds to it as it is used."""
    for name, value in vars(cls).items():
        special = isinstance(value, FunctionType | staticmethod | classmethod) and "annotate" not in name
        if special or not name.startswith(("__", "_abc_")):
            yield name, value


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _text(value: Any) -> str:
    """Code and its constants, wherever in whichever file they stand."""
    if isinstance(value, CodeType):
        arguments = value.co_argcount, value.co_kwonlyargcount, value.co_varnames
        steps = value.co_code, value.co_exceptiontable
        return repr([arguments, steps, value.co_names, *map(_text, value.co_consts)])
    return repr(sorted(map(repr, value)) if isinstance(value, frozenset) else value)
