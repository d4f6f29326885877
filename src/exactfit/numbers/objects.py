"""One entry of any numeric type, read without rounding. No optional library is imported."""

import numbers
from decimal import Decimal
from typing import Any

import flint
import numpy as np

from exactfit.numbers.grammar import parse
from exactfit.numbers.scalars import (
    MISSING,
    NOT_A_NUMBER,
    NOT_FINITE,
    Binary,
    Number,
    Real,
    Unreadable,
    make_ball,
    make_binary,
    make_float,
    make_ratio,
    midpoint,
)


def library_of(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def read_number(value: Any) -> Number:
    """Read one real or complex entry, or raise `Unreadable`."""
    if isinstance(value, str | Decimal):
        return parse(str(value))
    if isinstance(value, bytes):
        return parse(value.decode(errors="replace"))
    if isinstance(value, np.ndarray) and value.ndim == 0 and value.dtype != object:
        return read_number(None if getattr(value, "mask", False) else value[()])
    if library_of(value) == "sympy" and getattr(value, "is_number", False) and not value.is_Number:
        real, imaginary = value.as_real_imag()
        return _real(real), _real(imaginary)
    if isinstance(value, flint.acb) or (
        isinstance(value, numbers.Complex) and not isinstance(value, numbers.Real)
    ):
        return _real(value.real), _real(value.imag)
    return _real(value), None


def _real(value: Any) -> Real:
    if isinstance(value, int | np.bool_ | flint.fmpz):
        return make_ratio(int(value), 1)
    if isinstance(value, float):
        return make_float(value)
    if isinstance(value, np.floating):
        return make_float(value, np.finfo(value.dtype).nmant + 1)
    if isinstance(value, numbers.Rational | flint.fmpq) and not isinstance(value, np.timedelta64):
        return make_ratio(int(value.numerator), int(value.denominator))
    if isinstance(value, flint.arb | flint.arf):
        return _flint(value)
    library = library_of(value)
    if library == "sympy":
        return _sympy(value)
    if library == "gmpy2" and hasattr(value, "as_mantissa_exp"):
        if not value.is_finite():
            raise Unreadable(NOT_FINITE)
        mantissa, exponent = value.as_mantissa_exp()
        return make_binary(int(mantissa), int(exponent), value.precision, recorded=True)
    if hasattr(value, "_mpi_"):
        low, high = (midpoint(_mpf(end, 0)) for end in value._mpi_)
        return make_ball((low + high) / 2, (high - low) / 2)
    if hasattr(value, "_mpf_") and hasattr(value, "context"):
        return _mpf(value._mpf_, value.context.prec)
    missing = value is None or type(value).__name__ in ("NAType", "NaTType")
    raise Unreadable(MISSING if missing else NOT_A_NUMBER)


def _mpf(parts: tuple[int, int, int, int], bits: int, recorded: bool = False) -> Binary:
    negative, mantissa, exponent, _ = parts
    if exponent and not mantissa:  # how mpmath marks NaN and the infinities
        raise Unreadable(NOT_FINITE)
    return make_binary(
        int(-mantissa if negative else mantissa), int(exponent), bits, recorded=recorded
    )


def _flint(value: Any) -> Real:
    def binary(part: Any) -> Binary:
        mantissa, exponent = part.man_exp()
        return make_binary(int(mantissa), int(exponent), flint.ctx.prec)

    if not value.is_finite():
        raise Unreadable(NOT_FINITE)
    if isinstance(value, flint.arf):
        return binary(value)
    return make_ball(midpoint(binary(value.mid())), midpoint(binary(value.rad())))


def _sympy(value: Any) -> Real:
    if getattr(value, "is_Float", False):
        return _mpf(value._mpf_, value._prec, recorded=True)
    if not getattr(value, "is_number", False):
        raise Unreadable(NOT_A_NUMBER)
    if not value.is_finite:
        raise Unreadable(NOT_FINITE)
    raise Unreadable("is symbolic; choose its digits, as in .evalf(100)")
