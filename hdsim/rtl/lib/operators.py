"""Sums and products that take several stages of a `Pipeline`.

Each takes new operands every cycle. The latencies are for a block that must state its own before it is built.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add

from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value

from hdsim.rtl.lib.pipeline import Pipeline

PRODUCT_LATENCY = 2
_MULTIPLIER_BITS = 15  # With a sign, these fit the 16-bit multipliers of the iCE40.
_LUT_INPUTS = 4


def lookup(index: Value, table: Sequence[int]) -> Value:
    """An entry of a small table of unsigned constants, as logic. It takes no stage."""
    bits = []
    for place in range(max(1, int(max(table)).bit_length())):
        column = sum(((int(entry) >> place) & 1) << row for row, entry in enumerate(table))
        varies = 0 < column.bit_count() < len(table)
        bits.append((Const(column, len(table)) >> index)[0] if varies else Const(column & 1, 1))
    return Cat(bits)


def tree_latency(count: int) -> int:
    return (count - 1).bit_length()


def tree(
    pipe: Pipeline, name: str, values: Sequence[Value], combine: Callable[[Value, Value], Value] = add
) -> Value:
    """The sum of `values`, or what else `combine` makes of pairs, `tree_latency` stages later."""
    for level in range(tree_latency(len(values))):
        pairs = [values[i : i + 2] for i in range(0, len(values), 2)]
        values = [pipe.register(f"{name}{level}_{i}", reduce(combine, pair)) for i, pair in enumerate(pairs)]
    return values[0]


def count_latency(bits: int) -> int:
    return 1 + tree_latency(len(range(0, bits, _LUT_INPUTS)))


def count_ones(pipe: Pipeline, name: str, bits: Value) -> Value:
    """How many of `bits` are set, `count_latency` stages later."""
    counts = []
    for i, start in enumerate(range(0, len(bits), _LUT_INPUTS)):
        group = bits[start : start + _LUT_INPUTS]
        counts.append(pipe.register(f"{name}_group{i}", reduce(add, group)[: len(group).bit_length()]))
    return tree(pipe, name, counts)


def bit_length(m: Module, name: str, value: Value) -> Signal:
    """The number of bits in `value`, a cycle later."""
    length = Signal(range(len(value) + 1), name=name)
    m.d.sync += length.eq(0)
    for place, bit in enumerate(value):
        with m.If(bit):
            m.d.sync += length.eq(place + 1)
    return length


def product(pipe: Pipeline, name: str, wide: Value, factor: Value) -> Value:
    """`wide` times `factor`, `PRODUCT_LATENCY` stages later, in pieces that each fit one multiplier."""
    parts = []
    for i, start in enumerate(range(0, len(wide), _MULTIPLIER_BITS)):
        stop = start + _MULTIPLIER_BITS
        piece = wide[start:stop] if stop < len(wide) else wide.shift_right(start)  # the last keeps the sign
        parts.append(pipe.register(f"{name}_part{i}", piece * factor).shift_left(start))
    return pipe.register(name, reduce(add, parts))


def long_product(pipe: Pipeline, name: str, a: Value, b: Value) -> Value:
    """`a` times `b`, where neither need fit a multiplier. It takes a stage more than `product`."""
    half = len(b) // 2
    low = product(pipe, f"{name}_low", a, b[:half])
    high = product(pipe, f"{name}_high", a, b.shift_right(half))
    return pipe.register(name, low + high.shift_left(half))


def times(pipe: Pipeline, name: str, value: Value, constant: int) -> Value:
    """A product, `PRODUCT_LATENCY` stages later, by shifts and adds, which leaves the multipliers free."""
    terms = [value.shift_left(place) for place in range(constant.bit_length()) if (constant >> place) & 1]
    halves = [half for half in (terms[: len(terms) // 2], terms[len(terms) // 2 :]) if half]
    parts = [pipe.register(f"{name}_part{i}", reduce(add, half)) for i, half in enumerate(halves)]
    return pipe.register(name, reduce(add, parts))


def running_sum(pipe: Pipeline, name: str, value: Value, first: Value, shape: Shape | range) -> Signal:
    """The sum of `value` over the items from the last one with `first` up to this one, a stage later."""
    total = Signal(shape, name=pipe.name(name), reset_less=True)
    value, first = pipe.align(value, first)
    pipe.m.d.sync += total.eq(Mux(first, 0, total) + value)
    return pipe.enter(name, total, pipe.stage(value, first) + 1)


def serialised(pipe: Pipeline, name: str, load: Value, groups: Sequence[Sequence[Value]]) -> list[Value]:
    """The first of `groups` a stage after `load`, then another each cycle. Short ones end in zeros."""
    shape, lanes = groups[0][0].shape(), len(groups[0])
    width = lanes * shape.width
    padded = [pipe.wire(f"{name}_group{i}", Cat(group), width) for i, group in enumerate(groups)]
    load, whole = pipe.align(load, Cat(padded))
    held = Signal(len(whole), name=pipe.name(name), reset_less=True)
    pipe.m.d.sync += held.eq(Mux(load, whole, held[width:]) if len(groups) > 1 else whole)
    head = pipe.enter(name, held[:width], pipe.stage(load) + 1)
    numbers = [head.word_select(lane, shape.width) for lane in range(lanes)]
    return [number.as_signed() if shape.signed else number for number in numbers]
