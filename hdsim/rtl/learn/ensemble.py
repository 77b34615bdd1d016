"""From domain models to a deployed memory: the size-weighted mean, and quantization."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import Config
from hdsim.rtl.bus.registers import SIZE_BITS, accumulator_rows
from hdsim.rtl.learn.workspace import Unit
from hdsim.rtl.lib.arithmetic import Divider, saturated
from hdsim.rtl.lib.memory import row_writer
from hdsim.rtl.lib.operators import long_product
from hdsim.rtl.lib.pipeline import registered
from hdsim.rtl.lib.procedure import Procedure

_HEADROOM_BITS = 2  # A normalised accumulator has this many bits above those that a code takes.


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
        size = registered(m, "size", self.sizes[domain])
        windows = Signal(SIZE_BITS + len(domain))
        total = Signal(signed(bits + len(windows)))
        magnitude = Signal(bits + len(windows))
        m.submodules.divider = divider = Divider(len(magnitude), len(windows), bits)
        m.d.comb += [divider.dividend.eq(magnitude), divider.divisor.eq(windows)]
        m.d.comb += [request.dim.eq(dim), request.write_dim.eq(dim)]
        pipe = self.pipeline(m)
        pipe.steady(size)
        weighted = long_product(pipe, "weighted", self.data, size)

        p = Procedure(m, self.start)
        with p.each(label, config.classes), p.each(dim, config.dim):
            p.do(total.eq(0), windows.eq(0), request.row.eq(label))
            with p.each(domain, config.domains):
                p.wait(pipe.stage(weighted))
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
        row = registered(m, "source_row", Array(map(self.source, range(codes.count)))[number].as_value())
        m.d.comb += [self.request.dim.eq(memory.row), self.request.row.eq(row)]
        reading = Signal()
        pipe = self.pipeline(m, requested=1)
        pipe.inputs(reading, reset=True)
        shift = config.accumulator_bits - _HEADROOM_BITS - codes.bits
        code, _ = saturated(self.data.shift_right(shift), codes.bits)
        p = Procedure(m, self.start)
        with p.each(memory.row, config.dim):
            p.sweep(number, codes.count, reading, drain=pipe.stage(code))
            p.pulse(memory.write)
        p.finish(self.done, self.busy)
        with m.If(pipe.at(pipe.stage(code), reading)):
            m.d.sync += memory.data.eq(Cat(memory.data[codes.bits :], code))
        return m


class Deployer(Quantizer):
    """Fills the class memory from the ensemble or, for SMORE, from the models' rows that are `present`."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, "class", {"present": In(config.domains * config.classes)})

    def source(self, number: int) -> Value | int:
        stand_in = accumulator_rows(self.config)["ensemble"][number % self.config.classes]
        return Mux(self.present[number], number, stand_in) if self.config.head.keeps_domains else stand_in
