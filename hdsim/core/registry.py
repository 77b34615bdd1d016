"""Things that users choose by name, and can add to from their own script or package."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import Any

from hdsim.core.errors import InputError

#: An installed package lists, under this entry point group, a module that registers things when imported.
PLUGIN_GROUP = "hdsim.plugins"
_NAME = re.compile(r"[a-z][a-z0-9_]*")
_ADDED: dict[str, dict[str, Any]] = {}


class Registry[T]:
    """The things of one `kind`. A name is only ever looked up: it is never taken as a module to import.

    `built_in` gives hdsim's own, as objects or, where importing them is slow, as "module:attribute".
    """

    def __init__(self, kind: str, built_in: Mapping[str, T | str]) -> None:
        self.kind, self.built_in = kind, dict(built_in)
        self._added: dict[str, T] = _ADDED.setdefault(kind, {})

    def register(self, name: str, item: T) -> T:
        """Add `item`. It replaces an earlier one of the user's, so that a notebook's cell can run twice."""
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise InputError(
                f"the {self.kind} needs a name of lower-case letters, digits and _, got {name!r}"
            )
        if name in self.built_in:
            raise InputError(f"the {self.kind} {name!r} is one of hdsim's own; choose another name")
        self._added[name] = item
        return item

    def __iter__(self) -> Iterator[str]:
        _import_plugins()
        return iter([*self.built_in, *self._added])

    def __getitem__(self, name: str) -> T:
        if isinstance(name, str) and name in self.built_in:
            item = self.built_in[name]
            return resolve_name(item) if isinstance(item, str) else item
        if name not in (names := list(self)):
            raise InputError(
                f"{self.kind} must be one of {', '.join(names)}, got {name!r}; "
                "a plug-in must first be registered or installed"
            )
        return self._added[name]


def plugins() -> dict[str, dict[str, Any]]:
    """All that users have registered, by kind and name."""
    _import_plugins()
    return {kind: dict(items) for kind, items in _ADDED.items() if items}


def adopt(registered: Mapping[str, Mapping[str, Any]]) -> None:
    """Register here what `plugins` gave in another process."""
    _import_plugins()
    for kind, items in registered.items():
        _ADDED.setdefault(kind, {}).update(items)


@cache
def _import_plugins() -> None:
    from importlib.metadata import entry_points

    for plugin in entry_points(group=PLUGIN_GROUP):
        try:
            plugin.load()
        except Exception as error:
            raise InputError(f"the plug-in {plugin.value} failed: {error!r}; mend or uninstall it") from error
