"""Values of a user's function, with errors that are measured and not assumed.

A value is compared with a much shorter one. If the error of that is the rounding of its last bits,
or two such checks show the same number of lost bits, the long value is taken to lose as many. If
not, only the bits on which it agrees with the last check are believed.
"""

import math
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from flint import acb, arb

from exactfit.errors import InputError, require

Function: TypeAlias = Callable[[Any], Any]

# A rounding error is k bits below its usual size once in 2^k times.
_SCATTER, GUARD_BITS = 6, 10  # by which two checks may differ, and that are added to an error
_LEAST_BITS, _CHECK_BITS = 24, 64  # of a check, beyond those that are known to be lost
_LEAST_GAP = 40  # between two checks, over which a growing loss shows
_ZERO_BITS = 500  # at fewer, a zero may be what cancellation has left
_SHORT_FLOAT = 2**24  # a float with a numerator up to this is meant exactly
_PRECISION = threading.RLock()  # mpmath's belongs to the process


class Value(NamedTuple):
    """One value of a function. Errors are base-2 logarithms.

    Attributes:
        number: None if the function failed, and then `failure` is its exception.
        error: The error that the checks predict; infinite if they tell nothing.
        difference: From the last check.
        costs: The precision of each evaluation, in bits, the value's first.
        lost: How many bits the function loses here, as far as the checks show.
        is_steady: Whether it loses the same number at any precision.
    """

    number: Any
    error: float
    difference: float
    costs: tuple[int, ...]
    lost: int = 0
    is_steady: bool = True
    failure: Exception | None = None


def evaluate(function: Function, x: Any, bits: int, name: str) -> Any:
    """A finite mpmath number, or the exception that stood in its way."""
    mpmath = require("mpmath", "mpmath")
    with _PRECISION, mpmath.workprec(bits):
        try:
            result = function(x)
        except Exception as failure:
            return failure
        if isinstance(result, float | complex) and mpmath.isfinite(result):
            parts = result.real, result.imag
            if any(abs(part.as_integer_ratio()[0]) > _SHORT_FLOAT for part in parts):
                raise InputError(
                    f"{name} returned the float {result!r}, whose digits cannot be raised: use"
                    " mpmath's functions, or tabulate the values and call `solve`"
                )
        try:
            number = +mpmath.mpmathify(result)
        except (TypeError, ValueError, AttributeError):
            raise InputError(f"{name} must return one number, not {result!r:.60}") from None
    return number if mpmath.isfinite(number) else ArithmeticError(f"its value is {number}")


def size_of(number: Any) -> float:
    """log2 of a power of two that is above the number, and not by much."""
    return float(require("mpmath", "mpmath").mag(number))


def distance(first: Any, second: Any) -> float:
    if isinstance(second, Exception):
        return math.inf
    return size_of(require("mpmath", "mpmath").fsub(first, second, prec=53))


def unchecked(f: Function, x: Any, bits: int, lost: int) -> Value:
    """One evaluation, which is taken to lose so many bits."""
    number = evaluate(f, x, bits, "f")
    if isinstance(number, Exception):
        return Value(None, math.inf, math.inf, (bits,), lost, failure=number)
    error = (size_of(number) if number else 0) + lost + GUARD_BITS - bits
    return Value(number, error, error, (bits,), lost)


def useful_bits(lost: int) -> int:
    """The fewest that are worth asking for beyond those lost, which every check pays for too."""
    return 0 if lost <= _SCATTER else max(2 * lost, 2 * _LEAST_BITS + _LEAST_GAP + GUARD_BITS)


def checked(f: Function, x: Any, value: Value, calls: int, most_bits: int) -> Value:
    """The value with its error measured, by at most so many more calls of f."""
    if value.number is None:
        return value
    longer = min(_ZERO_BITS, most_bits)
    if not value.number and value.costs[0] < longer and calls > 1:
        again = checked(f, x, unchecked(f, x, longer, value.lost), calls - 1, most_bits)
        return again._replace(costs=again.costs + value.costs)
    number, costs, size = value.number, value.costs, size_of(value.number)
    bits, level = costs[0], math.nan  # the level is the size of the terms that were rounded
    short, gap = min(value.lost + _LEAST_BITS, bits * 3 // 4), max(_LEAST_GAP, bits // 8)
    if value.lost <= _SCATTER:  # one check may do, if it is long enough for a growing loss to show
        short, level = max(short, min(bits // 4, _CHECK_BITS)), size
    while True:
        costs, difference = (*costs, short), distance(number, evaluate(f, x, short, "f"))
        if not number and difference == -math.inf:
            return value._replace(costs=costs)
        before, level = level, max(size, difference + short)
        if abs(level - before) <= _SCATTER:
            level = max(level, before)
            lost = int(level - size) if number else value.lost
            return Value(number, level + GUARD_BITS - bits, level + GUARD_BITS - short, costs, lost)
        if short + gap > bits - _LEAST_BITS or len(costs) > calls:
            error, lost = level + 1 - short, int(min(level - size, bits))
            return Value(number, error, error, costs, lost, is_steady=False)
        if abs(difference - size) <= 1:  # nothing was left of the check, so the level may be higher
            level = math.nan
        short, gap = short + gap, 2 * gap


def ball(number: Any, error: float) -> Any:
    """The number within ``2^error``, in a form that tables are read from."""

    def part(real: Any) -> arb:
        negative, mantissa, exponent, _ = real._mpf_
        middle = int(-mantissa if negative else mantissa), int(exponent)
        return arb(middle, (1, math.ceil(error)) if error > -math.inf else 0)

    return acb(part(number.real), part(number.imag)) if number.imag else part(number.real)
