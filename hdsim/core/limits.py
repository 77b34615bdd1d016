"""Sizes past which input is refused, before anything is allocated for it."""

from hdsim.core.errors import InputError

LIMITS = {
    "dimensions": 32_768,
    "channels": 4_096,
    "samples per window": 4_096,
    "values per window": 1 << 18,
    "classes": 256,
    "domains": 256,
    "model weights": 1 << 27,
    "unpacked bytes": 8 << 30,
}


def check_limit(what: str, value: int) -> None:
    """Refuse `value` if it is past the limit named `what`."""
    if value > LIMITS[what]:
        raise InputError(f"at most {LIMITS[what]:,} {what} are supported, got {value:,}")
