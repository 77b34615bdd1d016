"""Labels, domains and sensors taken from the paths of files."""

import re
from pathlib import Path

from hdsim.core.errors import InputError
from hdsim.data.logs.containers import without_packing
from hdsim.data.names import clean_name

_FIELDS = {"{label}": "label", "{domain}": "domain", "{subject}": "domain", "{sensor}": "sensor"}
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
                "--pattern may hold {label}, {domain} and {sensor} once each, * and #, "
                f"{_MOST_WILDCARDS} at most in all; got {pattern!r}"
            )
        # Matching both lazily and greedily shows whether a path can be read in two ways.
        self._readings = []
        for manner in ("?", ""):
            pieces = [re.escape(part) for part in parts]
            pieces[1::2] = [
                f"(?P<{_FIELDS[part]}>[^/]+{manner})" if part in _FIELDS else _WILDCARDS[part[0]] + manner
                for part in parts[1::2]
            ]
            self._readings.append(re.compile("(?:^|/)" + "".join(pieces) + "$", re.IGNORECASE))

    def match(self, path: Path) -> dict[str, str] | None:
        """The fields that `path` gives, or None if it does not fit."""
        for form in (path, without_packing(path)):
            short, long = (
                reading.search(clean_name(form.absolute().as_posix())) for reading in self._readings
            )
            if short and long:
                break
        else:
            return None
        # Further words may belong to a name, as in stairs_up. Further figures are dates and takes.
        figures = [re.findall("[0-9]", "".join(found.groups())) for found in (short, long)]
        if short.groups() != long.groups() and figures[0] == figures[1]:
            raise InputError(
                f"--pattern {self.pattern!r} reads {path} both as {long.groupdict()} "
                f"and as {short.groupdict()}; spell out more of the name, with # for digits"
            )
        return {field: clean_name(value) for field, value in short.groupdict().items()}
