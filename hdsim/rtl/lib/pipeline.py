"""Building blocks of pipelines that never stall: registers, RAMs, sums and products."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value
from amaranth.lib.memory import Memory

#: Block RAM is slow to answer, so a register always follows it.
RAM_LATENCY = 2
PRODUCT_LATENCY = 2
LONG_PRODUCT_LATENCY = PRODUCT_LATENCY + 1
_MULTIPLIER_BITS = 15


def registered(m: Module, value: Any, cycles: int = 1, *, reset: bool = False) -> Any:
    """`value` as it was `cycles` ago. Only control needs `reset`; data is cheaper without."""
    for _ in range(cycles):
        register = Signal(value.shape(), name="stage", reset_less=not reset)
        m.d.sync += register.eq(value)
        value = register
    return value


def named(m: Module, value: Any, name: str, shape: Any = None) -> Any:
    """`value` as a wire, cut to `shape`. Amaranth would build an expression anew for each use."""
    wire = Signal(value.shape() if shape is None else shape, name=name)
    m.d.comb += wire.eq(value)
    return wire


def ram(
    m: Module, name: str, shape: Any, depth: int, *, granularity: int | None = None, **attributes: int
) -> tuple[Any, Any]:
    """The write and read ports of a block RAM. A row read in the cycle of its write is undefined."""
    m.submodules[name] = memory = Memory(
        shape=shape, depth=depth, init=[], attrs={"no_rw_check": 1, **attributes}
    )
    return memory.write_port(granularity=granularity), memory.read_port()


def tree_latency(count: int) -> int:
    return (count - 1).bit_length()


def adder_tree(m: Module, values: Sequence[Value]) -> Value:
    """The sum of `values`, `tree_latency` cycles later."""
    while len(values) > 1:
        pairs = [values[i : i + 2] for i in range(0, len(values), 2)]
        values = [registered(m, sum(pair[1:], pair[0])) for pair in pairs]
    return values[0]


def count_latency(bits: int) -> int:
    return 1 + tree_latency((bits + 3) // 4)


def count_ones(m: Module, bits: Value) -> Value:
    """How many of `bits` are set, `count_latency` cycles later. Four bits are one look-up table's worth."""
    groups = [bits[i : i + 4] for i in range(0, len(bits), 4)]
    counts = [named(m, sum(group), "ones", range(len(group) + 1)) for group in groups]
    return adder_tree(m, [registered(m, count) for count in counts])


def bit_length(m: Module, value: Value) -> Signal:
    """The number of bits in `value`, a cycle later."""
    length = Signal(range(len(value) + 1))
    m.d.sync += length.eq(0)
    for place, bit in enumerate(value):
        with m.If(bit):
            m.d.sync += length.eq(place + 1)
    return length


def product(m: Module, wide: Value, factor: Value) -> Value:
    """`wide` times `factor` after `PRODUCT_LATENCY` cycles, in pieces that each fit one multiplier."""
    starts = range(0, len(wide), _MULTIPLIER_BITS)
    pieces = [wide[start : start + _MULTIPLIER_BITS] for start in starts]
    if wide.shape().signed:
        pieces[-1] = pieces[-1].as_signed()
    parts = [registered(m, piece * factor).shift_left(i) for i, piece in zip(starts, pieces, strict=True)]
    return registered(m, sum(parts[1:], parts[0]))


def long_product(m: Module, a: Value, b: Value) -> Value:
    """`a` times `b` after `LONG_PRODUCT_LATENCY` cycles, where neither need fit a multiplier."""
    half = len(b) // 2
    return registered(m, product(m, a, b[:half]) + product(m, a, b.shift_right(half)).shift_left(half))


def times(m: Module, value: Value, constant: int) -> Value:
    """A product after `PRODUCT_LATENCY` cycles, by shifts and adds, which leaves the multipliers free."""
    terms = [value.shift_left(place) for place in range(constant.bit_length()) if constant >> place & 1]
    halves = [half for half in (terms[: len(terms) // 2], terms[len(terms) // 2 :]) if half]
    parts = [registered(m, sum(half[1:], half[0])) for half in halves]
    return registered(m, sum(parts[1:], parts[0]))


def running_sum(m: Module, value: Value, first: Value, shape: Shape | range) -> Signal:
    """The sum of `value` from the last cycle with `first` up to the previous cycle."""
    total = Signal(shape, reset_less=True)
    m.d.sync += total.eq(Mux(first, 0, total) + value)
    return total


def serialised(m: Module, load: Value, groups: Sequence[Sequence[Value]]) -> list[Value]:
    """One of `groups` a cycle, from the cycle after `load`. Short groups are filled with zeros."""
    shape, lanes = groups[0][0].shape(), len(groups[0])
    width = lanes * shape.width
    held = Signal(len(groups) * width, reset_less=True)
    whole = Cat(named(m, Cat(group), "group", width) for group in groups)
    m.d.sync += held.eq(Mux(load, whole, held[width:]) if len(groups) > 1 else whole)
    numbers = [held.word_select(lane, shape.width) for lane in range(lanes)]
    return [number.as_signed() if shape.signed else number for number in numbers]
