"""Selecting the dimensions on which the domain models differ most."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib.wiring import In

from hdsim.model.config import VIEW_BITS, Config
from hdsim.rtl.learn.selection import Selector
from hdsim.rtl.learn.workspace import Unit, view
from hdsim.rtl.lib.arithmetic import Divider
from hdsim.rtl.lib.operators import long_product, product
from hdsim.rtl.lib.pipeline import registered
from hdsim.rtl.lib.procedure import Procedure


class Ranker(Unit):
    """Selects the `count` dimensions of highest `disagreement`, or else of highest variance, and no others.

    Both are sums over classes of a multiple of the sum of squares, less the square of the sum. The variance
    counts only the `present` rows.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(
            config, {"count": In(32), "disagreement": In(1), "present": In(config.domains * config.classes)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, request = self.config, self.request
        label = Signal(range(config.classes))
        domain = Signal(range(config.domains))
        dim = Signal.like(request.dim)
        members = Signal(range(config.domains + 1))
        total = Signal(signed(VIEW_BITS + len(members)))
        squares = Signal(2 * VIEW_BITS - 1 + len(members))
        spread = Signal(signed(len(squares) + len(members) + 1))
        m.submodules.divider = divider = Divider(len(spread), 2 * len(members), 2 * VIEW_BITS - 1)
        badness = Signal(len(spread) + len(label))  # offset by half its range, to order as unsigned
        m.submodules.selector = selector = Selector(config.dim, len(badness))
        value = view(self.data)
        present = registered(m, "row_present", self.present.bit_select(request.row, 1))
        pipe = self.pipeline(m)
        square = product(pipe, "square", value, value)
        pipe.steady(self.disagreement, members, total, squares)
        factor = pipe.register("factor", Mux(self.disagreement, 1, members))
        scaled = product(pipe, "scaled_squares", squares, factor)
        difference = pipe.wire("difference", scaled - long_product(pipe, "total_squared", total, total))
        m.d.sync += [
            spread.eq(difference),
            divider.divisor.eq(members * members),
            selector.count.eq(Mux(self.count > config.dim, config.dim, self.count)),
        ]
        m.d.comb += [
            *(divider.dividend.eq(spread), request.dim.eq(dim)),
            *(selector.index.eq(dim), selector.key.eq(badness), selector.size.eq(config.dim)),
        ]
        m.d.comb += [
            request.mark.eq(registered(m, "marking", selector.mark, reset=True)),
            request.write_dim.eq(registered(m, "marked_dim", selector.marked)),
            request.value.eq(registered(m, "marked_value", selector.chosen)),
        ]

        p = Procedure(m, self.start)
        with p.each(dim, config.dim):
            p.do(badness.eq(1 << (len(badness) - 1)))
            with p.each(label, config.classes):
                p.do(members.eq(0), total.eq(0), squares.eq(0), request.row.eq(label))
                with p.each(domain, config.domains):
                    p.wait(pipe.stage(square))
                    p.do(
                        members.eq(members + present),
                        total.eq(total + value),
                        squares.eq(squares + square),
                        request.row.eq(request.row + config.classes),
                    )
                p.wait(pipe.stage(difference))  # `spread` takes it during the test that follows
                with p.when(self.disagreement):
                    p.do(badness.eq(badness + spread))
                with p.when(~self.disagreement & members.any()):
                    p.call(divider)
                    p.do(badness.eq(badness + divider.quotient))
            p.pulse(selector.write)
        p.call(selector)
        p.finish(self.done, self.busy)
        return m
