"""Rounding, saturation, square root and division, as `golden/SPEC.md` defines them."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


def rounded(value: Value, shift: int, mode: str) -> Value:
    """`value` / 2^`shift`, to the `floor` or the `nearest` integer. Halves go up, or to the `even` one."""
    if mode == "even" and shift:
        whole, half = value.shift_right(shift), value.shift_right(shift - 1)[0]
        beyond_half = (value & ((1 << (shift - 1)) - 1)).any()
        return whole + (half & (beyond_half | whole[0]))
    if mode == "nearest" and shift:
        return (value.shift_right(shift - 1) + 1).shift_right(1)
    return value.shift_right(shift)


def saturated(value: Value, bits: int) -> tuple[Value, Value]:
    """`value` clamped to a signed number of `bits` bits, and whether that changed it."""
    if not value.shape().signed:
        value = Cat(value, 0).as_signed()
    if len(value) <= bits:
        return value | Const(0, signed(bits)), Const(0)
    top, negative = value[bits - 1 :], value[-1]
    overflowed = top.any() & ~top.all()
    limit = Cat((~negative).replicate(bits - 1), negative)
    return Mux(overflowed, limit, value[:bits]).as_signed(), overflowed


def _iterate(m: Module, start: Value, done: Signal, count: int) -> Signal:
    """A flag that is high for `count` cycles after `start`; `done` pulses in the next."""
    running = Signal()
    left = Signal(range(count + 1), reset_less=True)
    m.d.sync += done.eq(running & (left == 1) & ~start)
    with m.If(start):
        m.d.sync += [running.eq(1), left.eq(count)]
    with m.Elif(running):
        m.d.sync += [running.eq(left != 1), left.eq(left - 1)]
    return running


class SquareRoot(wiring.Component):
    """The floor of a square root, one bit a cycle.

    `radicand` is read at `start`. `done` pulses `cycles` later, and `root` holds from then on.
    """

    def __init__(self, bits: int) -> None:
        super().__init__({"start": In(1), "radicand": In(bits), "done": Out(1), "root": Out((bits + 1) // 2)})

    @staticmethod
    def cycles(bits: int) -> int:
        return (bits + 1) // 2 + 1

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits = len(self.root)
        digits = Signal(2 * bits, reset_less=True)
        remainder = Signal(bits + 1, reset_less=True)
        difference = Signal(signed(bits + 4))
        extended = Cat(digits[-2:], remainder)
        m.d.comb += difference.eq(extended - Cat(Const(1, 2), self.root))
        running = _iterate(m, self.start, self.done, bits)
        with m.If(self.start):
            m.d.sync += [digits.eq(self.radicand), remainder.eq(0), self.root.eq(0)]
        with m.Elif(running):
            m.d.sync += [
                digits.eq(digits.shift_left(2)),
                remainder.eq(Mux(difference[-1], extended, difference)),
                self.root.eq(Cat(~difference[-1], self.root)),
            ]
        return m


class Divider(wiring.Component):
    """Unsigned division, one bit a cycle.

    The operands are read at `start`. `done` pulses `cycles` later, and `quotient` holds from then on.
    A quotient that does not fit, or a divisor of 0, gives all ones and sets `overflowed`.
    """

    def __init__(self, dividend_bits: int, divisor_bits: int, quotient_bits: int) -> None:
        super().__init__(
            {
                "start": In(1),
                "dividend": In(dividend_bits),
                "divisor": In(divisor_bits),
                "done": Out(1),
                "quotient": Out(quotient_bits),
                "overflowed": Out(1),
            }
        )

    @staticmethod
    def cycles(quotient_bits: int) -> int:
        return quotient_bits + 2

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits = len(self.quotient)
        divisor = Signal.like(self.divisor, reset_less=True)
        remainder = Signal(max(len(self.dividend) - bits, len(divisor) + 1), reset_less=True)
        # The dividend's low bits leave at the top as the quotient enters below, led by its overflow bit.
        digits = Signal(bits + 1, reset_less=True)
        difference = Signal(signed(len(remainder) + 1))
        m.d.comb += [
            difference.eq(remainder - divisor),
            self.overflowed.eq(digits[-1]),
            self.quotient.eq(digits[:-1] | digits[-1].replicate(bits)),
        ]
        running = _iterate(m, self.start, self.done, bits + 1)
        with m.If(self.start):
            m.d.sync += [Cat(digits[1:], remainder).eq(self.dividend), divisor.eq(self.divisor)]
        with m.Elif(running):
            m.d.sync += [
                remainder.eq(Cat(digits[-1], Mux(difference[-1], remainder, difference))),
                digits.eq(Cat(~difference[-1], digits)),
            ]
        return m
