"""Other accounts of the data than "y is exactly X b". Each gives log2 of its chance."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from flint import fmpz

from exactfit.evidence.ellipsoid import Part, log2_volume
from exactfit.evidence.residuals import CELL, Residuals, as_floats, log2_rms
from exactfit.evidence.subspaces import simple_subspaces
from exactfit.lattice.enumeration import log2_ball
from exactfit.model.grids import (
    Grid,
    common_grids,
    description_bits,
    grids,
    is_sparse,
    log2_choose,
    support_bits,
)
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2, log2_norm
from exactfit.numbers.matrix import FloatMatrix

MARGIN = math.log2(5)  # since a volume only estimates a count; a length needs none
SIGNIFICANT = math.log2(1e-6) - MARGIN
WORTH_A_LOOK = 20  # bits short of that; with less, the other rivals cannot change anything
SPARE_BITS = 8  # bits past significance, after which no effort goes into a smaller chance
_SPARE_ROWS = 20  # with so many, the level is known to a sixth of itself
_SHAPE_BITS = 2.0  # for a shape of the prior other than a ball about zero
_TRIAL_BITS = 15  # primes up to here are found in a denominator by trial division
_SPLITS = 6  # of the coefficients by the size of their denominators
_GEOMETRIC = 1e-4  # relative; how evenly a row of powers grows


def _ball(residuals: Residuals, columns: np.ndarray) -> Part:
    """These coefficients, all of about their root mean square."""
    v, shift = as_floats([residuals.numerators[j] for j in columns.tolist()])
    spread = math.sqrt(v @ v / len(v) + CELL)
    return Part(columns, np.full(len(v), math.log2(spread) + shift), v / spread)


def _count(residuals: Residuals, part: Part, factor: int, bits: float) -> tuple[float, Grid]:
    """The chance that a part is real, on the cheapest grid. `bits` go to naming the part."""
    numerators, size = [residuals.numerators[j] for j in part.columns.tolist()], len(part.columns)
    ceiling = part.spreads + 1  # a step wider than the spread still leaves a point

    def cost(grid: Grid) -> float:
        return grid.bits - (float(np.minimum(grid.steps, ceiling).sum()) if factor > 1 else 0)

    is_nested, common = len(residuals.X) >= size, math.gcd(residuals.q, *numerators)
    options = grids(numerators, factor, is_nested)
    if 1 < factor < residuals.q:  # or on a grid of its own, that owes nothing to the rest
        own = grids([value // common for value in numerators], residuals.q // common, is_nested)
        options += [each._replace(steps=each.steps + log2(common)) for each in own]
    grid = min(options, key=cost)
    bits += cost(grid) + looks(residuals) + _last_bits(residuals, part.columns)
    return log2_volume(residuals, part, SIGNIFICANT - SPARE_BITS - bits) + bits, grid


def looks(residuals: Residuals) -> float:
    """Noise of a level that was read from the residuals could have had any of the row's bits.

    With rows to spare it is measured, and a vector that needs more is seen to be shifted.
    The choice of the columns is another look.
    """
    if not residuals.is_estimated or len(residuals.X) >= len(residuals.v) + _SPARE_ROWS:
        return residuals.choice_bits
    levels = 2 + max(residuals.fitted[1], 0) - min(math.log2(residuals.rounding or 1), 0)
    return residuals.choice_bits + math.log2(levels)


def _roundoff(residuals: Residuals) -> float:
    """log2 of the last bit of the coefficients, if y was summed in floats."""
    Y = residuals.equations.Y
    each = np.log2(Y.roundoff) if isinstance(Y, FloatMatrix) else Y.log2_roundoff
    return float(each.max(initial=-np.inf))


def _last_bits(residuals: Residuals, columns: np.ndarray) -> float:
    """What averaging over many rows would claim beyond the last bit of each coefficient."""
    if len(residuals.X) <= len(columns) or (roundoff := _roundoff(residuals)) == -math.inf:
        return 0.0
    terms = np.log2(np.abs(residuals.v[columns])) + residuals.weighted[1][columns]
    return float(np.maximum(terms + (residuals.shift + roundoff), 0).sum())


def all_real(residuals: Residuals, problem: Problem, is_declared: bool) -> tuple[float, Grid]:
    """Every coefficient is a real number. That covers a y with no relation to X.

    The vector may be described in any of several ways, each at its price.
    """
    factor, everything = 1 if is_declared else residuals.q, np.arange(len(residuals.v))
    chance, grid = _count(residuals, _ball(residuals, everything), factor, 0.0)
    shapes = _other_shapes(residuals, problem)
    while chance >= SIGNIFICANT - SPARE_BITS and (shape := next(shapes, None)):
        chance = min(chance, _count(residuals, shape[0], factor, shape[1])[0])
    return chance, grid


def _other_shapes(residuals: Residuals, problem: Problem) -> Iterator[tuple[Part, float]]:
    """Where the rows do not determine the coefficients, their sizes matter."""
    numerators, (n, p) = residuals.numerators, residuals.X.shape
    support = np.flatnonzero([*map(bool, numerators)])
    if 0 < len(support) < p and not (n < p and is_sparse(len(support), p)):  # see `judge`
        yield _ball(residuals, support), support_bits(len(support), p)
    if n >= p and problem.prior.bounds.low == ():
        return
    largest, everything = max(map(abs, numerators)), np.arange(p)
    ranges = problem.box.ranges(residuals.q) if residuals.pivot is None else []
    ends = [
        (-largest if low is None else low, largest if high is None else high)
        for low, high in ranges or [(None, None)] * p
    ]
    if all(low <= value <= high for value, (low, high) in zip(numerators, ends, strict=True)):
        widths = [high - low + 1 for low, high in ends]
        offsets = [
            (2 * v - sum(end)) / w for v, end, w in zip(numerators, ends, widths, strict=True)
        ]
        spreads = np.array([*map(log2, widths)]) + math.log2(CELL) / 2
        box = Part(everything, spreads, np.array(offsets) * 3**0.5, is_box=True)
        yield box, 0.0 if problem.prior.bounds.is_closed else _SHAPE_BITS
    lengths = np.array([log2(2 * abs(value) + 1) for value in numerators])
    own = Part(everything, lengths - 1, np.sign(residuals.v))
    yield own, _SHAPE_BITS + log2_choose(float(lengths.sum()) + p, p)


def unrelated(residuals: Residuals) -> float:
    """y has no relation to X. Where the grid is not in question, spare rows speak against that."""
    n, p = residuals.X.shape
    if n <= p or residuals.pivot is not None:
        return 0.0
    # The share of all directions of y that lie this near to the span of X.
    angle = residuals.fitted[1] - math.log2(max(residuals.values @ residuals.values, n)) / 2
    if residuals.equations.is_exact and residuals.fits:  # y's own last unit is the finest
        angle -= log2(residuals.q)
    return log2_choose(n / 2, p / 2) + 1 - (n - p) * angle + looks(residuals)


def new_denominators(residuals: Residuals, grid: Grid) -> Iterator[float]:
    """The coefficients that need some factor of the denominator are real, and the rest as found."""
    q, numerators = residuals.q, residuals.numerators
    if q == 1:
        return
    own = [q // math.gcd(q, value) for value in numerators]
    for columns in _needing(own, q):
        rest = math.lcm(*(own[j] for j in set(range(len(own))) - columns))
        if len(columns) < len(own) and rest < q:
            part = _ball(residuals, np.array(sorted(columns)))
            yield _count(residuals, part, q // rest, 0.0)[0] - MARGIN * (len(columns) == 1)
    if grid.is_common and len(own) > 1 and residuals.pivot is None:
        yield _common_factor(residuals)
    yield from _shared_reals(residuals)


def _grid_bits(factor: int, dimensions: int = 1) -> float:
    """log2 of the points on all grids as simple as this one, for each of its own."""
    return min(each.bits - dimensions * float(each.steps) for each in common_grids(factor, True))


def _common_factor(residuals: Residuals) -> float:
    """All coefficients are whole multiples of one real number."""
    (direction, length), common = residuals.fitted, math.gcd(*residuals.numerators)
    width = math.log2(2 * max(1.0, abs(direction @ residuals.values))) - length
    width = max(width, _roundoff(residuals) + 1) + looks(residuals)
    return width + log2(common) + _grid_bits(residuals.q) - MARGIN


def _shared_reals(residuals: Residuals) -> Iterator[float]:
    """A few real numbers, each times a simple direction, account for all the fractions."""
    (columns, lengths), q = residuals.weighted, residuals.q
    ceiling = math.inf if residuals.pivot is not None else -_roundoff(residuals) - residuals.size
    lengths = np.minimum(lengths, ceiling)  # no coefficient is known past its last bit
    most = min(columns.shape) - 1
    if not most or log2(q) - lengths.min() < SIGNIFICANT - WORTH_A_LOOK:
        return
    for steps, denominators, index in simple_subspaces(residuals.numerators, q, most):
        k, top = len(steps), lengths.max()
        rows, shifts = zip(*map(as_floats, steps), strict=True)
        axes, upper = np.linalg.qr(columns @ (np.array(rows) * np.exp2(lengths - top)).T)
        square = max(float(np.sum((residuals.values @ axes) ** 2)), k)
        volume = log2_ball(k) + k * (math.log2(square) / 2 - top) - sum(shifts)
        volume += looks(residuals) - float(np.log2(np.abs(upper.diagonal())).sum())
        together = (k - 1) * log2(index) + _grid_bits(index, k)
        yield volume + min(together, sum(map(_grid_bits, denominators)))


def _needing(own: list[int], q: int) -> set[frozenset[int]]:
    """Sets of coefficients without which the common denominator would be smaller."""
    distinct = sorted(set(own))
    primes = [int(prime) for prime, _ in fmpz(q).factor_smooth(_TRIAL_BITS)]
    tests = {math.gcd(d, prime ** d.bit_length()) for d in distinct for prime in primes} - {1}
    sets = {frozenset(j for j, d in enumerate(own) if d % power == 0) for power in tests}
    jumps = sorted(range(1, len(distinct)), key=lambda k: distinct[k] // distinct[k - 1])
    for k in jumps[-_SPLITS:]:
        sets.add(frozenset(j for j, d in enumerate(own) if d >= distinct[k]))
    return sets


def powers(residuals: Residuals, vector: Vector, if_real: float, target: int) -> Iterator[float]:
    """The one row holds the powers of a real number, so that only its digits are evidence.

    They tell as much as the polynomial's slope allows: near a repeated root, next to nothing.
    """
    equations, (numerators, q) = residuals.equations, vector
    if equations.rows > 1 or equations.unknowns + bool(q) < 3:
        return
    row, terms = equations.floats()[0][0], [*numerators, -q]
    columns = list(range(len(numerators)))
    for order in ([*columns, -1], [-1, *columns]) if q else (columns,):
        entries = row[[len(numerators) + target if j < 0 else j for j in order]]
        ratio = entries[1] / entries[0]
        if (np.abs(entries[1:] - ratio * entries[:-1]) <= _GEOMETRIC * np.abs(entries[1:])).all():
            weighted = dict(zip(order, (k * terms[j] for k, j in enumerate(order)), strict=True))
            sign = -1 if weighted.get(-1, 0) > 0 else 1
            slope = equations.misfit(
                [sign * weighted[j] for j in columns], abs(weighted.get(-1, 0)), target
            ).residuals[0]
            usual = log2_norm(residuals.weighted[1]) + residuals.size + residuals.sigma[0]
            yield if_real + usual - slope


def neighbours(
    residuals: Residuals, problem: Problem, vector: Vector, others: Sequence[Vector]
) -> Iterator[float]:
    """Another vector is the truth, with whatever noise it needs. These are the odds of each."""
    equations, is_exact = residuals.equations, residuals.equations.is_exact and residuals.fits
    for other in others:
        if other == vector or not (problem.prior.admits(other) if vector.denominator else True):
            continue
        q, other_q = vector.denominator or 1, other.denominator or 1
        pairs = list(zip(vector.numerators, other.numerators, strict=True))
        changed = [j for j, (a, b) in enumerate(pairs) if a * other_q != b * q]
        misfit = equations.misfit(*other, problem.target)
        fits = bool(misfit.fits.all())
        is_barred = not fits and (is_exact or problem.errors_declared)
        if is_barred or (len(changed) == 1 and not fits):  # its resolution speaks for one alone
            continue
        simpler = description_bits(
            [pairs[j][0] for j in changed], 1 if problem.prior.denominator else q
        )
        simpler -= description_bits(
            [pairs[j][1] for j in changed], 1 if problem.prior.denominator else other_q
        )
        sizes = misfit.residuals + (log2(residuals.q) - log2(other_q)) * bool(vector.denominator)
        least = math.log2(min(residuals.stated, 1.0) or 1e-300)
        level = max(log2_rms((sizes - residuals.sigma)[residuals.rows]), least)
        yield simpler - len(residuals.rows) * level - _SHAPE_BITS * (residuals.fits and not fits)
