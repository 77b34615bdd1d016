"""Each dimension counts, softly, how often a signed sum of four samples passes a threshold."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from hdsim.core.checks import check_int
from hdsim.model.encoders.spec import EncoderSpec
from hdsim.model.generator import draw
from hdsim.model.lessons import STAGES
from hdsim.model.memory import Field

if TYPE_CHECKING:
    from hdsim.model.design import Design

SAMPLE_BITS = 12  #: Taps read samples shifted to this width.
RAW_BITS = 9
MAX_STRIDE = 16


class Kind(NamedTuple):
    """How a dimension treats its pairs p and q. With none of these, it adds them."""

    gated: bool = False  #: q gives p its sign
    ratio: bool = False  #: it takes |p| - |q| or |p| - 2 |q|
    #: Its threshold is 0, so that the signals' size hardly matters, and its pairs are differences,
    scale_free: bool = False
    q_level: bool = False  #: unless this makes q a sum.


SUM, GATED = Kind(), Kind(gated=True)
RATIO, AGREEMENT = Kind(ratio=True, scale_free=True), Kind(gated=True, scale_free=True)
DIRECTION = Kind(gated=True, scale_free=True, q_level=True)


class Pattern(NamedTuple):
    """What some dimensions compute, with one row of each array for each of them."""

    channels: np.ndarray  #: of the two pairs
    offsets: np.ndarray  #: of the four taps; the first is 0
    levels: np.ndarray  #: whether each pair is a sum, rather than a difference
    negate: np.ndarray  #: whether the second pair is negated or, in a ratio, doubled
    gated: np.ndarray
    ratio: np.ndarray
    foot: np.ndarray  #: where the ramp around the threshold leaves 0
    width: np.ndarray  #: it rises to 2^width - 1, so a width of 1 is a plain count


@cache
def _masks(channel: int, offset: int, kind: int) -> dict[str, list[int]]:
    """`Taps.masks`, given the bits that choose a channel, an offset and a kind."""
    widths = {
        **{"first": channel, "second": channel, "apart": 1},
        **{"octave": 4, "offset1": offset, "offset2": offset, "offset3": offset},
        **{"level": 1, "negate": 1, "kind": kind, "ramp": 2, "below": 1, "exponent": 3, "mantissa": 2},
    }
    return {name: draw(0, i, 0, np.arange(bits)).tolist() for i, (name, bits) in enumerate(widths.items())}


@dataclass(frozen=True)
class Taps(EncoderSpec):
    """A row holds one short key. Fixed parities of the key and the row's number give its whole pattern.

    So few stored bits are seldom hit by a fault, and every key is a valid dimension.
    A dimension visits every `stride`th position.
    """

    name = "taps"
    #: The kinds that a key chooses among; their number is a power of two.
    kinds: ClassVar[tuple[Kind, ...]] = 3 * (GATED,) + 5 * (SUM,)
    key_bits: int = 8
    stride: int = 1

    @property
    def defaults(self) -> dict[str, Any]:
        return {"input_range": 4.0, "element_range": 2}

    def check(self, design: Design) -> None:
        check_int("key_bits", self.key_bits, 1, 16)
        check_int("stride", self.stride, 1, min(MAX_STRIDE, design.samples))

    def lane_work(self, design: Design) -> int:
        """The most positions that a dimension visits."""
        return -(-design.samples // self.stride)

    def fields(self, design: Design) -> tuple[Field, ...]:
        return (Field("key", self.key_bits),)

    def raw_bits(self, design: Design) -> int:
        return RAW_BITS

    def draw(self, design: Design, seed: int, dims: np.ndarray, generation: int) -> dict[str, np.ndarray]:
        return {"key": draw(seed, dims[:, None], generation, 0) & (1 << self.key_bits) - 1}

    def reach(self, design: Design) -> int:
        """Offsets are below this."""
        return design.samples - design.samples // 5

    def octaves(self, design: Design) -> int:
        """How many time scales there are, each half the one before."""
        return max(1, self.reach(design).bit_length() - 1)

    def time_bits(self, design: Design) -> int:
        """A window has at most 2 to this power positions."""
        return (self.lane_work(design) - 1).bit_length()

    def masks(self, design: Design) -> dict[str, list[int]]:
        """For each bit of each choice, lowest first, the bits of (dimension, key) whose parity it is."""
        kind_bits = (len(self.kinds) - 1).bit_length()
        return _masks(design.channels.bit_length() + 2, design.samples.bit_length(), kind_bits)

    def pattern(self, design: Design, dims: np.ndarray, keys: np.ndarray) -> Pattern:
        """What the dimensions `dims` compute when they hold `keys`."""
        masks, word = self.masks(design), dims.astype(np.int64) << self.key_bits | keys.astype(np.int64)
        choice = {
            name: (np.bitwise_count(word[:, None] & bits) & 1) @ (1 << np.arange(len(bits)))
            for name, bits in masks.items()
        }

        def among(name: str, count: int) -> np.ndarray:
            return choice[name] * count >> len(masks[name])

        first, octave = among("first", design.channels), among("octave", self.octaves(design))
        second = np.where(choice["apart"], among("second", design.channels), first)
        one, two, three = (among(f"offset{tap}", self.reach(design)) >> octave for tap in (1, 2, 3))
        gated, ratio, scale_free, q_level = np.array(self.kinds)[choice["kind"]].T
        level = ((choice["level"] == 1) & ~scale_free) | (design.samples == 1)
        exponent = np.where(level, 7 + choice["exponent"] % 4, 2 + choice["exponent"])
        magnitude = (4 + choice["mantissa"]) << (exponent - 2)
        middle = np.where(scale_free, 1, np.where(choice["below"], -magnitude, magnitude))
        width = np.maximum(1, exponent + 2 * choice["ramp"] - 3)
        width = np.where(scale_free, 1 + choice["ramp"] + choice["below"], width)
        return Pattern(
            channels=np.stack([first, second], axis=1),
            offsets=np.stack([0 * one, np.maximum(one, design.samples > 1), two, three], axis=1),
            levels=np.stack([level, level | q_level], axis=1),
            negate=choice["negate"] == 1,
            gated=gated,
            ratio=ratio,
            foot=middle - (1 << (width - 1)),
            width=width,
        )


@dataclass(frozen=True)
class Contrast(Taps):
    """Taps, of which half compare their two pairs with each other instead of with a threshold."""

    name = "contrast"
    gain_spread = 0.2  # or else its ratios between channels would rely on their exact gains
    kinds = Taps.kinds + 3 * (RATIO,) + 3 * (AGREEMENT,) + 2 * (DIRECTION,)
    # Its dimensions repeat each other less, so the margins must be wider to withstand as many flips.
    stages = STAGES[0]._replace(sharpness=16, jitter=2, push=120), STAGES[1]._replace(sharpness=44)
