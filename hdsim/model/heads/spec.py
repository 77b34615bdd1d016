"""What a head declares, for every engine: its memories, its widths and what it reports."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from hdsim.model.memory import Field
from hdsim.model.parts import Memory, Part

if TYPE_CHECKING:
    from hdsim.model.design import Design

COSINE_BITS = 15  #: Fraction bits of a cosine, in scoring and in training.
FLOAT_CODE_BITS = 16  #: The nominal width of a float model's class memory.


class Output(NamedTuple):
    """`size` unsigned numbers for each window, one for each `axis`, which follow the scores in a result."""

    name: str
    bits: int
    size: int
    axis: str


@dataclass(frozen=True)
class HeadSpec(Part):
    """A head turns a hypervector's dot products with stored codes into a score for each class."""

    kind = "head"
    #: The memories of codes, a row for each dimension, that multiply a hypervector. `class` is last.
    multiplied: ClassVar[tuple[str, ...]] = ("class",)
    #: Whether the class memory holds the model of each training domain, rather than their mean.
    keeps_domains: ClassVar[bool] = False
    #: The name of a yes or no that it gives for each window, if any.
    flag: ClassVar[str | None] = None

    @classmethod
    def for_domains(cls, domains: int) -> Self:
        """The head of a model that is trained on this many domains."""
        return cls()

    @property
    def models(self) -> int:
        """How many sets of classes the class memory holds."""
        return 1

    @property
    def growth(self) -> int:
        """How many more bits a score needs than a dot product."""
        return 0

    @property
    def outputs(self) -> tuple[Output, ...]:
        return ()

    def memories(self, design: Design) -> dict[str, Memory]:
        codes = Field("code", design.bits or FLOAT_CODE_BITS, self.models * design.classes, signed=True)
        return {"class": Memory(design.dim, (codes,), "each class's weight in each dimension")}
