"""Fault models: which stored bits a seed inverts."""

import math
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Self

import numpy as np

from hdsim.core.checks import check_choice, check_int
from hdsim.core.errors import InputError
from hdsim.core.kernel import kernel
from hdsim.model.memory import Layout

KINDS = ("flip", "count", "count:N", "stuck0", "stuck1", "burst", "burst:N", "bit:N", "bit:msb", "training")
MSB = -1
BURST_LENGTH = 4

#: For each memory, the ascending positions in its flattened image of the bits that read inverted.
FaultMap = dict[str, np.ndarray]
Seed = tuple[int, ...]
Draw = Callable[[int, float], np.ndarray]


class Chance:
    """The random numbers of one trial on one fold."""

    def __init__(self, seed: Seed) -> None:
        self.seed = seed
        self._drawn: dict[tuple[str, float], tuple[int, np.ndarray]] = {}

    def hits(self, name: str, size: int, rate: float) -> np.ndarray:
        """`bernoulli` on the stream `name`. A smaller memory's hits are the first of a larger one's."""
        reach, hits = self._drawn.get((name, rate), (-1, None))
        if hits is None or reach < size:
            hits = bernoulli(size, rate, stream(self.seed, name))
            self._drawn[name, rate] = size, hits
        return hits[: hits.searchsorted(size)]


@dataclass(frozen=True)
class Fault:
    """A kind of fault. `size` is a burst's length, a bit's position or an exact number of flips."""

    kind: str
    size: int | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read one of `KINDS`, with a whole number in place of N."""
        kind, _, size = str(text).partition(":")
        if text in KINDS and size != "N":
            return cls(kind, {"burst": BURST_LENGTH, "bit": MSB}.get(kind))
        if f"{kind}:N" not in KINDS or not size.isdecimal():
            raise InputError(f"fault must be one of {', '.join(KINDS)} (N is a whole number), got {text!r}")
        low, high = {"count": (1, 1 << 32), "burst": (1, 1024), "bit": (0, 31)}[kind]
        check_int(f"N in {kind}:N", int(size), low, high)
        return cls(kind, int(size))

    def __str__(self) -> str:
        return self.kind if self.size is None else f"{self.kind}:{'msb' if self.size == MSB else self.size}"

    @property
    def fixed_count(self) -> int | None:
        """The number of flips, if it is given in place of a rate."""
        return self.size if self.kind == "count" else None

    def exposed(self, layout: Layout) -> int:
        """How many of a memory's bits this fault can reach."""
        return layout.rows * len(_columns(layout, self.size)) if self.kind == "bit" else layout.bits

    def draw(
        self, layouts: Mapping[str, Layout], images: Mapping[str, np.ndarray], rate: float, chance: Chance
    ) -> FaultMap:
        """Strike these memories.

        Each has a random stream of its own, so its faults do not depend on which others are struck or on
        their sizes. An exact count is the exception, as the memories share it.
        """
        if self.kind == "count":
            return _exactly(layouts, self.size, rate, stream(chance.seed, "count"))
        return {
            name: self._strike(layout, images[name], rate, partial(chance.hits, name))
            for name, layout in layouts.items()
        }

    def _strike(self, layout: Layout, image: np.ndarray, rate: float, draw: Draw) -> np.ndarray:
        if self.kind == "burst":
            return _bursts(layout.bits, rate, self.size or BURST_LENGTH, draw)
        hits = draw(self.exposed(layout), rate)
        if self.kind == "bit" and len(hits):
            columns = _columns(layout, self.size)
            return hits // len(columns) * layout.row_bits + columns[hits % len(columns)]
        if self.kind in ("stuck0", "stuck1"):
            return hits[image.ravel()[hits] != int(self.kind[-1])]
        return hits


def struck_layouts(layouts: Mapping[str, Layout], memory: str) -> dict[str, Layout]:
    """The memories that `memory`, a name or "all", covers."""
    check_choice("memory", memory, ("all", *layouts))
    return {name: layout for name, layout in layouts.items() if memory in (name, "all")}


def inverted(images: Mapping[str, np.ndarray], faults: FaultMap) -> dict[str, np.ndarray]:
    """Copies of the struck images, with their faults."""
    copies = {name: images[name].copy() for name in faults}
    for name, positions in faults.items():
        copies[name].reshape(-1)[positions] ^= 1
    return copies


def bernoulli(size: int, rate: float, rng: np.random.Generator) -> np.ndarray:
    """Each position below `size` with probability `rate`. Drawing the gaps costs time only for each hit."""
    if rate in (0, 1) or not size:
        return np.arange(size if rate else 0)
    parts, last = [], -1
    while last < size - 1:
        expected = (size - 1 - last) * rate
        gaps = rng.standard_exponential(int(expected + 3 * math.sqrt(expected)) + 1)
        hits, last = _stepped(gaps, min(-1 / math.log1p(-rate), 1e300), last, size)
        parts.append(hits)
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@kernel()
def _stepped(gaps: np.ndarray, scale: float, last: int, size: int) -> tuple[np.ndarray, int]:
    """The positions below `size` that these gaps reach from `last`, and the last position reached."""
    hits = gaps.view(np.int64)
    for i in range(len(gaps)):
        last += 1 + int(min(gaps[i] * scale, size))
        if last >= size:
            return hits[:i], last
        hits[i] = last
    return hits, last


def stream(seed: Seed, name: str) -> np.random.Generator:
    """The random numbers of the memory `name`."""
    return np.random.default_rng([zlib.crc32(name.encode()), *seed])


def _exactly(
    layouts: Mapping[str, Layout], count: int | None, rate: float, rng: np.random.Generator
) -> FaultMap:
    starts = np.cumsum([0, *(layout.bits for layout in layouts.values())])
    hits = np.sort(rng.choice(starts[-1], count or round(rate * starts[-1]), replace=False, shuffle=False))
    cuts = hits.searchsorted(starts)
    return {name: hits[cuts[i] : cuts[i + 1]] - starts[i] for i, name in enumerate(layouts)}


def _bursts(size: int, rate: float, length: int, draw: Draw) -> np.ndarray:
    # Bursts may overlap, and may begin before the first bit, so every bit is hit with probability `rate`.
    ends = draw(size + length - 1, 1 - (1 - rate) ** (1 / length))
    fresh = np.minimum(np.diff(ends, prepend=-length), length)
    hits = np.repeat(ends + 1 - fresh.cumsum(), fresh) + np.arange(fresh.sum())
    return hits[(hits >= 0) & (hits < size)]


@lru_cache(64)
def _columns(layout: Layout, position: int) -> np.ndarray:
    """Where, in a stored row, each number that is wide enough keeps its bit `position`."""
    stored = np.concatenate([word.stored[: len(word.data)] for word in layout.words])
    widths = np.concatenate([[field.bits] * field.count for field in layout.fields])
    ends = widths.cumsum()
    return stored[ends - 1 if position == MSB else (ends - widths + position)[position < widths]]
