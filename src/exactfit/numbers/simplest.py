"""Simple fractions: the simplest in an interval, and those that are decimals."""

import math
from fractions import Fraction
from functools import lru_cache

_SIMPLE = 10**6  # a double tells apart all fractions below 1,000 with such denominators


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The one with the least denominator, by the continued fractions of both ends.

    >>> simplest_between(Fraction("0.1666"), Fraction("0.1668"))
    Fraction(1, 6)
    """
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -simplest_between(-high, -low)
    (a, b), (c, d) = low.as_integer_ratio(), high.as_integer_ratio()
    top, last_top, bottom, last_bottom = 1, 0, 0, 1
    while (ceiling := -(-a // b)) * d > c:
        floor = ceiling - 1
        top, last_top = floor * top + last_top, top
        bottom, last_bottom = floor * bottom + last_bottom, bottom
        a, b, c, d = d, c - floor * d, b, a - floor * b
    return Fraction(ceiling * top + last_top, ceiling * bottom + last_bottom)


@lru_cache(maxsize=1024)
def decimal_places(denominator: int) -> int | None:
    """The least m for which the denominator divides 10^m."""
    twos = (denominator & -denominator).bit_length() - 1
    fives = round(math.log(denominator >> twos, 5))
    return max(twos, fives) if 5**fives << twos == denominator else None


def meant_fraction(value: float) -> Fraction:
    """The simple fraction that rounds to the double, if there is one; else the double itself.

    >>> meant_fraction(1 / 3), meant_fraction(2.0**-30)
    (Fraction(1, 3), Fraction(1, 1073741824))
    """
    simple = Fraction(value).limit_denominator(_SIMPLE)
    return simple if float(simple) == value else Fraction(value)
