"""What encoders and heads have in common: a name, memories, and a form in each engine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from hdsim.core.checks import check_choice
from hdsim.core.errors import InputError
from hdsim.model.memory import Field

#: Each form that a part can have, and what needs it.
FORMS = {
    "float": "bits=None",
    "golden": "fixed-point models and campaigns",
    "rtl": "cosim, synth, explore and the Verilog bundle",
    "hls": "the HLS bundle",
}


class Memory(NamedTuple):
    """A memory that inference reads. Faults can leave any bits in it, so every value must mean something."""

    rows: int
    fields: tuple[Field, ...]
    purpose: str


@dataclass(frozen=True)
class Part:
    """The declaration of a part of a design. Its forms attach themselves to it with `implemented`."""

    kind: ClassVar[str]
    name: ClassVar[str]

    @classmethod
    def implemented[T](cls, form: str) -> Callable[[T], T]:
        """A decorator for the class that is this part in one of `FORMS`. For "hls" it takes a template."""
        check_choice("form", form, FORMS)

        def attach(implementation: T) -> T:
            # On the class, a form passes to subclasses, and travels with it to worker processes.
            setattr(cls, f"_{form}_form", implementation)
            return implementation

        return attach

    def has(self, form: str) -> bool:
        return hasattr(self, f"_{form}_form")

    def form(self, form: str) -> Any:
        if not self.has(form):
            raise InputError(
                f"the {self.name} {self.kind} has no {form} form, which is needed for {FORMS[form]}; "
                f'add one with @{type(self).__name__}.implemented("{form}")'
            )
        return getattr(self, f"_{form}_form")
