"""Units that treat the rows of accumulators one at a time: erasing, normalising, and finding absent ones."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib.wiring import In, Out

from hdsim.core.config import Config
from hdsim.rtl.arithmetic import Divider, SquareRoot, saturated
from hdsim.rtl.pipeline import registered
from hdsim.rtl.procedure import Procedure
from hdsim.rtl.workspace import LATENCY, LONG_PRODUCT_LATENCY, Unit, long_product, row_count, view


def _span(config: Config) -> dict[str, Any]:
    return dict.fromkeys(("first", "stop"), In(range(row_count(config) + 1)))


class Eraser(Unit):
    """Zeroes the selected dimensions of the rows from `first` up to `stop`, at a word a cycle."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, _span(config))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request, p = self.request, Procedure(m, self.start)
        row = Signal.like(request.row)
        dim = Signal.like(request.dim)
        with p.each(row, self.stop, self.first):
            reading = p.sweep(dim, self.config.dim, drain=LATENCY)
        p.finish(self.done, self.busy)
        m.d.comb += [
            request.row.eq(row),
            request.dim.eq(dim),
            request.write_dim.eq(registered(m, dim, LATENCY)),
        ]
        m.d.comb += request.write.eq(registered(m, reading, LATENCY, reset=True) & self.selected)
        return m


class Normaliser(Unit):
    """The specification's `unit`, on the selected dimensions of the rows from `first` up to `stop`.

    It divides a bit a cycle, so a word takes about 37 cycles. `clamped` pulses for each that saturates.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(config, _span(config) | {"clamped": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, request, bits = self.config, self.request, self.config.accumulator_bits
        row = Signal.like(request.row)
        dim = Signal.like(request.dim)
        count = Signal(range(config.dim + 1))
        squares = Signal(2 * bits - 1 + config.dim.bit_length())
        m.submodules.mean = mean = Divider(len(squares), len(count), 2 * bits - 1)
        m.submodules.root = root = SquareRoot(2 * bits - 1)
        m.submodules.divider = divider = Divider(bits + config.unit_shift, bits, bits)
        magnitude = Signal(bits)
        quotient = Signal(signed(bits + 1))
        value, overflowed = saturated(quotient, bits)
        m.d.comb += [
            *(mean.dividend.eq(squares), mean.divisor.eq(count), root.radicand.eq(mean.quotient)),
            *(divider.dividend.eq(magnitude.shift_left(config.unit_shift)), divider.divisor.eq(root.root)),
            *(request.row.eq(row), request.dim.eq(dim), request.write_dim.eq(dim)),
        ]
        m.d.sync += magnitude.eq(abs(self.data))

        p = Procedure(m, self.start)
        with p.each(row, self.stop, self.first):
            p.do(count.eq(0), squares.eq(0))
            reading = p.sweep(dim, config.dim, drain=LATENCY + 1 + LONG_PRODUCT_LATENCY)
            p.call(mean)
            p.call(root)
            with p.when(root.root.any()), p.each(dim, config.dim):
                p.wait(LATENCY)
                with p.when(self.selected):
                    p.call(divider)
                    p.do(quotient.eq(Mux(self.data < 0, -divider.quotient, divider.quotient)))
                    writing = p.do()
                    p.do()
        p.finish(self.done, self.busy)
        m.d.sync += [
            request.write.eq(writing),
            request.value.eq(value),
            self.clamped.eq(writing & overflowed),
        ]

        counted = registered(m, reading, LATENCY, reset=True) & self.selected
        square = long_product(m, magnitude, magnitude)
        with m.If(registered(m, counted, 1 + LONG_PRODUCT_LATENCY, reset=True)):
            m.d.sync += [count.eq(count + 1), squares.eq(squares + square)]
        return m


class Census(Unit):
    """Sets bit k M + m of `present` unless the whole view of that row is 0, at a word a cycle."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, {"present": Out(config.domains * config.classes)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        row = Signal.like(self.request.row)
        dim = Signal.like(self.request.dim)
        seen = Signal()
        p = Procedure(m, self.start)
        with p.each(row, len(self.present)):
            reading = p.sweep(dim, self.config.dim, drain=LATENCY)
            p.do(self.present.eq(Cat(self.present[1:], seen)), seen.eq(0))
        p.finish(self.done, self.busy)
        m.d.comb += [self.request.row.eq(row), self.request.dim.eq(dim)]
        with m.If(registered(m, reading, LATENCY, reset=True) & view(self.data).any()):
            m.d.sync += seen.eq(1)
        return m
