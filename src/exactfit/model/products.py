"""The exact inner products of a table's columns, from which every cost follows."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpz_mat
from numpy.typing import NDArray

from exactfit.lattice.integers import to_array, to_flint
from exactfit.lattice.limbs import LIMB_BITS
from exactfit.model.covariance import Covariance, RowWeights
from exactfit.numbers.face_value import whole_columns
from exactfit.numbers.matrix import FloatMatrix, Floats, Integers, Matrix
from exactfit.runtime.effort import Effort

_ROWS = 2048  # products of two limbs sum exactly over this many rows
_FEW_ENTRIES, _FEW_ROWS = 2000, 64  # too few for BLAS to pay; few enough to take all their limbs
_BATCH = 8  # blocks of rows between carries
# 7 limbs hold doubles 25 orders of magnitude apart; more are taken while the flops allow.
_FEWEST_LIMBS, _MOST_LIMBS, _OPERATIONS = 7, 53, 1e11


class Products(NamedTuple):
    """Inner products ``gram * unit``. Costs hold to a relative `error`; inf if none is known."""

    gram: Integers
    unit: Fraction
    error: float


def inner_products(table: Matrix, weights: RowWeights | Covariance, effort: Effort) -> Products:
    rows, columns = table.shape
    if isinstance(weights, Covariance):
        integers, denominators = whole_columns(table)
        return _on_one_scale(Products(*weights.weigh_quickly(integers)), denominators)
    factors, unit = weights.integers[:, None], weights.unit
    if isinstance(table, FloatMatrix) and len(factors) == 1 and rows * columns > _FEW_ENTRIES:
        return _by_limbs(table.values, unit * factors[0, 0], effort)
    integers, denominators = whole_columns(table)
    gram = fmpz_mat(columns, columns)
    for start in range(0, rows, _ROWS):
        part = integers[start : start + _ROWS]
        weighted = part * (factors[start : start + _ROWS] if len(factors) > 1 else factors)
        gram += to_flint(part.T) * to_flint(weighted)
    return _on_one_scale(Products(to_array(gram), unit, weights.error), denominators)


def _on_one_scale(products: Products, denominators: Integers) -> Products:
    """From the products of columns that were each multiplied by their own denominator."""
    common = math.lcm(*denominators)
    factors = common // denominators
    gram = products.gram * factors * factors[:, None]
    divisor = math.gcd(*gram.flat) or 1
    return Products(gram // divisor, products.unit * Fraction(divisor, common**2), products.error)


def _by_limbs(values: Floats, unit: Fraction, effort: Effort) -> Products:
    """Cut each column into limbs, whose products BLAS forms without rounding."""
    rows, columns = values.shape
    tops = np.frexp(np.maximum(values.max(axis=0), -values.min(axis=0)))[1]
    shifts = LIMB_BITS - 1 - tops
    affordable = math.isqrt(int(_OPERATIONS / (rows * columns**2)))
    dense = max(affordable, _FEWEST_LIMBS)  # further limbs are taken only if few rows have them

    def multiply(start: int) -> tuple[NDArray[np.int64], bool]:
        part = values[start : start + _ROWS]
        rest, limbs = np.ldexp(part, shifts), list[Floats]()
        kept = shifts.min() >= 0 or np.array_equal(np.ldexp(rest, -shifts), part)
        for taken in range(_MOST_LIMBS):
            left = np.count_nonzero(rest.any(axis=1)) if taken else _ROWS
            if not left or (taken >= dense and left > _FEW_ROWS):
                break
            limbs.append(np.rint(rest))
            rest -= limbs[-1]
            rest *= 2.0**LIMB_BITS
        sums = np.zeros((2 * len(limbs) - 1, columns, columns), np.int64)
        for a, limb in enumerate(limbs):
            live = np.flatnonzero(limb.any(axis=1))
            chosen = live if 2 * len(live) < len(limb) else slice(None)
            limb = limb[chosen]
            sums[2 * a] += (limb.T @ limb).astype(np.int64)
            for b in range(a):
                product = (limb.T @ limbs[b][chosen]).astype(np.int64)
                sums[a + b] += product + product.T
        return sums, kept and not rest.any()

    totals = np.zeros((2 * _MOST_LIMBS, columns, columns), np.int64)
    is_exact, used = True, 1
    starts = range(0, rows, _ROWS)
    for first in range(0, len(starts), _BATCH):
        for sums, kept in effort.map(multiply, starts[first : first + _BATCH]):
            totals[1 : len(sums) + 1] += sums
            is_exact, used = is_exact and kept, max(used, len(sums))
        for place in range(used, 0, -1):
            totals[place - 1] += totals[place] >> LIMB_BITS
            totals[place] &= (1 << LIMB_BITS) - 1
        effort.report("multiplying columns", first / len(starts))
    gram = totals[0].astype(object)
    for place in range(1, used + 1):
        gram = (gram << LIMB_BITS) + totals[place].astype(object)
    least = int(shifts.min())
    unit /= Fraction(2) ** (2 * least + LIMB_BITS * (used - 1))
    products = Products(gram, unit, 0.0 if is_exact else math.inf)
    return _on_one_scale(products, 1 << (shifts - least).astype(object))
