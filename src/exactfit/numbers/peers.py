"""What columns that have been read can lend to short entries beside them, such as 0.5."""

from collections.abc import Sequence
from math import log10

import numpy as np

from exactfit.numbers.matrix import Data, Matrix
from exactfit.numbers.precision import ROUND_TRIP_DIGITS

SAMPLED_ROWS = 8


def lent_by(peers: Sequence[Data]) -> tuple[int, set[int]]:
    """The digits of the best inexact entry in the first rows, and the places where columns end."""
    digits, places = 0, set()
    for matrix in (peer.real for peer in peers if not peer.real.is_exact):
        sample = matrix.take(slice(SAMPLED_ROWS)).rational()
        pairs = np.broadcast(sample.numerators, sample.radii)
        digits = max(digits, *(known_digits(*pair) for pair in pairs))
        units = zip(sample.radii[0], sample.denominators[0], strict=True)
        ends = [log10(radius) - log10(denominator) for radius, denominator in units if radius]
        places |= {round(end) for end in ends if abs(end - round(end)) < 1e-3}
    return digits, places


def digits_of(matrix: Matrix) -> int:
    """The digits that short entries may borrow."""
    return lent_by([Data(matrix)])[0]


def known_digits(numerator: int, radius: int) -> int:
    if not (numerator and radius):
        return 0
    digits = log10(abs(numerator)) - log10(radius)
    return ROUND_TRIP_DIGITS if 15.3 < digits < 16 else max(int(digits) + 1, 0)  # a double's ulp
