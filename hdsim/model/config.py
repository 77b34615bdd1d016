"""A design together with the settings that only training depends on."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Self

from hdsim.core.checks import check_choice, check_int, check_keys, check_real
from hdsim.core.limits import LIMITS, check_limit
from hdsim.model.design import ROUNDINGS, Design
from hdsim.model.encoders import ENCODERS
from hdsim.model.front_end import FrontEnd
from hdsim.model.heads import HEADS
from hdsim.model.scale import RangedScale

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
STEP_BITS = 8  #: Fraction bits of the factor by which a hypervector joins an accumulator.
STEP_LIMIT = (1 << 22) - 1
GOAL_BITS = 5  #: Sets the size of the views that `regress` learns, to some hundreds.


@dataclass(frozen=True, kw_only=True)
class Config(Design):
    """What an engine needs to train a design. `domains` counts the models that training keeps apart."""

    domains: int = 1
    input_range: float = 2.0
    element_range: int = 4
    accumulator_bits: int = 24
    update_rounding: str = "nearest"

    def __post_init__(self) -> None:
        check_int("domains", self.domains, 1, LIMITS["domains"])
        check_real("input_range", self.input_range, 0.01, 100)
        check_int("element_range", self.element_range, 1, 8)
        check_choice("element_range", self.element_range, (1, 2, 4, 8))
        check_int("accumulator_bits", self.accumulator_bits, 18, 24)
        check_choice("update_rounding", self.update_rounding, ROUNDINGS)
        super().__post_init__()
        bases = sum(field.count for field in self.encoder.fields(self))
        check_limit("model weights", self.dim * (self.domains * self.classes + bases))

    @classmethod
    def create(
        cls,
        *,
        encoder: str,
        channels: int,
        head: str = "plain",
        encoder_options: dict[str, Any] | None = None,
        front_end: dict[str, Any] | None = None,
        **settings: Any,
    ) -> Self:
        """Build a configuration from plain values, with the defaults that suit the encoder and the window.

        `channels` counts the window's own, which become `inputs`.
        """
        spec, front = ENCODERS[encoder], FrontEnd.from_dict(front_end or {})
        check_int("channels", channels, 1, LIMITS["channels"])
        check_int("samples", settings["samples"], 1, LIMITS["samples per window"])
        options = {} if encoder_options is None else encoder_options
        check_keys(f"the {encoder} encoder", options, [field.name for field in fields(spec)])
        front.check(channels)
        chosen = spec(**spec.suited(len(front.kept(channels)) + front.derived, settings["samples"]) | options)
        scorer = HEADS[head].for_domains(settings.get("domains", cls.domains))
        return cls(
            encoder=chosen, head=scorer, front_end=front, inputs=channels, **chosen.defaults | settings
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain values from which `create` rebuilds this configuration."""
        settings = asdict(self) | {"encoder": self.encoder.name, "head": self.head.name}
        settings["channels"] = settings.pop("inputs")
        return settings | {"encoder_options": asdict(self.encoder)}

    @property
    def design(self) -> Design:
        """Without the settings of training."""
        return Design(**{field.name: getattr(self, field.name) for field in fields(Design)})

    @property
    def scale(self) -> RangedScale:
        return RangedScale(**vars(super().scale), range=self.element_range)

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
