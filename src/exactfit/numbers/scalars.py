"""The three kinds of real number that an entry is read into, before its column is judged."""

from typing import Any, NamedTuple, TypeAlias

from flint import fmpq, fmpz

from exactfit.numbers import limits

SINGLE_BITS = 24
DOUBLE_BITS = 53
NOT_A_NUMBER = "is not a number"
NOT_FINITE = "is not a finite number"
MISSING = "is a missing value"


class Unreadable(ValueError):
    """An entry cannot be used. The message is the cause; whoever knows the place adds it."""


class Ball(NamedTuple):
    """``numerator / denominator``, within ``radius / denominator``; exact if that is zero."""

    numerator: int
    denominator: int = 1
    radius: int = 0


class Binary(NamedTuple):
    """``mantissa * 2**exponent`` with an odd or zero mantissa, in a format of `bits` bits.

    The `bits` of a `native` float are believed. Wider formats may hold a narrower value. Those
    `recorded` with the value are never exceeded; others are only its context's at present.
    """

    mantissa: int
    exponent: int
    bits: int
    native: bool
    recorded: bool


# A str is a plain decimal such as "-1.50e-3": the way it is written tells its precision.
Real: TypeAlias = str | Ball | Binary
Number: TypeAlias = tuple[Real, Real | None]  # the imaginary part is None in a real number

ZERO = Ball(0)


def parse_integer(text: str) -> int:
    """Like `int`, at any length."""
    return int(text) if len(text) < 600 else int(fmpz(text.lstrip("+")))


def power_of_ten(exponent: int) -> int:
    return 10**exponent if exponent < 600 else int(fmpz(10) ** exponent)


def make_ball(middle: fmpq, radius: fmpq) -> Ball:
    common = middle.q.lcm(radius.q)
    return Ball(int((middle * common).p), int(common), int((radius * common).p))


def make_ratio(numerator: int, denominator: int) -> Ball:
    if max(numerator.bit_length(), denominator.bit_length()) > limits.MAX_BITS:
        raise Unreadable(limits.TOO_LONG)
    if denominator == 0:
        raise Unreadable("divides by zero")
    return Ball(numerator, denominator)


def make_binary(
    mantissa: int, exponent: int, bits: int, native: bool = False, recorded: bool = False
) -> Binary:
    if mantissa == 0:
        return Binary(0, 0, min(bits, limits.MAX_BITS), native, recorded)
    zeros = (mantissa & -mantissa).bit_length() - 1
    if max(mantissa.bit_length() - zeros, bits) > limits.MAX_BITS:
        raise Unreadable(limits.TOO_LONG)
    if abs(exponent + mantissa.bit_length()) > limits.MAX_BINARY_EXPONENT:
        raise Unreadable(limits.TOO_FAR)
    return Binary(mantissa >> zeros, exponent + zeros, bits, native, recorded)


def make_float(value: Any, bits: int = DOUBLE_BITS) -> Binary:
    """A float of Python or NumPy."""
    try:
        top, bottom = value.as_integer_ratio()
    except (OverflowError, ValueError):
        raise Unreadable(NOT_FINITE) from None
    return make_binary(top, 1 - bottom.bit_length(), bits, bits <= DOUBLE_BITS, recorded=True)


def midpoint(real: Real) -> fmpq:
    if isinstance(real, Ball):
        return fmpq(real.numerator, real.denominator)
    if isinstance(real, Binary):
        return real.mantissa * fmpq(2) ** real.exponent
    body, _, power = real.partition("e")
    whole, _, decimals = body.partition(".")
    return parse_integer(whole + decimals) * fmpq(10) ** (int(power or 0) - len(decimals))
