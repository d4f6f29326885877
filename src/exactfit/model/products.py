"""The exact inner products of a table's columns, from which every cost follows."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactfit.lattice.integers import (
    ENTRY_WORK,
    common_multiple,
    longest,
    product,
    python_work,
    whole_columns,
)
from exactfit.lattice.limbs import LIMB_BITS
from exactfit.model.covariance import Covariance, Products, Variances
from exactfit.numbers.matrix import FloatMatrix, Floats, Integers, Matrix
from exactfit.runtime.effort import Effort

_ROWS = 2048  # products of two limbs sum exactly over this many rows
_FEW_ENTRIES, _FEW_ROWS = 2000, 64  # too few for BLAS to pay; few enough to take all their limbs
_CUT_WORK, _TERM_WORK = (
    5e-9,
    5e-11,
)  # nominal seconds: a pass of NumPy over an entry; a term in BLAS
_BATCH = 8  # blocks of rows between carries
# 7 limbs hold doubles 25 orders of magnitude apart; more are taken while the flops allow.
_FEWEST_LIMBS, _MOST_LIMBS, _OPERATIONS = 7, 53, 1e11


def inner_products(table: Matrix, weights: Variances | Covariance, effort: Effort) -> Products:
    rows, columns = table.shape
    if isinstance(weights, Covariance):
        integers, denominators = whole_columns(table, effort)
        return _on_one_scale(weights.weigh(integers, effort), denominators, effort)
    factors, unit, error = weights.inverses(effort)
    if isinstance(table, FloatMatrix) and len(factors) == 1 and rows * columns > _FEW_ENTRIES:
        return _by_limbs(table.values, unit * factors[0, 0], effort)
    integers, denominators = whole_columns(table, effort)
    gram: Any = 0
    for start in range(0, rows, _ROWS):
        part = integers[start : start + _ROWS]
        own = factors[start : start + _ROWS] if len(factors) > 1 else factors
        effort.afford(part.size * python_work(longest(part), longest(own)) / 4)
        gram = gram + product(part.T, part * own, effort)
    return _on_one_scale(Products(gram, unit, error), denominators, effort)


def _on_one_scale(products: Products, denominators: Integers, effort: Effort) -> Products:
    """From the products of columns that were each multiplied by their own denominator."""
    gram, unit, error = products
    common = common_multiple(denominators, effort)
    growth = 2 * (common.bit_length() - min(denominators).bit_length())
    bits = longest(gram.diagonal()) + growth
    effort.afford(gram.size * python_work(bits, growth) + python_work(bits, bits))
    factors = common // denominators
    gram = gram * factors * factors[:, None]
    divisor = math.gcd(*gram.flat) or 1
    effort.afford(gram.size * python_work(bits - divisor.bit_length(), divisor.bit_length()) / 4)
    return Products(gram // divisor, unit * Fraction(divisor, common**2), error)


def _by_limbs(values: Floats, unit: Fraction, effort: Effort) -> Products:
    """Cut each column into limbs, whose products BLAS forms without rounding."""
    rows, columns = values.shape
    effort.afford(values.size * 2e-9 + columns**2 * 2 * ENTRY_WORK)
    tops = np.frexp(np.maximum(values.max(axis=0), -values.min(axis=0)))[1]
    shifts = LIMB_BITS - 1 - tops
    affordable = math.isqrt(int(_OPERATIONS / (rows * columns**2)))
    dense = max(affordable, _FEWEST_LIMBS)  # further limbs are taken only if few rows have them

    def multiply(start: int) -> tuple[NDArray[np.int64], bool, float]:
        part = values[start : start + _ROWS]
        rest, limbs = np.ldexp(part, shifts), list[Floats]()
        kept = shifts.min() >= 0 or np.array_equal(np.ldexp(rest, -shifts), part)
        for taken in range(_MOST_LIMBS):
            effort.check()
            left = np.count_nonzero(rest.any(axis=1)) if taken else _ROWS
            if not left or (taken >= dense and left > _FEW_ROWS):
                break
            limbs.append(np.rint(rest))
            rest -= limbs[-1]
            rest *= 2.0**LIMB_BITS
        sums = np.zeros((2 * len(limbs) - 1, columns, columns), np.int64)
        work = part.size * len(limbs) * _CUT_WORK
        for a, limb in enumerate(limbs):
            live = np.flatnonzero(limb.any(axis=1))
            chosen = live if 2 * len(live) < len(limb) else slice(None)
            limb = limb[chosen]
            sums[2 * a] += (limb.T @ limb).astype(np.int64)
            work += (a + 0.5) * columns**2 * (len(limb) * _TERM_WORK + _CUT_WORK)
            for b in range(a):
                effort.check()
                mixed = (limb.T @ limbs[b][chosen]).astype(np.int64)
                sums[a + b] += mixed + mixed.T
        return sums, kept and not rest.any(), work

    totals = np.zeros((2 * _MOST_LIMBS, columns, columns), np.int64)
    is_exact, used = True, 1
    starts = range(0, rows, _ROWS)
    for first in range(0, len(starts), _BATCH):
        for sums, kept, work in effort.map(multiply, starts[first : first + _BATCH]):
            effort.afford(work, divisible=True)
            totals[1 : len(sums) + 1] += sums
            is_exact, used = is_exact and kept, max(used, len(sums))
        for place in range(used, 0, -1):
            totals[place - 1] += totals[place] >> LIMB_BITS
            totals[place] &= (1 << LIMB_BITS) - 1
        effort.report("multiplying columns", first / len(starts))
    gram = totals[0].astype(object)
    for place in range(1, used + 1):
        effort.afford(gram.size * ENTRY_WORK / 4)
        gram = (gram << LIMB_BITS) + totals[place].astype(object)
    least = int(shifts.min())
    unit /= Fraction(2) ** (2 * least + LIMB_BITS * (used - 1))
    products = Products(gram, unit, 0.0 if is_exact else math.inf)
    return _on_one_scale(products, 1 << (shifts - least).astype(object), effort)
