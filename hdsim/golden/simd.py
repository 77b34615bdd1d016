"""64-byte vectors for Numba kernels whose loops LLVM will not vectorise well by itself.

They are plain LLVM vectors, so any processor runs them, in as many registers as it takes.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

BYTES = 64
_I32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: types.Integer) -> None:
        self.dtype, self.lanes = dtype, 8 * BYTES // dtype.bitwidth
        super().__init__(f"Vector({dtype})")

    @property
    def llvm(self) -> ir.VectorType:
        return ir.VectorType(ir.IntType(self.dtype.bitwidth), self.lanes)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros whose vectors do not straddle cache lines."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    room = np.zeros(size + BYTES, np.uint8)
    start = -room.ctypes.data % BYTES
    return room[start : start + size].view(dtype).reshape(shape)


def padded(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), Vector(signature.args[0].dtype).llvm.as_pointer())


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_I32, len(lanes)), list(lanes)))


def _call(builder: Any, name: str, result: Any, argument: Any) -> Any:
    suffix = f"v{argument.type.count}i{argument.type.element.width}"
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(result, [argument.type]), f"{name}.{suffix}"
    )
    return builder.call(function, [argument])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The vector that starts at a flat index of a C-contiguous array. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return Vector(array.dtype)(array, index), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=1)

    return types.void(array, index, vector), generate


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
def clamp(typing: Any, vector: Any, low: Any, high: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        raised = builder.select(builder.icmp_signed(">", args[0], args[1]), args[0], args[1])
        return builder.select(builder.icmp_signed("<", raised, args[2]), raised, args[2])

    return vector(vector, low, high), generate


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
def interleave(typing: Any, left: Any, right: Any) -> Any:
    """Two vectors that hold left[0], right[0], left[1], right[1] and so on."""
    result, half = types.UniTuple(left, 2), left.lanes // 2

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        orders = ([first + i // 2 + i % 2 * left.lanes for i in range(left.lanes)] for first in (0, half))
        masks = (ir.Constant(ir.VectorType(_I32, left.lanes), order) for order in orders)
        return context.make_tuple(builder, result, [builder.shuffle_vector(*args, mask) for mask in masks])

    return result(left, right), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring the cache line at a flat index closer."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, index), generate


def _define(operators: tuple[Callable[..., Any], ...], instruction: str) -> Any:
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
    return lanewise


_define((operator.add, operator.iadd), "add")
_define((operator.mul,), "mul")
_define((operator.xor, operator.ixor), "xor")
_define((operator.and_,), "and_")
_define((operator.lshift,), "shl")
_define((operator.rshift,), "ashr")
shift_in_zeros = _define((), "lshr")
