"""Equations without their real columns, which every solution of the whole still satisfies.

With A the real columns, Z the others and y, and P as many pivot rows as A has columns, the rows
``Z - M Z[P]`` with ``M = A A[P]^-1`` are free of A. Ball arithmetic covers every A and Z within
the data's error, so nothing need be assumed about the size of the real coefficients. The balls are
plain integers, because the precision of FLINT's own belongs to the whole process.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray
from scipy.linalg import lapack, qr

from exactfit.dialect import Option
from exactfit.errors import InputError
from exactfit.lattice.integers import (
    ENTRY_WORK,
    FEW_TERMS,
    common_multiple,
    longest,
    product,
    product_work,
    python_work,
    schur_complement,
    whole,
)
from exactfit.model.equations import Equations
from exactfit.model.linear import WeightedRows, best_rows, spread_rows
from exactfit.numbers.arithmetic import Fractions
from exactfit.numbers.face_value import bit_lengths
from exactfit.numbers.matrix import Data, Integers, Matrix, RationalMatrix
from exactfit.numbers.stacking import hstack
from exactfit.runtime.effort import Effort, OutOfTime

_ENTRIES = 40_000  # about how many entries of a tall table are kept
_SPARE_BITS = 128  # below the last place of the data, where all rounding stays
_GUARD_BITS = _SPARE_BITS // 2  # that the inverse may have wrong
_RADIUS_BITS = 30  # that are kept of a radius
_FLOAT_RANGE = 1000  # bits of a product whose sums stay finite
_FLOAT_BITS = 16  # that a float inverse must get right, for Newton's iteration to start from it
_fractions = np.frompyfunc(Fraction, 2, 1)


class Elimination(NamedTuple):
    """`table` is ``[X | y]`` for the original `rows`; `reach` bounds the size of M's entries."""

    table: Matrix
    rows: NDArray[np.intp]
    pivots: NDArray[np.intp]
    reach: Fractions

    def carry(self, sizes: Fractions) -> Fractions:
        """From a bound on the noise of each original row, or its deviation, to one for these."""
        return sizes[self.rows] + self.reach @ sizes[self.pivots]


def eliminate(equations: Equations, real: list[int], effort: Effort) -> Elimination | None:
    """None if the real columns may be dependent. Of a tall table, only some rows are kept."""
    try:
        return _eliminate(equations, real, effort.part())
    except ZeroDivisionError:
        return None
    except OutOfTime:
        if effort.deadline is not None or effort.is_interrupted:
            raise
    raise InputError(
        f"eliminating {len(real):,} real columns from this table takes more than the limit of about"
        f" {effort.MOST_WORK:.0f} seconds: use fewer columns or digits, or give ",
        Option("time_limit"),
    )


def _eliminate(equations: Equations, real: list[int], effort: Effort) -> Elimination:
    p, count = equations.unknowns, len(real)
    rows = spread_rows(equations, max(2 * p + 8, _ENTRIES // p))
    effort.afford(len(rows) * p * 8 * ENTRY_WORK, divisible=True)
    effort.afford(equations.rows * (2e-7 + p * 3e-8 + count**2 * 3e-10))  # floats, and a pivoted QR
    columns = WeightedRows(equations).X[:, real]
    columns /= np.abs(columns).max(axis=0) + np.finfo(float).tiny
    pivots = qr(columns.T, mode="r", pivoting=True)[1][:count].astype(np.intp)
    if len(rows) < equations.rows:
        rows = np.union1d(rows, best_rows(equations, effort))
    rows = np.setdiff1d(rows, pivots)
    effort.afford((count + len(rows)) * p * 2 * ENTRY_WORK)
    kept = equations.take(np.concatenate([pivots, rows]))
    order = real + [j for j in range(p + 1) if j not in real]
    table = hstack([Data(kept.X), Data(kept.Y)]).real.take(columns=order).rational()
    result, reach = (_exactly if table.is_exact else _in_balls)(table, count, effort)
    return Elimination(result, rows, pivots, reach)


def rationals(numerators: Any, denominators: Any) -> Any:
    return np.frompyfunc(fmpq, 2, 1)(numerators, denominators)


def fractions(matrix: fmpq_mat) -> Fractions:
    return np.array([[Fraction(int(v.p), int(v.q)) for v in row] for row in matrix.tolist()])


def _exactly(table: RationalMatrix, count: int, effort: Effort) -> tuple[Matrix, Fractions]:
    """The first `count` rows and columns are the pivots and the real columns."""
    common = np.array([[common_multiple(row, effort)] for row in table.denominators], object)
    effort.afford(table.numerators.size * python_work(longest(common), longest(table.numerators)))
    rows = table.numerators * (common // table.denominators)
    result, multipliers, scale = schur_complement(rows.T, count, effort)
    common = np.broadcast_to(common, (len(rows), 1))
    units = scale * common[count:]
    bits = longest(units), max(longest(result), longest(multipliers))
    effort.afford(rows.size * (3 * ENTRY_WORK + python_work(*bits)))
    divisors = np.gcd(result.T, units)
    reduced = _without_roundoff(result.T // divisors, units // divisors, 0 * divisors[:1])
    return reduced, _fractions(abs(multipliers * common[:count]).T, units)


def _in_balls(table: RationalMatrix, count: int, effort: Effort) -> tuple[Matrix, Fractions]:
    """As `_exactly`, in integers with `bits` binary places. Every rounding widens a radius.

    For the blocks ``[[T, U], [L, B]]`` and any S, the result is ``(B - L S) - M (U - T S)``. With
    S near ``T^-1 U`` the last factor is all radius, so only the size of M matters.
    """
    bits = max(longest(table.numerators), longest(table.denominators)) + _SPARE_BITS
    size = table.numerators.size
    effort.afford(product_work(3 * size * count, bits, bits), divisible=True)
    middles, radii, units, bits = _fixed_point(table, bits, effort)
    # Scaling a pivot row changes nothing but a column of M, and evens out the rows of T.
    lifts = (bits - bit_lengths(abs(middles[:count, :count]).max(axis=1))).astype(object)
    middles[:count] <<= lifts[:, None]
    radii[:count] <<= lifts[:, None]
    real, spreads = middles[:, :count], radii[:, :count]

    inverse = _inverse(real[:count], bits, effort)
    solution = _rounded(product(inverse, middles[:count, count:], effort), bits)
    effort.afford(size * python_work(bits, 0))
    rest = (middles[:, count:] << bits) - product(real, solution, effort)
    errors = (radii[:, count:] << bits) + _bound(spreads, abs(solution), effort)
    reach = _reach(real, spreads, inverse, bits, effort)
    carried = _bound(reach, _raised(abs(rest[:count]) + errors[:count], bits), effort)
    effort.afford((size + 4 * reach.size) * python_work(bits, 0))
    result = _shortened(rest[count:], errors[count:] + carried, units[count:] << bits)
    return result, np.frompyfunc(_short_fraction, 2, 1)(reach, lifts - bits)


def _fixed_point(
    table: RationalMatrix, bits: int, effort: Effort
) -> tuple[Integers, Integers, Integers, int]:
    """Midpoints, radii and units for columns of one length, and that length: `bits` or more."""
    middles, radii, units = table.numerators, table.radii, table.denominators
    if len(units) > 1:
        effort.afford(2 * middles.size * python_work(bits, bits))
        raised = middles << bits
        middles = raised // units
        radii = -(-(radii << bits) // units) + (middles * units != raised)
        units = np.full((1, table.shape[1]), 1 << bits, object)
    effort.afford(middles.size * python_work(bits, 0))
    lengths = bit_lengths(abs(middles).max(axis=0))
    bits = max(bits, int(lengths.max()))
    shifts = (bits - lengths).astype(object)
    middles, radii = middles << shifts, np.broadcast_to(radii << shifts, middles.shape).copy()
    # A y that was summed in floats may be off by a few roundoffs of every term.
    if (roundoff := table.log2_roundoff[-1]) > -math.inf:
        radii[:, :-1] += _raised(abs(middles[:, :-1]) * table.shape[1], -math.ceil(roundoff))
    return middles, radii, units[0] << shifts, bits


def _inverse(square: Integers, bits: int, effort: Effort) -> Integers:
    """About the inverse, where both have `bits` binary places. `_reach` checks it."""
    size = len(square)
    identity = np.eye(size, dtype=object)
    floats = (square >> bits - 64).astype(float) * 2.0**-64
    guess = lapack.dgesv(floats, np.eye(size))[2]
    miss = np.abs(np.eye(size) - floats @ guess).sum(axis=1).max() + np.abs(guess).max() * 2.0**-52
    if not miss < 2.0**-_FLOAT_BITS:
        _, numerators, scale = schur_complement(np.hstack([square, identity]), size, effort)
        effort.afford(square.size * python_work(2 * bits, scale.bit_length()))
        return np.asarray(((numerators << 2 * bits + 1) // scale + 1) >> 1)
    inverse, places, known = whole(guess, _GUARD_BITS), _GUARD_BITS, int(-math.log2(miss))
    while known < bits - _GUARD_BITS:  # each of Newton's steps doubles the bits that are right
        known, finer = 2 * known, min(bits, 2 * known + _GUARD_BITS)
        missed = (identity << finer) - (product(square >> bits - finer, inverse, effort) >> places)
        inverse = (inverse << finer - places) + _rounded(product(inverse, missed, effort), places)
        places = finer
    return inverse << bits - places


def _reach(
    real: Integers, radii: Integers, inverse: Integers, bits: int, effort: Effort
) -> Integers:
    """A bound on ``|M|`` for all real columns within their radii, with `bits` binary places.

    With R the `inverse` and ``F = I - T R``, it follows from ``M = L R + M F``. Raises
    ZeroDivisionError unless the rows of ``|F|`` sum to less than 1, which proves T regular.
    """
    count = len(inverse)
    images = product(real, inverse, effort)
    images[:count] -= np.eye(count, dtype=object) << 2 * bits
    sizes = _raised(abs(images) + _bound(radii, abs(inverse), effort), bits)
    missed, direct = sizes[:count], sizes[count:]
    room = (1 << bits) - missed.sum(axis=1).max()
    if room <= 0:
        raise ZeroDivisionError
    row_sums = direct.sum(axis=1, keepdims=True) * ((1 << bits + 32) // room + 1)
    coarse = direct + _raised(
        _bound(row_sums, missed.max(axis=0, keepdims=True), effort), bits + 32
    )
    return np.asarray(direct + _raised(_bound(coarse, missed, effort), bits))


def _bound(left: Integers, right: Integers, effort: Effort) -> Integers:
    """At least ``left @ right``, for entries that are not negative; in floats if they hold it."""
    if len(right) < FEW_TERMS or longest(left) + longest(right) > _FLOAT_RANGE:
        return product(left, right, effort)
    effort.afford((left.size + right.size + len(left) * right.shape[1]) * ENTRY_WORK / 2)
    return whole(left.astype(float) @ right.astype(float) * (1 + (len(right) + 4) * 2.0**-52))


def _rounded(values: Integers, bits: int) -> Integers:
    return np.asarray((values >> bits - 1) + 1 >> 1)


def _raised(values: Any, bits: Any) -> Any:
    """``values / 2^bits``, rounded up."""
    return -(-values >> bits)


def _short_fraction(value: int, exponent: int) -> Fraction:
    """Just above ``value * 2^exponent``."""
    spare = max(0, value.bit_length() - _RADIUS_BITS)
    value, exponent = _raised(value, spare), exponent + spare
    return Fraction(value << max(exponent, 0), 1 << max(-exponent, 0))


def _shortened(middles: Integers, radii: Integers, units: Integers) -> RationalMatrix:
    """Each column in units a little finer than its least radius; exact entries stay exact."""
    is_exact = radii == 0
    kept = np.bitwise_or.reduce(np.where(is_exact, middles, 0), axis=0) | units
    least = np.where(is_exact, units << _RADIUS_BITS, radii).min(axis=0)
    spare = np.minimum(bit_lengths(kept & -kept) - 1, bit_lengths(least) - _RADIUS_BITS)
    dropped = np.maximum(spare, 0).astype(object)
    radii = _raised(radii, dropped) + ~is_exact
    return _without_roundoff(middles >> dropped, (units >> dropped)[None, :], radii)


def _without_roundoff(numerators: Integers, units: Integers, radii: Integers) -> RationalMatrix:
    return RationalMatrix(numerators, units, radii, np.full(numerators.shape[1], -np.inf))
