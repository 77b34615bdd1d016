"""From domain models to a deployed memory: the size-weighted mean, and quantization."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import Config
from hdsim.rtl.bus.registers import SIZE_BITS, accumulator_rows
from hdsim.rtl.learn.workspace import LATENCY, Unit
from hdsim.rtl.lib.arithmetic import Divider, saturated
from hdsim.rtl.lib.memory import row_writer
from hdsim.rtl.lib.pipeline import LONG_PRODUCT_LATENCY, long_product, registered
from hdsim.rtl.lib.procedure import Procedure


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
    """Fills the memory `name`: code i of row j is dimension j of the row `source(i)`, shifted and clamped."""

    def __init__(self, config: Config, name: str, members: dict[str, wiring.Member]) -> None:
        (self._codes,) = config.memories[name].fields
        super().__init__(config, {"memory": Out(row_writer(config.memories[name])), **members})

    def source(self, number: int) -> Value | int:
        raise NotImplementedError

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, codes, memory = self.config, self._codes, self.memory
        number = Signal(range(codes.count))
        m.d.comb += self.request.dim.eq(memory.row)
        m.d.sync += self.request.row.eq(Array(map(self.source, range(codes.count)))[number])
        p = Procedure(m, self.start)
        with p.each(memory.row, config.dim):
            reading = p.sweep(number, codes.count, drain=1 + LATENCY)
            p.pulse(memory.write)
        p.finish(self.done, self.busy)
        code, _ = saturated(self.data.shift_right(config.accumulator_bits - 2 - codes.bits), codes.bits)
        with m.If(registered(m, reading, 1 + LATENCY, reset=True)):
            m.d.sync += memory.data.eq(Cat(memory.data[codes.bits :], code))
        return m


class Deployer(Quantizer):
    """Fills the class memory from the ensemble or, for SMORE, from the models' rows that are `present`."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, "class", {"present": In(config.domains * config.classes)})

    def source(self, number: int) -> Value | int:
        stand_in = accumulator_rows(self.config)["ensemble"][number % self.config.classes]
        return Mux(self.present[number], number, stand_in) if self.config.adaptive else stand_in
