"""Sequential hardware written in the order in which it happens, and built as a one-hot state machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from amaranth import Cat, Module, Signal, Value


class Procedure:
    """Steps that run one after another from the cycle after `start`, which must not come while they run.

    Each step is a flip-flop, so a step's assignments are visible from the next step on. It is named by its
    number and its kind, such as `step3_wait`; a second procedure in one module needs its own `name`.
    """

    def __init__(self, m: Module, start: Value, name: str = "step") -> None:
        self._m, self._start, self._name = m, start, name
        self._leaving = start  # high in the cycle before the next step
        self._count = 0

    def _state(self, kind: str, bits: int = 1) -> Signal:
        self._count += 1
        return Signal(bits, name=f"{self._name}{self._count}_{kind}")

    def do(self, *assignments: Any, name: str = "do") -> Signal:
        """Spend a cycle on these register assignments. Returns a signal that is high in that cycle."""
        active = self._state(name)
        self._m.d.sync += active.eq(self._leaving)
        with self._m.If(active):
            self._m.d.sync += assignments
        self._leaving = active
        return active

    def wait(self, cycles: int) -> None:
        delay = self._state("wait", cycles)
        self._m.d.sync += delay.eq(Cat(self._leaving, delay[:-1]))
        self._leaving = delay[-1]

    def until(self, condition: Value) -> None:
        """Wait up to and including the first cycle in which `condition` holds."""
        active = self._state("until")
        self._m.d.sync += active.eq(self._leaving | (active & ~condition))
        self._leaving = active & condition

    def pulse(self, *signals: Signal) -> None:
        """Raise these signals for a cycle."""
        with self._m.If(self.do(name="pulse")):
            self._m.d.comb += [signal.eq(1) for signal in signals]

    def call(self, unit: Any) -> None:
        """Pulse a unit's `start` and wait for its `done`."""
        self.pulse(unit.start)
        self.until(unit.done)

    @contextmanager
    def each(self, counter: Signal, stop: Value | int, first: Value | int = 0) -> Iterator[None]:
        """Repeat the enclosed steps for `counter` from `first` to `stop` - 1, at least once, with no gap."""
        again = Signal(name=f"{self._name}{self._count + 1}_again_{counter.name}")
        with self._m.If(self._leaving):
            self._m.d.sync += counter.eq(first)
        with self._m.Elif(again):
            self._m.d.sync += counter.eq(counter + 1)
        self._leaving = self._leaving | again
        yield
        last = counter == stop - 1
        self._m.d.comb += again.eq(self._leaving & ~last)
        self._leaving = self._leaving & last

    def sweep(self, counter: Signal, stop: Value | int, feeding: Signal, *, drain: int) -> None:
        """Count once a cycle to feed a pipeline, with `feeding` high, then let it `drain` for some cycles."""
        with self.each(counter, stop):
            with self._m.If(self.do(name="sweep")):
                self._m.d.comb += feeding.eq(1)
        self.wait(drain)

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        """Spend a cycle testing `condition`, and skip the enclosed steps unless it holds."""
        testing = self.do(name="test")
        self._leaving = testing & condition
        yield
        self._leaving = self._leaving | (testing & ~condition)

    def finish(self, done: Signal, busy: Signal | None = None) -> None:
        """End with a step that pulses `done`. `busy` is high from the first step to that one."""
        last = self.do(name="finish")
        self._m.d.comb += done.eq(last)
        if busy is not None:
            self._m.d.sync += busy.eq(self._start | (busy & ~last))
