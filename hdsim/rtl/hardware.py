"""The choices that change a core's size and speed, but never its results."""

from dataclasses import dataclass
from typing import Self

from hdsim.core.checks import check_int
from hdsim.core.errors import InputError
from hdsim.model.design import Design

MAX_LANES = 512
MAX_SAMPLES_PER_BEAT = 64


def ceil_div(count: int, size: int) -> int:
    """How many groups of `size` hold `count` things."""
    return -(-count // size)


@dataclass(frozen=True, kw_only=True)
class Hardware:
    """How a core is built.

    The encoder works on `lanes` time positions a cycle (features, for `rbf`). The input stream carries
    `samples_per_beat` samples of one channel at a time. `learning` adds the logic that trains on chip.
    """

    lanes: int
    samples_per_beat: int
    learning: bool = False

    def __post_init__(self) -> None:
        check_int("lanes", self.lanes, 1, MAX_LANES)
        check_int("samples_per_beat", self.samples_per_beat, 1, MAX_SAMPLES_PER_BEAT)
        if not isinstance(self.learning, bool):
            raise InputError(f"learning must be true or false, got {self.learning!r}")

    @classmethod
    def suited(
        cls,
        design: Design,
        *,
        lanes: int | None = None,
        samples_per_beat: int | None = None,
        learning: bool = False,
    ) -> Self:
        """Hardware for `design`, with a modest default for whatever is None."""
        _ = design.class_bits
        if learning and design.decides:
            raise InputError(
                "a core that learns has no decision stage, which is tuned on the host; give --no-decide"
            )
        buffered = design.encoder.keeps_samples
        if samples_per_beat is not None:
            check_int("samples_per_beat", samples_per_beat, 1, MAX_SAMPLES_PER_BEAT)
        if lanes is None:
            work = design.encoder.lane_work(design)
            multiple = (samples_per_beat or min(4, work)) if buffered else 1
            lanes = multiple * ceil_div(work, ceil_div(work, 32 if buffered else 16) * multiple)
        check_int("lanes", lanes, 1, MAX_LANES)
        if samples_per_beat is None:
            samples_per_beat = max(size for size in range(1, 5) if lanes % size == 0) if buffered else 1
        if buffered and lanes % samples_per_beat:
            raise InputError(
                f"lanes must be a multiple of samples_per_beat for the {design.encoder.name} encoder, "
                f"got {lanes} and {samples_per_beat}; change either, or leave one out"
            )
        return cls(lanes=lanes, samples_per_beat=samples_per_beat, learning=learning)

    def beats(self, design: Design) -> int:
        """Beats in one channel of a window; the last is padded."""
        return ceil_div(design.samples, self.samples_per_beat)

    def words(self, design: Design) -> int:
        """Cycles in which the lanes cover the encoder's `lane_work`."""
        return ceil_div(design.encoder.lane_work(design), self.lanes)
