"""What an encoder or a head tells the cost model about its hardware."""

from collections.abc import Mapping
from typing import NamedTuple


class Rom(NamedTuple):
    """A table of constants, of which a window takes `reads` rows."""

    rows: int
    bits: int
    reads: int


class Logic(NamedTuple):
    """A part's hardware, apart from its memories and window buffers, which are counted for it.

    `luts` is an estimate of ECP5 look-up tables. The built-in parts give `terms` in its place: amounts of
    the kinds of logic whose sizes `hdsim.synth.resources` has fitted.
    """

    luts: float = 0
    multipliers: int = 0
    terms: Mapping[str, float] = {}
    roms: Mapping[str, Rom] = {}
