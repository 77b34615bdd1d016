"""A design: all that inference depends on, in every engine. How it was trained is no part of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from hdsim.core.checks import check_choice, check_int
from hdsim.core.errors import InputError
from hdsim.core.limits import LIMITS, check_limit
from hdsim.model import decision
from hdsim.model.encoders.spec import EncoderSpec
from hdsim.model.front_end import FrontEnd
from hdsim.model.heads.spec import HeadSpec, Output
from hdsim.model.memory import Layout
from hdsim.model.parts import Memory
from hdsim.model.protection import PROTECTIONS
from hdsim.model.scale import Scale

ROUNDINGS = ("nearest", "floor", "even")


class Scoring(NamedTuple):
    """Each class's dot product is summed in `sum_bits`, and `saturates` if it could need more.

    What the head makes of those then loses `shift` low bits, which leaves a score of `bits`.
    """

    sum_bits: int
    saturates: bool
    shift: int
    bits: int


@dataclass(frozen=True, kw_only=True)
class Design:
    """A front end, an encoder, a head, sizes, and the width and rounding of each stage, all saturating.

    A window has `inputs` channels, of which the front end makes the encoder's `channels`.
    Two models of one design differ only in the contents of `memories`. `bits` is the width of the class
    memory, or None for the float reference. `score_bits` is None for scores as wide as they can grow.
    A design that `decides` has a decision stage after its head. `golden/SPEC.md` defines the rest.
    """

    encoder: EncoderSpec
    head: HeadSpec
    front_end: FrontEnd = field(default_factory=FrontEnd)
    inputs: int
    samples: int
    classes: int
    dim: int
    bits: int | None = 8
    input_bits: int = 12
    element_bits: int = 8
    element_rounding: str = "nearest"
    score_bits: int | None = None
    protect: str = "none"
    word_bits: int = 32
    decides: bool = False

    def __post_init__(self) -> None:
        check_int("channels", self.inputs, 1, LIMITS["channels"])
        self.front_end.check(self.inputs)
        check_int("samples", self.samples, 1, LIMITS["samples per window"])
        check_int("classes", self.classes, 2, LIMITS["classes"])
        check_int("dim", self.dim, 1, LIMITS["dimensions"])
        if self.bits is not None:
            check_int("bits", self.bits, 1, 16)
        check_int("input_bits", self.input_bits, 4, 16)
        check_int("element_bits", self.element_bits, 1, 8)
        check_choice("element_rounding", self.element_rounding, ROUNDINGS)
        if self.score_bits is not None:
            check_int("score_bits", self.score_bits, 2, 64)
        check_choice("protect", self.protect, PROTECTIONS)
        check_int("word_bits", self.word_bits, 8, 64)
        self.encoder.check(self)
        check_int("the encoder's raw_bits", self.encoder.raw_bits(self), 1, 32)
        check_limit("values per window", self.inputs * self.samples)

    @cached_property
    def channels(self) -> int:
        """How many channels the encoder sees."""
        return len(self.front_end.kept(self.inputs)) + self.front_end.derived

    @property
    def class_bits(self) -> int:
        """`bits`, for uses that need stored bits and so cannot take a float model."""
        if self.bits is None:
            raise InputError("a float model has no stored bits; train it with bits from 1 to 16")
        return self.bits

    @property
    def scale(self) -> Scale:
        """The stage that turns an encoder's raw values into hypervector elements."""
        return Scale(
            raw_bits=self.encoder.raw_bits(self), bits=self.element_bits, rounding=self.element_rounding
        )

    @cached_property
    def scoring(self) -> Scoring:
        """The widths of the head: the exact ones, cut down to `score_bits`."""
        exact = (self.dim * self.scale.peak * ((1 << self.class_bits) - 1)).bit_length() + 1
        widest = exact + self.head.growth
        bits = min(self.score_bits or widest, widest)
        sum_bits = min(bits, exact)
        return Scoring(sum_bits, sum_bits < exact, sum_bits + self.head.growth - bits, bits)

    @property
    def port_bits(self) -> int:
        """The width of what the core takes in: readings if it decides, and otherwise samples."""
        return decision.READING_BITS if self.decides else self.input_bits

    @property
    def port_shift(self) -> int:
        """How many low bits of those a sample leaves out."""
        return decision.READING_SAMPLE_BITS - self.input_bits if self.decides else 0

    @property
    def level_shift(self) -> int:
        """A level is a score times 2 to this power, over the size of its hypervector."""
        return decision.UNIT_BITS - (self.class_bits + self.head.growth - self.scoring.shift)

    @property
    def outputs(self) -> tuple[Output, ...]:
        """What a result holds between its scores and its verdict."""
        return self.head.outputs + (decision.outputs(self.classes) if self.decides else ())

    @cached_property
    def encoding_memories(self) -> dict[str, Memory]:
        """The memories that make a hypervector. The head's are read after that."""
        calibration = Memory(self.dim, self.scale.fields, "the centre and shift of each dimension")
        return self.encoder.memories(self) | {"calibration": calibration}

    @cached_property
    def declared_memories(self) -> dict[str, Memory]:
        deciding = decision.memories(self.inputs, self.classes) if self.decides else {}
        return self.encoding_memories | self.head.memories(self) | deciding

    @cached_property
    def memories(self) -> dict[str, Layout]:
        """Every memory that inference reads, as it is stored."""
        return {
            name: Layout(memory.rows, memory.fields, self.protect, self.word_bits)
            for name, memory in self.declared_memories.items()
        }
