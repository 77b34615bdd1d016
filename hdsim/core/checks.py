"""Checks on settings, whose errors state the requirement and the value that broke it."""

import difflib
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

from hdsim.core.errors import InputError


def check_int(name: str, value: Any, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, got {value!r}")


def check_real(name: str, value: Any, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low} to {high}, got {value!r}")


def check_choice(name: str, value: Any, choices: Iterable[Any]) -> None:
    allowed = list(choices)
    if value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(map(str, allowed))}, got {value!r}")


def check_keys(place: str, given: Any, known: Collection[str]) -> None:
    """Refuse a table of settings with a key outside `known`, suggesting the nearest."""
    if not isinstance(given, dict):
        raise InputError(f"{place} must be a table of settings, got {given!r}")
    for key in given:
        if key not in known:
            near = difflib.get_close_matches(str(key).lower(), known, n=1)
            remedy = f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(sorted(known))}"
            raise InputError(f"{place} has no setting {key!r}; {remedy}")
