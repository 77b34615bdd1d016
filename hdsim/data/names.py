"""Users' names for labels, subjects, columns and files: tidying, comparing, ordering and quoting them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

_INTEGER = re.compile(r"-?[0-9]{1,18}")


@lru_cache(1 << 12)
def clean_name(text: str) -> str:
    """`text` without padding, with accents composed, and with 12.0 as 12."""
    name = unicodedata.normalize("NFC", text.replace("\0", "")).strip()
    return re.sub(r"^(-?[0-9]+)[.,]0{1,2}$", r"\1", name)


@lru_cache(1 << 12)
def fold(name: str) -> str:
    """What is compared when a name is looked up."""
    return clean_name(name).casefold()


@lru_cache(1 << 12)
def words(name: str) -> tuple[str, ...]:
    """The words of a name in lower case: `gpsSpeed_1 (m)` has gps, speed and m."""
    return tuple(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


class Spellings:
    """Gives "Walk", "walk" and "walk." one spelling, as it does "S1" and "s1". "a" and "A" stay apart."""

    def __init__(self) -> None:
        self._chosen: dict[str, str] = {}
        self._replaced: dict[str, str] = {}

    def choose(self, name: str) -> str:
        """The first spelling of `name` that was offered."""
        chosen = self._chosen.setdefault(self._key(name), name)
        if chosen != name:
            self._replaced[name] = chosen
        return chosen

    def notes(self) -> list[str]:
        """What was respelled, if anything."""
        return (
            [f"read {listed(self._replaced)} as {listed(self._replaced.values())}"] if self._replaced else []
        )

    def _key(self, name: str) -> str:
        key = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")
        return key if len(key) > 2 or not key.isalpha() else name


class SubjectSpellings(Spellings):
    """Also joins "07" and "7", as spreadsheets drop zeros. One person under two names would be a leak."""

    def _key(self, name: str) -> str:
        return re.sub(r"(?<![0-9.])0+(?=[0-9])", "", super()._key(name))


class NameBook:
    """Numbers names as they come, with one code for all spellings of each. Code 0 is for no name."""

    def __init__(self, spellings: Spellings) -> None:
        self.spellings = spellings
        self._codes = {"": 0}

    def code(self, name: str) -> int:
        return self._codes.setdefault(name and self.spellings.choose(name), len(self._codes))

    def names(self) -> list[str]:
        return list(self._codes)

    def values(self) -> list[Any]:
        """What each code stands for: integers if all the names are whole numbers."""
        value_of = typed(filter(None, self._codes))
        return [value_of.get(name, name) for name in self._codes]


def typed(names: Iterable[str]) -> dict[str, Any]:
    """Maps each name to an integer if all are distinct integers, and otherwise to itself."""
    distinct = set(names)
    whole = len({int(name) for name in distinct if _INTEGER.fullmatch(name)}) == len(distinct)
    return {name: int(name) if whole else name for name in distinct}


def natural_order(name: Any) -> Any:
    """A sort key that puts s2 before s10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name) if isinstance(name, str) else name


def listed(values: Iterable[Any], most: int = 12) -> str:
    """The first few values, quoted so that they stay on one line of a message."""
    shown = [repr(value[:60] if isinstance(value, str) else value) for value in values]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")
