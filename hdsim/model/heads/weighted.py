"""SMORE's head: each domain's model counts by how much the hypervector resembles that domain."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from hdsim.model.heads.spec import COSINE_BITS, HeadSpec, Output
from hdsim.model.memory import Field
from hdsim.model.parts import Memory

if TYPE_CHECKING:
    from hdsim.model.design import Design


DESCRIPTOR_BITS = 16


@dataclass(frozen=True)
class Weighted(HeadSpec):
    """It reports the `similarity` to each domain, and flags as `ood` a window that resembles none."""

    name = "weighted"
    multiplied = ("descriptor", "class")
    keeps_domains = True
    flag = "ood"
    domains: int

    @classmethod
    def for_domains(cls, domains: int) -> Self:
        return cls(domains)

    @property
    def models(self) -> int:
        return self.domains

    @property
    def growth(self) -> int:
        return COSINE_BITS + (self.domains - 1).bit_length()

    @property
    def outputs(self) -> tuple[Output, ...]:
        return (Output("similarity", COSINE_BITS, self.domains, "domain"),)

    def memories(self, design: Design) -> dict[str, Memory]:
        descriptors = Field("code", DESCRIPTOR_BITS, self.domains, signed=True)
        threshold = Field("threshold", COSINE_BITS + 1)
        return super().memories(design) | {
            "descriptor": Memory(design.dim, (descriptors,), "the bundle of each domain's hypervectors"),
            "threshold": Memory(1, (threshold,), "the similarity below which a domain does not count"),
        }
