"""Bundling, normalisation and the OnlineHD update on the accumulators."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from hdsim.model.config import STEP_BITS, STEP_LIMIT, VIEW_BITS, Config
from hdsim.model.heads.spec import COSINE_BITS
from hdsim.rtl.bus.framing import TAG
from hdsim.rtl.bus.registers import COMMAND_BITS, Command
from hdsim.rtl.learn import descriptor
from hdsim.rtl.learn.regression import Regressor
from hdsim.rtl.learn.workspace import LATENCY, Unit, span, view
from hdsim.rtl.lib.arithmetic import Divider, SquareRoot, rounded, saturated
from hdsim.rtl.lib.operators import long_product, product
from hdsim.rtl.lib.pipeline import Pipeline, registered
from hdsim.rtl.lib.procedure import Procedure
from hdsim.rtl.lib.ram import fetch, ram

_ONE = 1 << COSINE_BITS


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

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, row, tag = self.config, self.request.row, self.tag
        first = registered(m, "first_row", tag.domain * config.classes)
        training = registered(m, "training", self.command == Command.TRAIN)
        regressing = registered(m, "regressing", self.command == Command.REGRESS)
        describing = registered(m, "describing", self.command == Command.DESCRIBE)
        dim = Signal(range(config.dim))
        reading = Signal()
        adding = Signal()
        label = Signal(range(config.classes))
        rival = Signal(range(config.classes))
        step = Signal(signed(len(self.argument) + 2))
        side = Signal()
        sides = Signal(range(3))
        moved = Signal()
        weight, growth = view(self.data), config.dim.bit_length()
        dot = Signal(signed(VIEW_BITS + config.scale.width + growth))
        query = Signal(2 * config.scale.width - 1 + growth)
        model = Signal(2 * VIEW_BITS - 1 + growth)

        pipe = self.pipeline(m)
        pipe.inputs(dim)
        pipe.inputs(reading, adding, reset=True)
        pipe.steady(step, self.command)
        m.d.comb += self.request.dim.eq(dim)
        element = pipe.at(pipe.stage(weight), self._hypervector(pipe, dim))
        added = self._add(pipe, adding, dim, step, element)
        dot_term = product(pipe, "dot_term", weight, element)
        query_term = product(pipe, "query_term", element, element)
        model_term = product(pipe, "model_term", weight, weight)
        multiplied = pipe.stage(dot_term, query_term, model_term)

        m.submodules.regressor = regressor = Regressor(config, dot.shape())
        m.d.comb += [regressor.dot.eq(dot), regressor.own.eq(label == tag.label)]

        p = Procedure(m, self.start)
        with p.when(training | regressing), p.each(label, config.classes):
            p.do(row.eq(first + label), dot.eq(0), query.eq(0), model.eq(0))
            p.sweep(dim, config.dim, reading, drain=multiplied)
            with p.when(training):
                gain, loss = self._compare(m, p, dot, query, model, label=label, best=rival)
            with p.when(regressing):
                p.wait(Regressor.LATENCY)
                p.do(step.eq(regressor.step))
                p.do(moved.eq(moved | step.any()))
                p.sweep(dim, config.dim, adding, drain=added)

        own = Mux(describing, descriptor.sum_row(config, tag.domain), first + tag.label)
        p.do(sides.eq(Mux(training, Mux(rival == tag.label, 0, 2), ~regressing)))
        with p.when(sides.any()), p.each(side, sides):
            p.do(row.eq(Mux(side, first + rival, own)), moved.eq(training))
            p.do(step.eq(Mux(training, Mux(side, -loss, gain), self.argument)))
            p.sweep(dim, config.dim, adding, drain=added)
        m.d.sync += self.updated.eq(p.do(moved.eq(0)) & moved)
        p.finish(self.done, self.busy)

        with m.If(pipe.at(multiplied, reading)):
            m.d.sync += [dot.eq(dot + dot_term), query.eq(query + query_term), model.eq(model + model_term)]
        return m

    def _hypervector(self, pipe: Pipeline, dim: Value) -> Value:
        """The window's element at `dim`; unsigned for a descriptor."""
        m, bits, items = pipe.m, self.config.scale.width, self.elements
        write, read = ram(m, "hypervector", signed(bits), self.config.dim)
        m.d.comb += [
            write.en.eq(items.valid),
            write.addr.eq(items.payload.index),
            write.data.eq(items.payload.element),
        ]
        stored = fetch(pipe, "stored", read, dim)
        return pipe.register(
            "element", Mux(self.command == Command.DESCRIBE, descriptor.unsigned(self.config, stored), stored)
        )

    def _add(self, pipe: Pipeline, adding: Value, dim: Value, step: Value, element: Value) -> int:
        """The specification's `add`, behind the reads made while `adding`. Returns the stage of the write."""
        config, request = self.config, self.request
        stepped = product(pipe, "stepped", step, element)
        change = pipe.register("change", rounded(stepped, STEP_BITS, config.update_rounding))
        value, overflowed = saturated(pipe.register("total", self.data + change), config.accumulator_bits)
        wanted = pipe.wire("wanted", adding & self.selected, reset=True)
        write, value, write_dim, clamped = pipe.align(
            wanted,
            pipe.register("new_value", value),
            dim,
            pipe.register("clamping", wanted & overflowed, reset=True),
        )
        pipe.m.d.comb += [
            request.write.eq(write),
            request.value.eq(value),
            request.write_dim.eq(write_dim),
            self.clamped.eq(clamped),
        ]
        return pipe.stage(write)

    def _compare(
        self, m: Module, p: Procedure, dot: Value, query: Value, model: Value, *, label: Value, best: Signal
    ) -> tuple[Value, Value]:
        """Steps that turn a class's dot product and squared lengths into its distance, 1 - cosine.

        Returns `argument` times the distances of the window's own class and of the `best` so far.
        """
        m.submodules.query_length = query_length = SquareRoot(len(query))
        m.submodules.model_length = model_length = SquareRoot(len(model))
        pipe = Pipeline(m)
        pipe.steady(model_length.root, query_length.root)
        lengths = product(pipe, "lengths", model_length.root, query_length.root)
        m.submodules.divider = divider = Divider(len(dot) + COSINE_BITS, len(lengths), COSINE_BITS)
        m.d.comb += [
            query_length.radicand.eq(query),
            model_length.radicand.eq(model),
            divider.divisor.eq(lengths),
        ]
        m.d.comb += divider.dividend.eq(registered(m, "dot_size", abs(dot)).shift_left(COSINE_BITS))
        distance = Signal(range(2 * _ONE + 1))
        own = Signal.like(distance)
        least = Signal.like(distance)
        size = Signal(range(_ONE + 1))

        p.pulse(query_length.start, model_length.start)
        p.until(model_length.done)
        p.wait(pipe.stage(lengths))
        p.call(divider)
        p.do(size.eq(Mux(divider.overflowed, _ONE, divider.quotient)))
        p.do(distance.eq(Mux(lengths == 0, 2 * _ONE, Mux(dot < 0, _ONE + size, _ONE - size))))
        with m.If(p.do()):
            with m.If((label == 0) | (distance < least)):
                m.d.sync += [least.eq(distance), best.eq(label)]
            with m.If(label == self.tag.label):
                m.d.sync += own.eq(distance)
        # The steps that choose a row to update outlast these products.
        pipe.steady(self.argument, own, least)
        gain, loss = product(pipe, "gain", self.argument, own), product(pipe, "loss", self.argument, least)
        return gain[COSINE_BITS:], loss[COSINE_BITS:]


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
        m.submodules.square_root = root = SquareRoot(2 * bits - 1)
        m.submodules.divider = divider = Divider(bits + config.unit_shift, bits, bits)
        reading = Signal()
        pipe = self.pipeline(m)
        pipe.inputs(reading, reset=True)
        magnitude = pipe.register("magnitude", abs(self.data))
        counted = pipe.wire("counted", reading & self.selected, reset=True)
        square, counted = pipe.align(long_product(pipe, "square", magnitude, magnitude), counted)
        quotient = Signal(signed(bits + 1))
        value, overflowed = saturated(quotient, bits)
        m.d.comb += [
            *(mean.dividend.eq(squares), mean.divisor.eq(count), root.radicand.eq(mean.quotient)),
            *(divider.dividend.eq(magnitude.shift_left(config.unit_shift)), divider.divisor.eq(root.root)),
            *(request.row.eq(row), request.dim.eq(dim), request.write_dim.eq(dim)),
        ]

        p = Procedure(m, self.start)
        with p.each(row, self.stop, self.first):
            p.do(count.eq(0), squares.eq(0))
            p.sweep(dim, config.dim, reading, drain=pipe.stage(square))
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
        m.d.comb += request.write.eq(registered(m, "writing", writing, reset=True))
        m.d.comb += request.value.eq(registered(m, "new_value", value))
        m.d.sync += self.clamped.eq(writing & overflowed)
        with m.If(counted):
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
        reading = Signal()
        pipe = self.pipeline(m)
        pipe.inputs(reading, reset=True)
        found = pipe.wire("found", reading & view(self.data).any())
        p = Procedure(m, self.start)
        with p.each(row, len(self.present)):
            p.sweep(dim, self.config.dim, reading, drain=pipe.stage(found))
            p.do(self.present.eq(Cat(self.present[1:], seen)), seen.eq(0))
        p.finish(self.done, self.busy)
        m.d.comb += [self.request.row.eq(row), self.request.dim.eq(dim)]
        with m.If(found):
            m.d.sync += seen.eq(1)
        return m
