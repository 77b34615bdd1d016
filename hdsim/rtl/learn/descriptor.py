"""SMORE's domain descriptors. The `Learner` bundles `unsigned` hypervectors into each domain's `sum_row`."""

from amaranth import Cat, Value

from hdsim.model.config import Config
from hdsim.model.design import Design
from hdsim.rtl.bus.registers import accumulator_rows
from hdsim.rtl.learn.ensemble import Quantizer


def unsigned(design: Design, element: Value) -> Value:
    """An element counted from its lowest value. Centred ones would cancel in a bundle."""
    if design.scale.binary:
        return (element + 1)[: len(element)]
    return Cat(element[:-1], ~element[-1])


def sum_row(config: Config, domain: Value | int) -> Value | int:
    """The row of the accumulators that holds a domain's bundle."""
    return accumulator_rows(config)["descriptors"].start + domain


class Describer(Quantizer):
    """Fills the descriptor memory from the bundles, once they are normalised."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, "descriptor", {})

    def source(self, number: int) -> Value | int:
        return sum_row(self.config, number)
