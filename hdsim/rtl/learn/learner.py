"""Bundling, normalisation and the OnlineHD update on the accumulators."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from hdsim.model.config import COSINE_BITS, STEP_BITS, STEP_LIMIT, VIEW_BITS, Config
from hdsim.rtl.bus.framing import TAG
from hdsim.rtl.bus.registers import COMMAND_BITS, Command
from hdsim.rtl.learn import descriptor
from hdsim.rtl.learn.regression import Regressor
from hdsim.rtl.learn.workspace import LATENCY, Unit, span, view
from hdsim.rtl.lib.arithmetic import Divider, SquareRoot, rounded, saturated
from hdsim.rtl.lib.pipeline import (
    LONG_PRODUCT_LATENCY,
    PRODUCT_LATENCY,
    RAM_LATENCY,
    long_product,
    product,
    ram,
    registered,
)
from hdsim.rtl.lib.procedure import Procedure

_ONE = 1 << COSINE_BITS
_ADD_LATENCY = LATENCY + PRODUCT_LATENCY + 3


class Learner(Unit):
    """Keeps the hypervector that arrives on `elements`. `start` applies `command` to it, with `argument`.

    Each row that it reads or changes takes a cycle a dimension: one for BUNDLE and DESCRIBE, two a class for
    REGRESS, and for TRAIN one a class and two for an update. `updated` pulses for a window that either rule
    acts on, and `clamped` for each saturation.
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
        element, first = self._hypervector(m), registered(m, tag.domain * config.classes)
        training, regressing, describing = (
            registered(m, self.command == command)
            for command in (Command.TRAIN, Command.REGRESS, Command.DESCRIBE)
        )
        label = Signal(range(config.classes))
        rival = Signal(range(config.classes))
        step = Signal(signed(len(self.argument) + 2))
        side = Signal()
        sides = Signal(range(3))
        moved = Signal()
        weight, growth = view(self.data), config.dim.bit_length()
        dot = Signal(signed(VIEW_BITS + config.element_bits + growth))
        query = Signal(2 * config.element_bits - 1 + growth)
        model = Signal(2 * VIEW_BITS - 1 + growth)

        m.submodules.regressor = regressor = Regressor(config, dot.shape())
        m.d.comb += [regressor.dot.eq(dot), regressor.own.eq(label == tag.label)]

        p = Procedure(m, self.start)
        with p.when(training | regressing), p.each(label, config.classes):
            p.do(row.eq(first + label), dot.eq(0), query.eq(0), model.eq(0))
            reading = p.sweep(self._dim, config.dim, drain=LATENCY + PRODUCT_LATENCY)
            with p.when(training):
                distances = self._compare(m, p, dot, query, model, label=label, best=rival)
            with p.when(regressing):
                p.wait(Regressor.LATENCY)
                p.do(step.eq(regressor.step))
                p.do(moved.eq(moved | step.any()))
                correcting = p.sweep(self._dim, config.dim, drain=_ADD_LATENCY)

        own = Mux(describing, descriptor.sum_row(config, tag.domain), first + tag.label)
        gain, loss = (product(m, self.argument, distance)[COSINE_BITS:] for distance in distances)
        p.do(sides.eq(Mux(training, Mux(rival == tag.label, 0, 2), ~regressing)))
        with p.when(sides.any()), p.each(side, sides):
            p.do(row.eq(Mux(side, first + rival, own)), moved.eq(training))
            p.do(step.eq(Mux(training, Mux(side, -loss, gain), self.argument)))
            adding = p.sweep(self._dim, config.dim, drain=_ADD_LATENCY)
        m.d.sync += self.updated.eq(p.do(moved.eq(0)) & moved)
        p.finish(self.done, self.busy)

        self._add(m, adding | correcting, step, element)
        terms = product(m, weight, element), product(m, element, element), product(m, weight, weight)
        with m.If(registered(m, reading, LATENCY + PRODUCT_LATENCY, reset=True)):
            m.d.sync += [
                total.eq(total + term) for total, term in zip((dot, query, model), terms, strict=True)
            ]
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
        element = registered(m, read.data)
        return registered(m, Mux(self.command == Command.DESCRIBE, descriptor.unsigned(element), element))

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

    def _compare(
        self, m: Module, p: Procedure, dot: Value, query: Value, model: Value, *, label: Value, best: Signal
    ) -> tuple[Signal, Signal]:
        """Steps that turn a class's dot product and squared lengths into its distance, 1 - cosine.

        Returns the distances of the window's own class and of the `best` so far.
        """
        m.submodules.query_length = query_length = SquareRoot(len(query))
        m.submodules.model_length = model_length = SquareRoot(len(model))
        lengths = product(m, model_length.root, query_length.root)
        m.submodules.divider = divider = Divider(len(dot) + COSINE_BITS, len(lengths), COSINE_BITS)
        m.d.comb += [
            query_length.radicand.eq(query),
            model_length.radicand.eq(model),
            divider.divisor.eq(lengths),
        ]
        m.d.comb += divider.dividend.eq(registered(m, abs(dot)).shift_left(COSINE_BITS))
        distance, own, least = (
            Signal(range(2 * _ONE + 1), name=name) for name in ("distance", "own", "least")
        )
        size = Signal(range(_ONE + 1))

        p.pulse(query_length.start, model_length.start)
        p.until(model_length.done)
        p.wait(PRODUCT_LATENCY)
        p.call(divider)
        p.do(size.eq(Mux(divider.overflowed, _ONE, divider.quotient)))
        p.do(distance.eq(Mux(lengths == 0, 2 * _ONE, Mux(dot < 0, _ONE + size, _ONE - size))))
        with m.If(p.do()):
            with m.If((label == 0) | (distance < least)):
                m.d.sync += [least.eq(distance), best.eq(label)]
            with m.If(label == self.tag.label):
                m.d.sync += own.eq(distance)
        return own, least


class Normaliser(Unit):
    """The specification's `unit`, on the selected dimensions of the rows from `first` up to `stop`.

    It divides a bit a cycle, so a word takes about 37 cycles. `clamped` pulses for each that saturates.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(config, span(config) | {"clamped": Out(1)})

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
