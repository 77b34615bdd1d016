"""What a caller can say about a source, checked once for all readers."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from hdsim.core.checks import check_int, check_real
from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.data.names import fold, listed


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `load_data`, which describes them."""

    label_column: str | None = None
    domain_column: str | None = None
    time_column: str | None = None
    channels: Sequence[str] | None = None
    window: int | None = None
    hop: int | None = None
    pattern: str | None = None
    groups: int | None = None
    rate: float | None = None
    columns: Sequence[str] | None = None
    skip_rows: int | None = None
    labels: str | os.PathLike[str] | None = None
    background: Any = None
    stream: bool = False
    schema: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        for name in ("window", "hop", "groups"):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, Integral) or not 1 <= int(value) < 1 << 31):
                raise InputError(f"{name} must be a whole number from 1 to 2**31 - 1, got {value!r}")
        if self.rate is not None:
            check_real("rate", self.rate, 1e-6, 1e9)
        if self.skip_rows is not None:
            check_int("skip_rows", self.skip_rows, 0, 10**9)
        if self.labels is not None:
            if not isinstance(self.labels, str | os.PathLike):
                raise InputError(f"labels must be the path of a file, got {type(self.labels).__name__}")
            self.refuse(["label_column"], "labels from --labels")
        if (
            self.schema
            and self.background is not None
            and str(self.background) != str(self.schema.get("background"))
        ):
            raise InputError("a trained model keeps the background that it learned; leave out --background")
        check_limit("samples per window", self.window or 0)
        if self.channels is not None and not 0 < len(self.channels) == len(set(self.channels)):
            raise InputError(f"channels must name one or more channels, each once, got {self.channels}")
        if self.schema and self.window not in (None, self.schema["window"]):
            raise InputError(
                f"the model takes windows of {self.schema['window']} samples, got window={self.window}; "
                "leave it out"
            )

    @property
    def none_label(self) -> Any:
        """`background`, or else the model's."""
        return (self.schema or {}).get("background") if self.background is None else self.background

    @property
    def whole(self) -> bool:
        """Whether windows lie at every hop of a recording, whatever its labels."""
        return self.stream or self.background is not None or bool(self.schema)

    def refuse(self, names: Iterable[str], source: str) -> None:
        """Stop if an option is set that would have no effect on `source`."""
        for name in names:
            if getattr(self, name) is not None:
                raise InputError(f"{flag(name)} does not apply to {source}; leave it out")

    def wanted_channels(self) -> Sequence[str] | None:
        """The channels to look for: the model's, unless the caller names others to stand in for them."""
        trained = self.schema["channels"] if self.schema else None
        if not (trained and self.channels):
            return self.channels or trained
        if {*map(fold, trained)} == {*map(fold, self.channels)}:
            return trained
        return self.channels

    def pick_channels(self, names: Sequence[str], source: str) -> list[int]:
        """The places among `names` of the wanted channels. Letter case counts only if it must."""
        wanted = self.wanted_channels() or names
        alike: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            alike.setdefault(fold(name), []).append(place)
        if missing := [name for name in wanted if fold(name) not in alike]:
            remedy = "correct --channels" if self.channels else "the model needs them under those names"
            raise InputError(
                f"{source} lacks the channels {listed(missing)}: it has {listed(names)}; {remedy}"
            )
        places = []
        for name in wanted:
            matches = [place for place in alike[fold(name)] if names[place] == name] or alike[fold(name)]
            if len(matches) > 1:
                raise InputError(f"{source} has {len(matches)} columns named {name!r}; rename all but one")
            places += matches
        return places


def flag(option: str) -> str:
    """An option as the command line spells it."""
    return "--" + option.replace("_", "-")
