"""What a caller can say about a source, checked once for all readers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit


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
    schema: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        for name in ("window", "hop", "groups"):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, Integral) or not 1 <= int(value) < 1 << 31):
                raise InputError(f"{name} must be a whole number from 1 to 2**31 - 1, got {value!r}")
        check_limit("samples per window", self.window or 0)
        if self.channels is not None and not 0 < len(self.channels) == len(set(self.channels)):
            raise InputError(f"channels must name one or more channels, each once, got {self.channels}")
        if self.schema and self.window not in (None, self.schema["window"]):
            raise InputError(
                f"the model takes windows of {self.schema['window']} samples, got window={self.window}; "
                "leave it out"
            )

    def refuse(self, names: Iterable[str], source: str) -> None:
        """Stop if an option is set that would have no effect on `source`."""
        for name in names:
            if getattr(self, name) is not None:
                raise InputError(f"{flag(name)} does not apply to {source}; leave it out")

    def wanted_channels(self) -> Sequence[str] | None:
        """The channels that the caller, or else the model, asks for by name."""
        return self.channels or (self.schema["channels"] if self.schema else None)

    def pick_channels(self, names: Sequence[str], source: str) -> list[int]:
        """The places among `names` of the wanted channels, in the wanted order."""
        wanted = self.wanted_channels() or names
        places = {name: place for place, name in enumerate(names)}
        if missing := [name for name in wanted if name not in places]:
            remedy = "correct --channels" if self.channels else "the model needs them under those names"
            raise InputError(
                f"{source} lacks the channels {listed(missing)}: it has {listed(names)}; {remedy}"
            )
        return [places[name] for name in wanted]


def flag(option: str) -> str:
    """An option as the command line spells it."""
    return "--" + option.replace("_", "-")


def listed(values: Iterable[Any], most: int = 12) -> str:
    """The first few values, quoted so that they stay on one line of a message."""
    shown = [repr(value[:60] if isinstance(value, str) else value) for value in values]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")
