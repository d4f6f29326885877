"""Vectors of eight float64 lanes for kernels.

The rows in a reduction are a few dozen numbers long. On those, the alias checks and remainder
loops of automatic vectorisation cost more than the arithmetic, so the kernels pad their rows and
name the vectors themselves. LLVM maps a vector to whatever registers the processor has.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen
from numba.extending import models, register_jitable, register_model

from exactfit.numbers.matrix import Floats

intrinsic: Callable[..., Any] = extending.intrinsic  # callers leave out the first argument

LANES = 8
# Vectors that a product sums at once: enough to hide the latency, and few enough for the registers.
TILE = 8 if "+avx512f" in codegen.get_host_cpu_features() else 6
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="float64x8")


_vector = _VectorType()
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _entry(builder: Any, array: Any, row: Any, column: Any) -> Any:
    """The address of ``array[row, column]``, with no index checks. Rows must be contiguous."""
    stride = builder.ashr(builder.extract_value(array.strides, 0), row.type(3))
    return builder.gep(array.data, [builder.add(builder.mul(row, stride), column)])


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return _entry(builder, array, arguments[1], arguments[2])


def _call(builder: Any, name: str, *operands: Any) -> Any:
    vector = operands[0].type
    kind, name = ir.FunctionType(vector, [vector] * len(operands)), f"{name}.v{vector.count}f64"
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, operands)


def _spread(builder: Any, scalar: Any) -> Any:
    indices = ir.VectorType(ir.IntType(32), LANES)
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, indices([0] * LANES))


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _operation(signature: Any, build: Callable[..., Any]) -> tuple[Any, Any]:
    return signature, lambda context, builder, _, arguments: build(builder, *arguments)


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """``array[row, column : column + LANES]``."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return _vector(array, types.intp, types.intp), build


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    """``array[row, column : column + LANES] = value``."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[3], builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return types.void(array, types.intp, types.intp, _vector), build


@intrinsic
def splat(typing: Any, scalar: Any) -> Any:
    """`scalar` in every lane."""
    return _operation(_vector(types.float64), _spread)


@intrinsic
def add_product(typing: Any, total: Any, left: Any, right: Any) -> Any:
    """``total + left * right``, fused where the processor can."""
    return _operation(
        _vector(_vector, _vector, _vector),
        lambda builder, total, left, right: _call(builder, "fmuladd", left, right, total),
    )


@intrinsic
def track(typing: Any, peak: Any, value: Any) -> Any:
    """``max(peak, abs(value))`` in every lane."""
    return _operation(
        _vector(_vector, _vector),
        lambda builder, peak, value: _larger(builder, _call(builder, "fabs", value), peak),
    )


@intrinsic
def exceeds(typing: Any, value: Any, limit: Any) -> Any:
    """Whether some lane is above `limit`, or not a number."""

    def build(builder: Any, value: Any, limit: Any) -> Any:
        above = builder.fcmp_unordered(">", value, _spread(builder, limit))
        mask = ir.IntType(LANES)
        return builder.icmp_unsigned("!=", builder.bitcast(above, mask), mask(0))

    return _operation(types.boolean(_vector, types.float64), build)


@intrinsic
def nearest(typing: Any, value: Any) -> Any:
    """The nearest whole number in every lane."""
    return _operation(_vector(_vector), lambda builder, value: _call(builder, "rint", value))


@intrinsic
def lane_sum(typing: Any, value: Any) -> Any:
    """The sum of the lanes, added pairwise."""

    def build(builder: Any, value: Any) -> Any:
        indices = ir.VectorType(ir.IntType(32), LANES)
        for distance in (4, 2, 1):
            partner = indices([lane ^ distance for lane in range(LANES)])
            value = builder.fadd(value, builder.shuffle_vector(value, value, partner))
        return builder.extract_element(value, ir.IntType(32)(0))

    return _operation(types.float64(_vector), build)


@intrinsic
def keep_rolled(typing: Any) -> Any:
    """Stop LLVM from unrolling the loop around this. The remainder would cost a misprediction."""

    def build(builder: Any) -> None:
        nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
        builder.call(nothing, [], attrs=("convergent", "nounwind"))

    return _operation(types.void(), build)


@intrinsic
def lane(typing: Any, value: Any, index: Any) -> Any:
    """``value[index]``."""
    return _operation(
        types.float64(_vector, types.intp),
        lambda builder, value, index: builder.extract_element(value, index),
    )


@intrinsic
def mix_pair(typing: Any, array: Any, row: Any, column: Any, matrix: Any) -> Any:
    """Multiply ``array[row, column : column + 2]`` by a 2 by 2 matrix, given as four floats."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pair, index = ir.VectorType(ir.DoubleType(), 2), ir.IntType(32)

        def pack(first: Any, second: Any) -> Any:
            half = builder.insert_element(pair(ir.Undefined), first, index(0))
            return builder.insert_element(half, second, index(1))

        a, b, c, d = cgutils.unpack_tuple(builder, arguments[3])
        address = _address(context, builder, signature, arguments)
        x, y = builder.load(address), builder.load(builder.gep(address, [index(1)]))
        mixed = _call(
            builder, "fmuladd", pack(x, x), pack(a, b), builder.fmul(pack(y, y), pack(c, d))
        )
        builder.store(mixed, builder.bitcast(address, pair.as_pointer()), align=8)

    return types.void(array, types.intp, types.intp, types.UniTuple(types.float64, 4)), build


@intrinsic
def tile_product(
    typing: Any, sums: Any, left: Any, row: Any, panel: Any, start: Any, stop: Any
) -> Any:
    """``sums[:] = left[row : row + TILE, start:stop] @ panel[start:stop]``, for LANES columns.

    Past the end of `left`, its last row is repeated.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, left, panel = (
            context.make_array(signature.args[k])(context, builder, arguments[k]) for k in (0, 1, 3)
        )
        first, index = arguments[2], arguments[2].type
        last = builder.sub(builder.extract_value(left.shape, 0), index(1))
        rows = [builder.add(first, index(i)) for i in range(TILE)]
        rows = [builder.select(builder.icmp_signed("<", i, last), i, last) for i in rows]
        totals = [cgutils.alloca_once_value(builder, _VECTOR([0.0] * LANES)) for _ in rows]

        def vector_at(array: Any, row: Any) -> Any:
            return builder.bitcast(_entry(builder, array, row, index(0)), _VECTOR.as_pointer())

        with cgutils.for_range(builder, arguments[5], start=arguments[4]) as loop:
            vector = builder.load(vector_at(panel, loop.index), align=8)
            for i, total in zip(rows, totals, strict=True):
                factor = _spread(builder, builder.load(_entry(builder, left, i, loop.index)))
                builder.store(_call(builder, "fmuladd", factor, vector, builder.load(total)), total)
        for i, total in enumerate(totals):
            builder.store(builder.load(total), vector_at(sums, index(i)), align=8)

    return types.void(sums, left, types.intp, panel, types.intp, types.intp), build


@intrinsic
def product_error(typing: Any, left: Any, right: Any, product: Any) -> Any:
    """``left * right - product`` for scalars, with one rounding: the error of a float product."""
    return _operation(
        types.float64(types.float64, types.float64, types.float64),
        lambda builder, left, right, product: builder.fma(left, right, builder.fneg(product)),
    )


@register_jitable
def padded(count: int) -> int:
    """`count` rounded up to whole vectors."""
    return (count + LANES - 1) & -LANES


@register_jitable
def aligned_empty(rows: int, columns: int) -> Floats:
    """An array that starts on a cache line, so that no vector straddles two."""
    memory = np.empty(rows * columns + LANES)
    start = (-np.int64(memory.ctypes.data) >> 3) & (LANES - 1)
    return memory[start : start + rows * columns].reshape(rows, columns)


@register_jitable
def aligned_zeros(rows: int, columns: int) -> Floats:
    zeros = aligned_empty(rows, columns)
    zeros.fill(0.0)
    return zeros
