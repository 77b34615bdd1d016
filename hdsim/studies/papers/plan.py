"""What a study is made of: contenders, and the cells that each of its points averages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

from hdsim.data import Dataset
from hdsim.data.splits import Fold
from hdsim.rivals import RIVALS
from hdsim.studies.papers.measure import Points, accuracy_and_time


@dataclass(frozen=True)
class Contender:
    """A method with its settings, under the name that tables show."""

    name: str
    method: str
    params: dict[str, Any] = field(default_factory=dict)

    @property
    def family(self) -> str:
        return "cnn" if self.method in RIVALS else "hdc"

    def but(self, name: str, **params: Any) -> Self:
        """The same method with some settings changed."""
        return replace(self, name=name, params=self.params | params)


class StudyCell(NamedTuple):
    """One model trained on one fold. It counts toward the point `x` of its contender's series."""

    contender: Contender
    x: Any
    fold: Fold
    #: The share of the test windows on which prediction is timed.
    share: float


@dataclass(frozen=True, kw_only=True)
class Study:
    """An experiment: the cells of one seed, what is measured in each, and how the result is drawn."""

    title: str
    cells: Callable[[Dataset, int], Iterable[StudyCell]]
    x_label: str
    metrics: Sequence[str] = ("accuracy",)
    chart: Literal["lines", "doubling lines", "bars", "grid"]
    measure: Callable[[Any, Dataset, Fold, float], Points] = accuracy_and_time
    fewest_domains: int = 2


def cross(
    contenders: Iterable[Contender], x: Any, folds: Sequence[Fold], share: float = 1
) -> Iterator[StudyCell]:
    """Every contender on every fold, toward one point."""
    return (StudyCell(contender, x, fold, share) for contender in contenders for fold in folds)
