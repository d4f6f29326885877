"""Decimals that are binary floats of any width, printed with more digits than those hold."""

from collections.abc import Iterable
from math import log2

from flint import fmpz

from exactfit.numbers.limits import BITS_PER_DIGIT
from exactfit.numbers.precision import DOUBLE_DIGITS, ROUND_TRIP_BITS
from exactfit.numbers.scalars import DOUBLE_BITS, parse_integer, power_of_ten

_GAP_BITS = 6  # a width closer than this to the digits is not looked for
_GUARD_BITS = 8
_LONG = 4000  # bits, from which FLINT divides sooner than Python


def binary_width(entries: Iterable[tuple[str, int]], digits: int) -> tuple[int, float]:
    """The fewest bits of floats that print as these entries, and the surprise of that in bits.

    An entry is its digits and their power of ten, and none has more than `digits`. Both results
    are 0 if the floats would be about as long as the decimals.

    >>> [binary_width([(body, -22)], 22)[0] for body in ("1000000000000000055511", "1" * 22)]
    [52, 0]
    """
    most = max(digits * BITS_PER_DIGIT - _GAP_BITS, ROUND_TRIP_BITS.get(digits, 0))
    if digits in DOUBLE_DIGITS:  # these count as doubles in any case
        most = DOUBLE_BITS - 2 * _GAP_BITS
    width, lengths = 0, {}
    for body, exponent in entries:
        if size := abs(parse_integer(body)):
            bits, lengths[body] = _shortest_float(size, exponent)
            if (width := max(width, bits)) > most:
                return 0, 0.0
    return width, sum(max(0.0, length - width) for length in lengths.values())


def _shortest_float(size: int, exponent: int) -> tuple[int, float]:
    """The fewest bits of a float that rounds to ``size * 10**exponent``, and the bits printed."""
    power = power_of_ten(abs(exponent))
    if exponent > 0:
        unit = power << _GUARD_BITS
        middle = size * unit
    else:
        shift = power.bit_length() + _GUARD_BITS
        middle = int(fmpz(size << shift) // power) if shift > _LONG else (size << shift) // power
        unit = (1 << shift) // power
    reach = unit // 2 + unit // 64 + 1  # mpmath rounds twice
    # The ends share their leading bits with the shortest float between them, which has one more.
    differing = ((middle - reach) ^ (middle + reach)).bit_length()
    length = (middle + reach).bit_length()
    return length - differing + 1, length - log2(2 * reach)
