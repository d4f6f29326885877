"""How simple a vector is: the grids that hold it, and the bits that it takes to name each.

The shares ``2^-bits`` of all grids sum to about one, so that trying them all is paid for.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from exactfit.numbers.matrix import Floats
from exactfit.numbers.simplest import decimal_places

_PRIMES = [p for p in range(2, 100) if all(p % d for d in range(2, p))]
_COMMON_BITS, _DECIMAL_BITS, _OTHER_BITS = 1.0, 2.0, 3.0  # the shares 1/2, 1/4 and 1/8 of the kinds
_OWN_SIZE_BITS = 2.5  # for the length of one numerator, where these have no common size
_LEAST_COLUMNS, _SPARSE = 12, 3  # in all, and for each term of a sparse vector


class Grid(NamedTuple):
    """`steps` are log2 of each coefficient's step, in units of one over the common denominator."""

    steps: Floats | float
    bits: float
    is_common: bool


def log2_choose(total: float, chosen: float) -> float:
    log = math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
    return log / math.log(2)


@lru_cache(maxsize=1024)
def denominator_bits(denominator: int, is_nested: bool) -> float:
    """The bits that name a denominator among those that are no larger, or no larger and as smooth.

    Where the rows determine the coefficients, each grid holds the accidents of all coarser ones:
    they are `nested`. Otherwise every size of denominator is another look, and is named too.
    """
    size, rest, logs = math.log(denominator), denominator, list[float]()
    bits = size / math.log(2)
    for prime in _PRIMES:
        if rest == 1:
            break
        logs.append(math.log(prime))
        rest //= math.gcd(rest, prime ** int(size / logs[-1] + 1))
    if rest == 1 and logs:  # the exponents of smooth numbers fill a simplex
        count = len(logs) * math.log(size + sum(logs)) - sum(map(math.log, logs))
        smooth = (count - math.lgamma(len(logs) + 1)) / math.log(2)
        bits = min(bits, smooth + 2 * math.log2(len(logs) + 1) + _OTHER_BITS - _COMMON_BITS)
    return bits if is_nested else bits + 2 * math.log2(1 + size / math.log(2))


def common_grids(factor: int, is_nested: bool) -> list[Grid]:
    """Those that are the same for all coefficients, and `factor` times finer than one at hand."""
    found = [Grid(0.0, _COMMON_BITS + denominator_bits(factor, is_nested), True)]
    if factor > 1 and (places := decimal_places(factor)) is not None:
        looks = 0.0 if is_nested else 2 * math.log2(1 + places)
        found.append(Grid(math.log2(factor) - places * math.log2(10), _DECIMAL_BITS + looks, True))
    return found


def grids(numerators: Sequence[int], factor: int, is_nested: bool) -> list[Grid]:
    """The ways to refine a grid at hand by `factor`, so that it holds these numerators."""
    found = common_grids(factor, is_nested)
    if factor == 1 or len(numerators) == 1:
        return found
    own, size = [factor // math.gcd(factor, value) for value in numerators], math.log2(factor)

    def separate(lengths: Floats, bits: float, units: float) -> Grid:
        # There are so many ways to share out the lengths among the coefficients.
        shares = log2_choose(units + len(own) - is_nested, len(own) - is_nested)
        return Grid(size - lengths, _OTHER_BITS + bits + shares, False)

    lengths = np.array([*map(math.log2, own)])
    found.append(separate(lengths, sum(denominator_bits(d, True) for d in set(own)), lengths.sum()))
    if decimal_places(factor) is not None:
        places = np.array([*map(decimal_places, own)], float)
        found.append(separate(places * math.log2(10), 0.0, places.sum()))
    return found


def is_sparse(terms: int, columns: int) -> bool:
    """Whether a vector is better named by its support than by all its entries."""
    return columns >= _LEAST_COLUMNS and _SPARSE * terms <= columns


def support_bits(terms: int, columns: int) -> float:
    """The bits that name which columns of a sparse vector are not zero."""
    return _OTHER_BITS + log2_choose(columns, terms) + math.log2((terms + 1) * (terms + 2))


def description_bits(numerators: Sequence[int], denominator: int) -> float:
    """About the bits that it takes to write these coefficients down."""
    sizes = np.array([math.log2(2 * abs(value) + 1) for value in numerators])

    def on(grid: Grid) -> float:
        lengths = np.maximum(sizes - grid.steps, 0)
        common = np.logaddexp2.reduce(2 * lengths) / 2 - math.log2(len(sizes)) / 2
        return grid.bits + min(len(sizes) * common, (lengths + _OWN_SIZE_BITS).sum())

    return min(map(on, grids(numerators, denominator, False)))


def few_values_bits(numerators: Sequence[int], denominator: int) -> float:
    """The bits of a long vector: by its support and terms, or by how often it has each value."""
    p, counts = len(numerators), Counter(numerators)
    terms = [*filter(None, numerators)] or [1]
    k, largest = len(terms), max(map(abs, terms))
    # The terms in a box, which is named by its size, or else as those of any vector.
    box = k * math.log2(2 * largest) + math.log2(largest * (largest + 1))
    box += denominator_bits(denominator, False)
    sizes = 1 + min(box, _OWN_SIZE_BITS + description_bits(terms, denominator))
    by_support = log2_choose(p, k) + math.log2(k * (k + 1)) + sizes
    orders = math.lgamma(p + 1) - sum(math.lgamma(count + 1) for count in counts.values())
    shares = log2_choose(p - 1, len(counts) - 1) + 2 * math.log2(len(counts))
    by_levels = orders / math.log(2) + shares + description_bits([*counts], denominator)
    return _COMMON_BITS + min(by_support, _OTHER_BITS + by_levels)
