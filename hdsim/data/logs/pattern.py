"""Labels and domains taken from the paths of files."""

import re
from pathlib import Path

from hdsim.core.errors import InputError
from hdsim.data.names import clean_name

_FIELDS = {"{label}": "label", "{domain}": "domain", "{subject}": "domain"}
_WILDCARDS = {"*": "[^/]*", "#": "[0-9]+"}
_MOST_WILDCARDS = 6


class PathPattern:
    """The end of a path, such as `{domain}/{label}_#.csv`. `*` is any part of a name; `#` is digits."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        parts = re.split(r"(\{[^{}]*\}|\*+|#+)", clean_name(pattern).removeprefix("./"))
        self.fields = [_FIELDS.get(part, "") for part in parts[1::2] if part[0] == "{"]
        if "" in self.fields or len(set(self.fields)) < len(self.fields) or len(parts) // 2 > _MOST_WILDCARDS:
            raise InputError(
                "--pattern may hold {label} and {domain} once each, * and #, "
                f"{_MOST_WILDCARDS} at most in all; got {pattern!r}"
            )
        # Matching both greedily and lazily shows whether a path can be read in two ways.
        self._readings = []
        for manner in ("", "?"):
            pieces = [re.escape(part) for part in parts]
            pieces[1::2] = [
                f"(?P<{_FIELDS[part]}>[^/]+{manner})" if part in _FIELDS else _WILDCARDS[part[0]] + manner
                for part in parts[1::2]
            ]
            self._readings.append(re.compile("(?:^|/)" + "".join(pieces) + "$", re.IGNORECASE))

    def match(self, path: Path) -> dict[str, str] | None:
        """The label and domain that `path` gives, or None if it does not fit."""
        greedy, lazy = (form.search(clean_name(path.absolute().as_posix())) for form in self._readings)
        if not (greedy and lazy):
            return None
        if greedy.groupdict() != lazy.groupdict():
            raise InputError(
                f"--pattern {self.pattern!r} reads {path} both as {greedy.groupdict()} "
                f"and as {lazy.groupdict()}; "
                "spell out more of the name, with # for digits"
            )
        return {field: clean_name(value) for field, value in greedy.groupdict().items()}
