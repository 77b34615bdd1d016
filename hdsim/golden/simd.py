"""64-byte vectors for Numba kernels whose loops LLVM will not vectorise well by itself.

They are plain LLVM vectors, so any processor runs them, in as many registers as it takes.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

BYTES = 64
_I32 = ir.IntType(32)


class Vector(types.Type):
    """`count` vectors side by side, which the operators treat as one."""

    def __init__(self, dtype: types.Integer, count: int = 1) -> None:
        self.dtype, self.count, self.lanes = dtype, count, count * 8 * BYTES // dtype.bitwidth
        super().__init__(f"Vector({dtype}, {count})")

    @property
    def llvm(self) -> ir.VectorType:
        return ir.VectorType(ir.IntType(self.dtype.bitwidth), self.lanes)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def aligned_empty(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """An array whose vectors do not straddle cache lines."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + BYTES, np.uint8)
    return np.ndarray(shape, dtype, room.data, -room.ctypes.data % BYTES)


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    array = aligned_empty(shape, dtype)
    array.fill(0)
    return array


def padded(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _address(context: Any, builder: Any, signature: Any, args: Any, pointee: Any) -> Any:
    assert signature.args[0].layout == "C"
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    if context.enable_boundscheck and isinstance(pointee, ir.VectorType):
        for end in (index, builder.add(index, index.type(pointee.count - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.bitcast(builder.gep(array.data, [index]), pointee.as_pointer())


def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_address(context, builder, signature, args, signature.return_type.llvm), align=1)


def _pick(builder: Any, vector: Any, lanes: Iterable[int]) -> Any:
    order = list(lanes)
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_I32, len(order)), order))


def _call(builder: Any, name: str, result: Any, argument: Any) -> Any:
    suffix = f"v{argument.type.count}i{argument.type.element.width}"
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(result, [argument.type]), f"{name}.{suffix}"
    )
    return builder.call(function, [argument])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The vector that starts at a flat index of a C-contiguous array. NUMBA_BOUNDSCHECK=1 checks it."""
    return Vector(array.dtype)(array, index), _load


@intrinsic(prefer_literal=True)
def load_many(typing: Any, array: Any, index: Any, count: Any) -> Any:
    """As `load`, for a constant `count` of vectors."""
    return Vector(array.dtype, count.literal_value)(array, index, count), _load


def _widening_load(dtype: types.Integer) -> Any:
    """As `load`, but a vector of `dtype` whether the array holds those or narrower integers."""
    vector = Vector(dtype)

    @intrinsic
    def widening_load(typing: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            stored = ir.VectorType(ir.IntType(array.dtype.bitwidth), vector.lanes)
            return builder.sext(
                builder.load(_address(context, builder, signature, args, stored), align=1), vector.llvm
            )

        return vector(array, index), generate

    return widening_load


load_int16, load_int32 = _widening_load(types.int16), _widening_load(types.int32)


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, vector.llvm), align=1)

    return types.void(array, index, vector), generate


@intrinsic
def store_int16(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """As `store`, for wider lanes whose values fit the array's int16."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        narrow = ir.VectorType(ir.IntType(16), vector.lanes)
        builder.store(
            builder.trunc(args[2], narrow), _address(context, builder, signature, args, narrow), align=1
        )

    return types.void(array, index, vector), generate


@intrinsic
def copy(typing: Any, target: Any, source: Any, count: Any) -> Any:
    """The first `count` items of one C-contiguous array into another. Numba's slices are far slower."""
    assert target.dtype == source.dtype and target.layout == source.layout == "C"

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        to, from_ = (context.make_array(signature.args[i])(context, builder, args[i]).data for i in (0, 1))
        cgutils.raw_memcpy(builder, to, from_, args[2], target.dtype.bitwidth // 8)

    return types.void(target, source, types.intp), generate


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """An integer in every lane of a vector of its own type."""
    vector = Vector(value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _pick(
            builder, builder.insert_element(vector.llvm(ir.Undefined), args[0], _I32(0)), [0] * vector.lanes
        )

    return vector(value), generate


@intrinsic
def popcount(typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "llvm.ctpop", vector.llvm, args[0])

    return vector(vector), generate


@intrinsic
def zero_lanes(typing: Any, vector: Any) -> Any:
    """For a vector of bytes, an int64 whose bit i says that lane i is 0."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.icmp_signed("==", args[0], vector.llvm(None)), ir.IntType(BYTES))

    return types.int64(vector), generate


def _extreme(builder: Any, comparison: str, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_signed(comparison, left, right), left, right)


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    return left(left, right), lambda context, builder, signature, args: _extreme(builder, ">", *args)


@intrinsic
def minimum(typing: Any, left: Any, right: Any) -> Any:
    return left(left, right), lambda context, builder, signature, args: _extreme(builder, "<", *args)


@intrinsic
def clamp(typing: Any, vector: Any, low: Any, high: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _extreme(builder, "<", _extreme(builder, ">", args[0], args[1]), args[2])

    return vector(vector, low, high), generate


@intrinsic
def magnitude(typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _extreme(builder, ">", args[0], builder.sub(vector.llvm(None), args[0]))

    return vector(vector), generate


@intrinsic
def pair_products(typing: Any, left: Any, right: Any) -> Any:
    """Read both vectors as int16; each int32 lane is the sum of two neighbouring products."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = Vector(types.int16)
        wide = [
            builder.sext(builder.bitcast(x, halves.llvm), ir.VectorType(_I32, halves.lanes)) for x in args
        ]
        products = builder.mul(*wide)
        return builder.add(*(_pick(builder, products, range(first, halves.lanes, 2)) for first in (0, 1)))

    return Vector(types.int32)(left, right), generate


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the signed lanes, as int64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = builder.sext(args[0], ir.VectorType(ir.IntType(64), vector.lanes))
        return _call(builder, "llvm.vector.reduce.add", ir.IntType(64), wide)

    return types.int64(vector), generate


@intrinsic
def narrow_total(typing: Any, vector: Any) -> Any:
    """As `total`, but faster, for a sum that fits a lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "llvm.vector.reduce.add", vector.llvm.element, args[0])

    return vector.dtype(vector), generate


@intrinsic
def fold(typing: Any, many: Any) -> Any:
    """The sum of a power-of-two count of vectors, lane by lane."""
    one = Vector(many.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[0]
        while (half := value.type.count // 2) >= one.lanes:
            value = builder.add(*(_pick(builder, value, range(first, first + half)) for first in (0, half)))
        return value

    return one(many), generate


@intrinsic
def unzip(typing: Any, vector: Any) -> Any:
    """The even lanes, then the odd ones. Done k times, it transposes a matrix of 2^k columns."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _pick(builder, args[0], [*range(0, vector.lanes, 2), *range(1, vector.lanes, 2)])

    return vector(vector), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring the cache line at a flat index closer. Any index is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, ir.IntType(8))
        shape = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, index), generate


def _define(operators: tuple[Callable[..., Any], ...], instruction: str) -> None:
    @intrinsic
    def lanewise(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return left(left, right), generate

    def choose(left: Any, right: Any) -> Any:
        if isinstance(left, Vector) and left == right:
            return lambda left, right: lanewise(left, right)

    choose.__annotations__ = {}  # Numba compares this signature with the lambda's.
    for symbol in operators:
        overload(symbol)(choose)


_define((operator.add, operator.iadd), "add")
_define((operator.sub,), "sub")
_define((operator.mul,), "mul")
_define((operator.xor, operator.ixor), "xor")
_define((operator.and_,), "and_")
_define((operator.or_,), "or_")
_define((operator.rshift,), "ashr")
