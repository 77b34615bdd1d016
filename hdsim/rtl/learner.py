"""What one training window does to the accumulators: bundling, and the OnlineHD update."""

from typing import Any

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from hdsim.core.config import COSINE_BITS, STEP_BITS, STEP_LIMIT, VIEW_BITS, Config
from hdsim.rtl.arithmetic import Divider, SquareRoot, rounded, saturated
from hdsim.rtl.framing import TAG
from hdsim.rtl.pipeline import PRODUCT_LATENCY, RAM_LATENCY, product, registered
from hdsim.rtl.procedure import Procedure
from hdsim.rtl.registers import COMMAND_BITS, Command, accumulator_rows
from hdsim.rtl.workspace import LATENCY, Unit, ram, view

_ONE = 1 << COSINE_BITS
_ADD_LATENCY = LATENCY + PRODUCT_LATENCY + 3


class Learner(Unit):
    """Keeps the hypervector that arrives on `elements`. `start` applies `command` to it, with `argument`.

    Each row that it reads or changes takes a cycle a dimension: one for BUNDLE and DESCRIBE, and for TRAIN
    one for each class and two for an update. `updated` pulses for an update, and `clamped` for a saturation.
    """

    def __init__(self, config: Config, element: data.StructLayout) -> None:
        super().__init__(
            config,
            {"elements": In(stream.Signature(element, always_ready=True)), "tag": In(TAG)}
            | {"command": In(COMMAND_BITS), "argument": In(range(STEP_LIMIT + 1))}
            | {"updated": Out(1), "clamped": Out(1)},
        )
        self._dim = Signal(range(config.dim), name="dim")

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, row, tag = self.config, self.request.row, self.tag
        element = self._hypervector(m)
        first = registered(m, tag.domain * config.classes)
        rival, step = Signal(range(config.classes)), Signal(signed(len(self.argument) + 2))
        training, side = registered(m, self.command == Command.TRAIN), Signal()
        describing = registered(m, self.command == Command.DESCRIBE)
        sides = Signal(range(3))

        p = Procedure(m, self.start)
        own = Mux(describing, accumulator_rows(config)["descriptors"].start + tag.domain, first + tag.label)
        with p.when(training):
            gains = self._online(m, p, element, first, rival)
        p.do(sides.eq(Mux(training, Mux(rival == tag.label, 0, 2), 1)))
        with p.when(sides.any()), p.each(side, sides):
            p.do(row.eq(Mux(side, first + rival, own)), self.updated.eq(side))
            p.do(step.eq(Mux(training, Mux(side, -gains[1], gains[0]), self.argument)), self.updated.eq(0))
            adding = p.sweep(self._dim, config.dim, drain=_ADD_LATENCY)
        p.finish(self.done, self.busy)
        self._add(m, adding, step, element)
        return m

    def _hypervector(self, m: Module) -> Value:
        """The element that goes with the accumulator now arriving; unsigned for a descriptor."""
        bits, items = self.config.element_bits, self.elements
        write, read = ram(m, "hypervector", signed(bits), self.config.dim)
        m.d.comb += [
            write.en.eq(items.valid),
            write.addr.eq(items.payload.index),
            write.data.eq(items.payload.element),
        ]
        m.d.comb += [
            self.request.dim.eq(self._dim),
            read.addr.eq(registered(m, self._dim, LATENCY - RAM_LATENCY - 1)),
        ]
        element = Signal(signed(bits + 1), reset_less=True)
        offset = Mux(self.command == Command.DESCRIBE, 1 << bits - 1, 0)
        m.d.sync += element.eq(registered(m, read.data) + offset)
        return element

    def _add(self, m: Module, adding: Value, step: Value, element: Value) -> None:
        """The specification's `add`, as a pipeline behind the reads made while `adding`."""
        config, request = self.config, self.request
        change = registered(m, rounded(product(m, step, element), STEP_BITS, config.update_rounding))
        total = registered(m, registered(m, self.data, PRODUCT_LATENCY + 1) + change)
        value, overflowed = saturated(total, config.accumulator_bits)
        wanted = registered(m, adding, LATENCY, reset=True) & self.selected
        writing = registered(m, wanted, PRODUCT_LATENCY + 2, reset=True)
        m.d.sync += [
            request.write.eq(writing),
            request.value.eq(value),
            self.clamped.eq(writing & overflowed),
        ]
        m.d.sync += request.write_dim.eq(registered(m, self._dim, _ADD_LATENCY - 1))

    def _online(self, m: Module, p: Procedure, element: Value, first: Value, best: Signal) -> list[Value]:
        """Steps that find the `best` class by cosine. Returns the true class's step, and the best one's."""
        config, weight = self.config, view(self.data)
        growth = config.dim.bit_length()
        dot = Signal(signed(VIEW_BITS + config.element_bits + growth))
        m.submodules.query_length = query = SquareRoot(2 * config.element_bits - 1 + growth)
        m.submodules.class_length = model = SquareRoot(2 * VIEW_BITS - 1 + growth)
        lengths = product(m, model.root, query.root)
        m.submodules.divider = divider = Divider(len(dot) + COSINE_BITS, len(lengths), COSINE_BITS)
        m.d.comb += [
            divider.dividend.eq(registered(m, abs(dot)).shift_left(COSINE_BITS)),
            divider.divisor.eq(lengths),
        ]
        sums = [(dot, weight, element), (query.radicand, element, element), (model.radicand, weight, weight)]

        # Distances, 1 - cosine, are what the steps need, and they are unsigned.
        label = Signal(range(config.classes))
        distance, own, least = (
            Signal(range(2 * _ONE + 1), name=name) for name in ("distance", "own", "least")
        )
        size = registered(m, Mux(divider.overflowed, _ONE, divider.quotient))
        with p.each(label, config.classes):
            p.do(self.request.row.eq(first + label), *(total.eq(0) for total, _, _ in sums))
            reading = p.sweep(self._dim, config.dim, drain=LATENCY + PRODUCT_LATENCY)
            p.pulse(query.start, model.start)
            p.until(model.done)
            p.wait(PRODUCT_LATENCY)
            p.call(divider)
            p.do(distance.eq(Mux(lengths == 0, 2 * _ONE, Mux(dot < 0, _ONE + size, _ONE - size))))
            with m.If(p.do()):
                with m.If((label == 0) | (distance < least)):
                    m.d.sync += [least.eq(distance), best.eq(label)]
                with m.If(label == self.tag.label):
                    m.d.sync += own.eq(distance)
        terms = [(total, product(m, a, b)) for total, a, b in sums]
        with m.If(registered(m, reading, LATENCY + PRODUCT_LATENCY, reset=True)):
            m.d.sync += [total.eq(total + term) for total, term in terms]
        return [product(m, self.argument, factor)[COSINE_BITS:] for factor in (own, least)]
