"""From domain models to a deployed memory: the size-weighted mean, and quantization."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdsim.core.config import Config
from hdsim.core.memory import Layout
from hdsim.rtl.arithmetic import Divider, saturated
from hdsim.rtl.pipeline import registered
from hdsim.rtl.procedure import Procedure
from hdsim.rtl.registers import SIZE_BITS, accumulator_rows
from hdsim.rtl.workspace import LATENCY, LONG_PRODUCT_LATENCY, Unit, long_product, row_count


def row_writer(layout: Layout) -> wiring.Signature:
    """Writes `data` to `row` of a memory that inference reads."""
    return wiring.Signature({"write": Out(1), "row": Out(range(layout.rows)), "data": Out(layout.data_bits)})


class Averager(Unit):
    """Writes to the ensemble's rows the mean of the domain models, weighted by `sizes`, not all of them 0."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, {"sizes": In(data.ArrayLayout(SIZE_BITS, config.domains))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, request, bits = self.config, self.request, self.config.accumulator_bits
        label = Signal(range(config.classes))
        domain = Signal(range(config.domains))
        dim = Signal.like(request.dim)
        size = registered(m, self.sizes[domain])
        windows = Signal(SIZE_BITS + len(domain))
        total = Signal(signed(bits + len(windows)))
        magnitude = Signal(bits + len(windows))
        m.submodules.divider = divider = Divider(len(magnitude), len(windows), bits)
        m.d.comb += [divider.dividend.eq(magnitude), divider.divisor.eq(windows)]
        m.d.comb += [request.dim.eq(dim), request.write_dim.eq(dim)]
        weighted = long_product(m, self.data, size)

        p = Procedure(m, self.start)
        with p.each(label, config.classes), p.each(dim, config.dim):
            p.do(total.eq(0), windows.eq(0), request.row.eq(label))
            with p.each(domain, config.domains):
                p.wait(LATENCY + LONG_PRODUCT_LATENCY)
                p.do(
                    total.eq(total + weighted),
                    windows.eq(windows + size),
                    request.row.eq(request.row + config.classes),
                )
            p.do(magnitude.eq(abs(total)), request.row.eq(accumulator_rows(config)["ensemble"].start + label))
            p.call(divider)
            p.do(request.value.eq(Mux(total < 0, -divider.quotient, divider.quotient)), request.write.eq(1))
            p.do(request.write.eq(0))
        p.finish(self.done, self.busy)
        return m


class Quantizer(Unit):
    """Fills a memory: code i of row j is dimension j of the row `sources[i]`, shifted and clamped."""

    def __init__(self, config: Config, layout: Layout, *, shift: int) -> None:
        self._codes, self._shift = layout.fields[0], shift
        sources = data.ArrayLayout(range(row_count(config)), self._codes.count)
        super().__init__(config, {"sources": In(sources), "memory": Out(row_writer(layout))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        codes = self._codes
        memory = self.memory
        number = Signal(range(self._codes.count))
        m.d.comb += self.request.dim.eq(memory.row)
        m.d.sync += self.request.row.eq(Array(self.sources)[number])
        p = Procedure(m, self.start)
        with p.each(memory.row, self.config.dim):
            reading = p.sweep(number, codes.count, drain=1 + LATENCY)
            p.pulse(memory.write)
        p.finish(self.done, self.busy)
        code, _ = saturated(self.data.shift_right(self._shift), codes.bits)
        with m.If(registered(m, reading, 1 + LATENCY, reset=True)):
            m.d.sync += memory.data.eq(Cat(memory.data[codes.bits :], code))
        return m
