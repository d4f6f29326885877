"""Sizes travel as base-2 logarithms, since the numbers themselves may overflow a float."""

import math
from fractions import Fraction

import numpy as np

from exactfit.numbers.matrix import Floats

DIGITS_PER_BIT = math.log10(2)
_SHORT = 128  # entries, up to which one call of NumPy beats five quicker ones


def log2(value: int | Fraction) -> float:
    """log2 of a non-negative number of any size."""
    return math.log2(value.numerator) - math.log2(value.denominator) if value else -math.inf


def log2_norm(logarithms: Floats) -> float:
    """log2 of the length of a vector whose entries are given by their logarithms."""
    if 0 < logarithms.size <= _SHORT:
        return float(np.logaddexp2.reduce(logarithms + logarithms, axis=None)) / 2
    top = float(logarithms.max())
    return top + math.log2(np.exp2(2 * (logarithms - top)).sum()) / 2 if top > -math.inf else top


def power_of_two(exponent: float) -> int:
    """A whole number just below 2^exponent."""
    shift = max(0, math.floor(exponent) - 40)
    return math.floor(2.0 ** (exponent - shift)) << shift
