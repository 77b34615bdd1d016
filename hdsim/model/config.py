"""The one configuration that builds the golden model, the RTL and the HLS C++."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

from hdsim.core.checks import check_choice, check_int, check_keys, check_real
from hdsim.core.errors import InputError
from hdsim.core.limits import LIMITS, check_limit
from hdsim.model.encoders import EncoderSpec, encoder_spec, scale_fields
from hdsim.model.memory import Field, Layout
from hdsim.model.protection import PROTECTIONS

METHODS = ("accord", "baseline", "domino", "smore")
ROUNDINGS = ("nearest", "floor", "even")
#: The settings of `Config` that describe the datapath rather than the problem.
DATAPATH = (
    "input_bits",
    "input_range",
    "element_bits",
    "element_range",
    "element_rounding",
    "score_bits",
    "accumulator_bits",
    "update_rounding",
    "protect",
    "word_bits",
)

VIEW_BITS = 16  #: Similarities during training read this many top bits of an accumulator.
COSINE_BITS = 15  #: Fraction bits of a cosine.
STEP_BITS = 8  #: Fraction bits of the factor by which a hypervector joins an accumulator.
STEP_LIMIT = (1 << 22) - 1
DESCRIPTOR_BITS = 16
GOAL_BITS = 5  #: Sets the size of the views that `regress` learns, to some hundreds.


class Scale(NamedTuple):
    """A scale stage: centres a `raw_bits` value and shifts it until `range` sigma fill `bits` bits.

    With 1 bit it is `binary`: it keeps only the centred value's sign, as -1 or +1.
    """

    raw_bits: int
    bits: int
    range: int
    rounding: str

    @property
    def binary(self) -> bool:
        return self.bits == 1

    @property
    def width(self) -> int:
        """The bits of its output as a signed number."""
        return max(self.bits, 2)

    @property
    def peak(self) -> int:
        """The largest magnitude of its output. Adding it makes the output unsigned."""
        return 1 << (self.bits - 1)

    @property
    def sigma(self) -> float:
        """The nominal standard deviation of its output."""
        return 1.0 if self.binary else self.peak / self.range

    @property
    def max_shift(self) -> int:
        return (1 << scale_fields(self.raw_bits)[1].bits) - 1


class Scoring(NamedTuple):
    """Each class's dot product is summed in `sum_bits`, and `saturates` if it could need more.

    SMORE's weighted sum of those loses `shift` low bits. Either way a score has `bits`.
    """

    sum_bits: int
    saturates: bool
    shift: int
    bits: int


@dataclass(frozen=True, kw_only=True)
class Config:
    """Sizes, and the width and rounding of each stage. Every stage saturates.

    `domains` counts the models that training keeps apart, and `bits` is the width of the deployed class
    memory, or None for the float reference. `score_bits` is None for scores as wide as they can grow.
    `golden/SPEC.md` defines the rest.
    """

    method: str
    encoder: EncoderSpec
    channels: int
    samples: int
    classes: int
    domains: int = 1
    dim: int
    bits: int | None = 8
    input_bits: int = 12
    input_range: float = 2.0
    element_bits: int = 8
    element_range: int = 4
    element_rounding: str = "nearest"
    score_bits: int | None = None
    accumulator_bits: int = 24
    update_rounding: str = "nearest"
    protect: str = "none"
    word_bits: int = 32

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_int("channels", self.channels, 1, LIMITS["channels"])
        check_int("samples", self.samples, 1, LIMITS["samples per window"])
        check_int("classes", self.classes, 2, LIMITS["classes"])
        check_int("domains", self.domains, 1, LIMITS["domains"])
        check_int("dim", self.dim, 1, LIMITS["dimensions"])
        if self.bits is not None:
            check_int("bits", self.bits, 1, 16)
        check_int("input_bits", self.input_bits, 4, 16)
        check_real("input_range", self.input_range, 0.01, 100)
        check_int("element_bits", self.element_bits, 1, 8)
        check_int("element_range", self.element_range, 1, 8)
        check_choice("element_range", self.element_range, (1, 2, 4, 8))
        check_choice("element_rounding", self.element_rounding, ROUNDINGS)
        if self.score_bits is not None:
            check_int("score_bits", self.score_bits, 2, 64)
        check_int("accumulator_bits", self.accumulator_bits, 18, 24)
        check_choice("update_rounding", self.update_rounding, ROUNDINGS)
        check_choice("protect", self.protect, PROTECTIONS)
        check_int("word_bits", self.word_bits, 8, 64)
        self.encoder.check(self)
        check_int("the encoder's raw_bits", self.encoder.raw_bits(self), 1, 32)
        check_limit("values per window", self.channels * self.samples)
        bases = sum(field.count for field in self.encoder.fields(self))
        check_limit("model weights", self.dim * (self.domains * self.classes + bases))

    @classmethod
    def create(cls, *, encoder: str, encoder_options: dict[str, Any] | None = None, **settings: Any) -> Self:
        """Build a configuration from plain values, with the defaults that suit the encoder and the window."""
        spec = encoder_spec(encoder)
        check_int("channels", settings["channels"], 1, LIMITS["channels"])
        check_int("samples", settings["samples"], 1, LIMITS["samples per window"])
        options = {} if encoder_options is None else encoder_options
        check_keys(f"the {encoder} encoder", options, [field.name for field in fields(spec)])
        chosen = spec(**spec.suited(settings["channels"], settings["samples"]) | options)
        return cls(encoder=chosen, **chosen.defaults | settings)

    def to_dict(self) -> dict[str, Any]:
        """Plain values from which `create` rebuilds this configuration."""
        return asdict(self) | {"encoder": self.encoder.name, "encoder_options": asdict(self.encoder)}

    @property
    def class_bits(self) -> int:
        """`bits`, for uses that need stored bits and so cannot take a float model."""
        if self.bits is None:
            raise InputError("a float model has no stored bits; train it with bits from 1 to 16")
        return self.bits

    @property
    def adaptive(self) -> bool:
        """Whether inference weighs the domain models for each query, as SMORE does."""
        return self.method == "smore"

    @property
    def deployed_models(self) -> int:
        return self.domains if self.adaptive else 1

    @property
    def scale(self) -> Scale:
        """The stage that turns an encoder's raw values into hypervector elements."""
        return Scale(
            self.encoder.raw_bits(self), self.element_bits, self.element_range, self.element_rounding
        )

    @property
    def scoring(self) -> Scoring:
        """The widths of the similarity stage: the exact ones, cut down to `score_bits`."""
        exact = (self.dim * self.scale.peak * ((1 << self.class_bits) - 1)).bit_length() + 1
        weighing = COSINE_BITS + (self.domains - 1).bit_length() if self.adaptive else 0
        bits = min(self.score_bits or exact + weighing, exact + weighing)
        sum_bits = min(bits, exact)
        return Scoring(sum_bits, sum_bits < exact, sum_bits + weighing - bits, bits)

    @property
    def unit_shift(self) -> int:
        """A normalised row of accumulators has a root mean square of 2 to this power."""
        return self.accumulator_bits - 5

    @property
    def regression_goal(self) -> int:
        """`regress` pulls a window's wrong classes to minus this score, and all its scores to a sum of 0."""
        return (1 << ((self.dim - 1).bit_length() + self.scale.width + GOAL_BITS)) // self.classes

    @property
    def regression_shift(self) -> int:
        """`regress` moves a view by the error times the hypervector, over 2 to this power."""
        return (self.dim - 1).bit_length() + 2 * self.scale.width - 3

    def rate(self, learning_rate: float) -> int:
        """The learning rate as a step, for a hypervector and a class of equal length."""
        step = learning_rate * 2 ** (self.unit_shift + STEP_BITS) / self.scale.sigma
        return min(round(step), STEP_LIMIT)

    def bundle_step(self, count: int) -> int:
        """The step at which a sum of `count` hypervectors fills at most an accumulator."""
        room = 1 << (self.accumulator_bits - 1 - self.element_bits + STEP_BITS)
        return max(1, min(room // count, STEP_LIMIT))

    @cached_property
    def memories(self) -> dict[str, Layout]:
        """Every memory that inference reads."""
        codes = Field("code", self.bits or 16, self.deployed_models * self.classes, signed=True)
        memories = {
            "encoder": (self.dim, self.encoder.fields(self)),
            **self.encoder.extra_memories(self),
            "calibration": (self.dim, scale_fields(self.scale.raw_bits)),
            "class": (self.dim, (codes,)),
        }
        if self.adaptive:
            memories["descriptor"] = (self.dim, (Field("code", DESCRIPTOR_BITS, self.domains, signed=True),))
            memories["threshold"] = (1, (Field("threshold", COSINE_BITS + 1),))
        return {name: Layout(*memory, self.protect, self.word_bits) for name, memory in memories.items()}
