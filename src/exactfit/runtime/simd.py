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
from numba.core import cgutils
from numba.extending import models, register_jitable, register_model

from exactfit.numbers.matrix import Floats

intrinsic: Callable[..., Any] = extending.intrinsic  # callers leave out the first argument

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="float64x8")


_vector = _VectorType()
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The address of ``array[row, column]`` in a C-ordered array, with no index checks."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    offset = builder.add(
        builder.mul(arguments[1], builder.extract_value(array.shape, 1)), arguments[2]
    )
    return builder.gep(array.data, [offset])


def _call(builder: Any, name: str, *operands: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(operands))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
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
def aligned_zeros(rows: int, columns: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    memory = np.zeros(rows * columns + LANES)
    start = (-np.int64(memory.ctypes.data) >> 3) & (LANES - 1)
    return memory[start : start + rows * columns].reshape(rows, columns)
