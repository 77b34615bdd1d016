"""Pipelines that never stall, written without counting delays.

A `Pipeline` knows the stage of each signal: how many cycles after an item sets out the signal describes that
item. Expressions are plain Amaranth. Where operands lie at different stages, the early ones are delayed:

    pipe = Pipeline(m)
    pipe.inputs(a, b, c)                           # stage 0
    product = pipe.register("product", a * b)      # stage 1
    total = pipe.register("total", product + c)    # stage 2; adds the register c_at1
    m.d.comb += result.eq(pipe.at(LATENCY, total))
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

from amaranth import Cat, Module, Signal, Value
from amaranth.hdl._ast import SignalDict, Slice
from amaranth.hdl._xfrm import ValueTransformer
from amaranth.lib import data


class StageError(Exception):
    """A signal has no stage, or is wanted before it is ready."""


def registered(m: Module, name: str, value: Any, *, reset: bool = False) -> Any:
    """`value` as it was a cycle ago. Only control needs `reset`; data is cheaper without."""
    register = Signal(value.shape(), name=name, reset_less=not reset)
    m.d.sync += register.eq(value)
    return register


def named(m: Module, name: str, value: Any, shape: Any = None) -> Any:
    """`value` as a wire, cut to `shape`. Amaranth would build an expression anew for each use."""
    wire = Signal(value.shape() if shape is None else shape, name=name)
    m.d.comb += wire.eq(value)
    return wire


@dataclass(eq=False)
class _Staged:
    """A signal or a field of one, which begins at bit `start`. It is steady if it has no `stage`."""

    name: str
    bits: Value
    start: int
    stage: int | None
    reset: bool
    delayed: _Staged | None = None


class _Substitution(ValueTransformer):
    """Rebuilds an expression with `replace(staged)` in the place of each operand."""

    def __init__(self, known: SignalDict, replace: Callable[[_Staged], Value]) -> None:
        self._known, self._replace = known, replace

    def on_Signal(self, signal: Signal) -> Value:
        fields = sorted(self._known.get(signal, []), key=lambda field: field.start)
        if not fields or sum(len(field.bits) for field in fields) != len(signal):
            raise StageError(f"{signal.name} has no stage: pass it to inputs(), enter() or steady()")
        if fields[0].bits is signal:
            return self._replace(fields[0])
        whole = Cat(self._replace(field) for field in fields)
        return whole.as_signed() if signal.shape().signed else whole

    def on_Slice(self, part: Slice) -> Value:
        for field in self._known.get(part.value, []) if isinstance(part.value, Signal) else []:
            if field.start <= part.start and part.stop <= field.start + len(field.bits):
                return self._replace(field)[part.start - field.start : part.stop - field.start]
        return super().on_Slice(part)


class Pipeline:
    """Adds named registers to `m`, and keeps their operands in step.

    The delayed copy of `x` for stage 3 is called `x_at3`. It is made once, and has a reset if `x` has.
    """

    def __init__(self, m: Module) -> None:
        self.m = m
        self._prefix = ""
        self._known = SignalDict()

    def scope(self, name: str) -> Self:
        """The same pipeline, with `name` before each new name: one scope for each lane, say."""
        inner = copy(self)
        inner._prefix = self.name(f"{name}_")
        return inner

    def name(self, name: str) -> str:
        """`name` within this scope."""
        return self._prefix + name

    def inputs(self, *signals: Any, stage: int = 0, reset: bool = False) -> None:
        """Say that these signals are at `stage`. Each field of a structure is delayed by itself."""
        for signal in signals:
            name = Value.cast(signal).name
            if isinstance(signal.shape(), data.StructLayout):
                for field, place in signal.shape():
                    bits = signal.as_value()[place.offset : place.offset + place.width]
                    self._note(f"{name}_{field}", bits, stage, reset)
            else:
                self._note(name, Value.cast(signal), stage, reset)

    def enter(self, name: str, value: Any, stage: int = 0, *, reset: bool = False) -> Any:
        """`value`, which comes from outside the pipeline, as a signal at `stage`."""
        bits = Value.cast(value)
        source = bits.value if isinstance(bits, Slice) else bits
        if not isinstance(source, Signal) or self._is_known(source, bits):
            value = named(self.m, self.name(name), value)
        self._note(self.name(name), Value.cast(value), stage, reset)
        return value

    def steady(self, *signals: Any) -> None:
        """Say that these signals hold for as long as any stage reads them, so they are never delayed."""
        for signal in map(Value.cast, signals):
            self._note(signal.name, signal, None, False)

    def register(self, name: str, value: Any, *, reset: bool = False) -> Any:
        """A register of `value`, one stage after its latest operand. Only control needs `reset`."""
        stage = self.stage(value)
        register = registered(self._module(), self.name(name), self.at(stage, value), reset=reset)
        return self.enter(name, register, stage + 1, reset=reset)

    def wire(self, name: str, value: Any, shape: Any = None, *, reset: bool = False) -> Any:
        """`value`, cut to `shape`, at its latest operand's stage. Later stages delay it, not its operands."""
        stage = self.stage(value)
        wire = named(self._module(), self.name(name), self.at(stage, value), shape)
        return self.enter(name, wire, stage, reset=reset)

    def stage(self, *values: Any) -> int:
        """The first stage at which all of `values` are ready."""
        stages = [0]

        def note(operand: _Staged) -> Value:
            stages.append(operand.stage or 0)
            return operand.bits

        for value in values:
            _Substitution(self._known, note).on_value(Value.cast(value))
        return max(stages)

    def at(self, stage: int, value: Any) -> Any:
        """`value` with its operands delayed to `stage`. Outputs go through this, to meet a stated latency."""
        if stage < (ready := self.stage(value)):
            raise StageError(f"a value that is ready at stage {ready} is wanted at stage {stage}")
        bits = _Substitution(self._known, lambda operand: self._delay(operand, stage)).on_value(
            Value.cast(value)
        )
        return value.shape()(bits) if isinstance(value, data.View) else bits

    def align(self, *values: Any) -> list[Any]:
        """All of `values` at the stage of the latest."""
        stage = self.stage(*values)
        return [self.at(stage, value) for value in values]

    def _delay(self, operand: _Staged, stage: int) -> Value:
        while operand.stage is not None and operand.stage < stage:
            if operand.delayed is None:
                later = operand.stage + 1
                register = registered(
                    self._module(), f"{operand.name}_at{later}", operand.bits, reset=operand.reset
                )
                operand.delayed = self._note(operand.name, register, later, operand.reset)
            operand = operand.delayed
        return operand.bits

    def _note(self, name: str, bits: Value, stage: int | None, reset: bool) -> _Staged:
        signal, start = (bits.value, bits.start) if isinstance(bits, Slice) else (bits, 0)
        if self._is_known(signal, bits):
            raise StageError(f"{name} already has a stage")
        staged = _Staged(name, bits, start, stage, reset)
        self._known.setdefault(signal, []).append(staged)
        return staged

    def _is_known(self, signal: Signal, bits: Value) -> bool:
        """Whether any of `bits`, which are all or part of `signal`, has a stage."""
        start = bits.start if isinstance(bits, Slice) else 0
        return any(
            max(start, field.start) < min(start + len(bits), field.start + len(field.bits))
            for field in self._known.get(signal, [])
        )

    def _module(self) -> Module:
        if self.m.d._depth:
            raise StageError("a pipeline never stalls, so it cannot grow inside m.If(); call it beforehand")
        return self.m
