"""The one test of a proposed vector, whichever route found it. docs/significance.md derives it.

The vector must agree with the data in every coefficient, and beat each of its rivals a million to
one. A rival's `chance` is the expected number of vectors, as simple and as close, that it yields.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from exactfit.evidence import few_values, rivals, zeros
from exactfit.evidence.residuals import Residuals
from exactfit.evidence.rivals import SIGNIFICANT as SIGNIFICANT
from exactfit.evidence.shifts import shifts
from exactfit.model.design import moments
from exactfit.model.equations import Misfit
from exactfit.model.grids import Grid, is_sparse, support_bits
from exactfit.model.linear import spread_rows
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.limits import MAX_DENSE_COLUMNS
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Floats

HUNDREDTH = math.log2(0.01)  # of a step, which must show unless the user has declared the grid
# Rounded values of real coefficients may pass for exact data this often: the hundredth of a step
# that must show, less a factor because rounding errors fill a cube and not a ball.
_EXACT_READING = HUNDREDTH - 1
_CENTS = 100
_SHARP_BITS = 30  # rows that fit to so many have nothing to gain from averaging
_SAMPLED_ROWS, _SAMPLING_PAYS = 64, 4  # at least; and the table must have this many times more
# Columns: from which a vector of few levels is counted as one; up to which the count of a dense
# vector is the quicker one; and beyond which it takes seconds.
_LEAST_LEVELLED, _QUICK_DENSE, _MOST_DENSE = 64, 200, 1500
_ENOUGH = SIGNIFICANT - rivals.SPARE_BITS


class Ruling(NamedTuple):
    """What the judge finds.

    Attributes:
        chance: log2 of the chance of an accident, against the strongest rival.
        resolution: For each coefficient, log2 of how far it could move unseen.
        shifted: The columns whose coefficients the data tell apart from the vector's.
        unresolved: The columns in which they would not show a move that matters.
        lacking: The bits of noise that would have to go for it to be accepted.
    """

    fits: bool
    chance: float
    resolution: Floats | None = None
    shifted: tuple[int, ...] = ()
    unresolved: tuple[int, ...] = ()
    lacking: float = 0.0

    @property
    def accepts(self) -> bool:
        return self.chance < SIGNIFICANT and not (self.shifted or self.unresolved)


def judge(problem: Problem, vector: Vector, others: Sequence[Vector] = ()) -> Ruling:
    """`others` are vectors that a route has met nearby. They can only make the ruling stricter."""
    equations, misfit = problem.equations, problem.misfit(vector)
    if equations.unknowns == 1 and not vector.denominator:
        return Ruling(problem.fits(vector), 0.0)
    if not vector.denominator and misfit.sizes.max() == misfit.tolerances.max() == -np.inf:
        return Ruling(True, -math.inf)  # a column of exact zeros
    p = equations.unknowns
    if equations.rows < p or p > _MOST_DENSE:
        return _best(_wide_rulings(problem, vector, others))
    count = max(_SAMPLED_ROWS, 2 * p + 8)
    if equations.rows > _SAMPLING_PAYS * count and equations.noise is None and problem.fits(vector):
        rows = spread_rows(equations, count)
        is_sharp = misfit.sizes[rows] - misfit.tolerances[rows] > _SHARP_BITS
        if equations.is_exact or 2 * is_sharp.sum() > len(rows):
            sample = problem.on_rows(rows)
            ruling = _rule(sample, _residuals(sample, misfit.on(rows), vector), vector, others)
            if ruling.accepts:
                return ruling
    return _rule(problem, _residuals(problem, misfit, vector), vector, others)


def _best(rulings: Iterable[Ruling]) -> Ruling:
    """The first that accepts the vector or finds a coefficient shifted; else the best."""
    seen = []
    for ruling in rulings:
        if ruling.accepts or ruling.shifted:
            return ruling
        seen.append(ruling)
    return min(seen, key=lambda ruling: ruling.chance)


def _wide_rulings(problem: Problem, vector: Vector, others: Sequence[Vector]) -> Iterator[Ruling]:
    """With fewer rows than unknowns it matters how the vector is named. One ruling for each way."""
    equations, p = problem.equations, problem.equations.unknowns

    def densely() -> Ruling:
        return _rule(problem, _residuals(problem, problem.misfit(vector), vector), vector, others)

    # The dense count takes the fine digits of an inexact y for evidence even if X has none.
    is_wide = equations.rows < p
    is_fooled = is_wide and not equations.is_exact and few_values.is_coarse(equations)
    is_levelled = p >= _LEAST_LEVELLED and len(set(vector.numerators)) ** 2 <= p
    if is_sparse(vector.terms, p) and (vector.denominator or vector.terms > 1):
        simply = _on_support
    elif is_levelled or (is_fooled and vector.denominator):
        simply = _by_levels
    else:
        yield densely()
        return
    is_dense_first = p <= _QUICK_DENSE and simply is _by_levels and not is_fooled
    if is_dense_first:
        yield densely()
    yield simply(problem, vector, others)
    if p <= (_MOST_DENSE if is_wide else MAX_DENSE_COLUMNS) and not (is_dense_first or is_fooled):
        yield densely()


def _by_levels(problem: Problem, vector: Vector, others: Sequence[Vector]) -> Ruling:
    equations, misfit = problem.equations, problem.misfit(vector)
    if equations.is_exact and problem.fits(vector) and not set(others) - {vector}:
        chance = few_values.log2_chance(problem, vector, np.full(equations.rows, -np.inf), _ENOUGH)
        return Ruling(True, chance, np.full(equations.unknowns, -np.inf))
    residuals = _residuals(problem, misfit, vector)
    looks = rivals.looks(residuals)
    chance = few_values.log2_chance(problem, vector, _noise(residuals, vector), _ENOUGH - looks)
    return _rule(problem, residuals, vector, others, chance + looks)


def _on_support(problem: Problem, vector: Vector, others: Sequence[Vector]) -> Ruling:
    """The ruling on the vector's own columns, which pays for their choice, and on its zeros."""
    equations, misfit, columns = problem.equations, problem.misfit(vector), vector.support or [0]
    part, short = problem.on_columns(columns), vector.on(columns)
    rows = zeros.live_rows(part.equations.design()[0], misfit)
    part = part.on_rows(rows)
    residuals = _residuals(part, misfit.on(rows), short)
    own = _noise(residuals, short)
    sigma = np.fmax(part.equations.y_errors.max() + log2(vector.denominator or 1), np.median(own))
    sigma = np.full(equations.rows, sigma)
    sigma[rows] = own
    spare, looks = len(residuals.X) - len(residuals.v), rivals.looks(residuals)
    is_coarse = (spare > 0 or equations.rows > 1) and few_values.is_coarse(equations)

    residuals.choice_bits = price = support_bits(vector.terms, equations.unknowns)
    ruling = None if is_coarse else _rule(part, residuals, short, ())
    if ruling is None or (spare > 0 and ruling.chance >= SIGNIFICANT):
        # Spare rows bear out the support, by the digits to which they match its weakest term.
        terms = np.log2(np.abs(residuals.v)) + residuals.shift + residuals.weighted[1]
        weakest = max(float(terms.min()) - math.log2(len(residuals.X)) / 2, 0.0)
        is_exact = equations.is_exact and residuals.fits
        residuals.choice_bits = 0.0 if is_exact else max(price - max(spare, 0) * weakest, 0.0)
        chance = few_values.log2_chance(problem, vector, sigma, _ENOUGH - looks) + looks
        again = _rule(part, residuals, short, (), chance)
        ruling = again if ruling is None or again.chance < ruling.chance else ruling
    if rest := [other for other in others if other != vector]:
        ruling = ruling._replace(chance=max(ruling.chance, _odds(problem, vector, rest)))
    return _with_zeros(problem, vector, ruling, sigma)


def _odds(problem: Problem, vector: Vector, others: Sequence[Vector]) -> float:
    """The best of the `neighbours`, on the columns that any of them uses."""
    columns = sorted({j for each in (vector, *others) for j in each.support})
    part, short = problem.on_columns(columns), vector.on(columns)
    residuals = _residuals(part, problem.misfit(vector), short)
    allowed = [other.on(columns) for other in others]
    return max(rivals.neighbours(residuals, part, short, allowed), default=-math.inf)


def _with_zeros(problem: Problem, vector: Vector, ruling: Ruling, sigma: Floats) -> Ruling:
    """From a ruling on the support to one on all the columns."""
    columns = np.array(vector.support or [0])
    if problem.equations.is_exact and ruling.fits:
        lengths = moments(problem.equations.design()[0], np.ones(len(sigma)), np.ones(len(sigma)))
        return ruling._replace(resolution=np.where(lengths[0] == 0, np.inf, -np.inf))
    resolution, shifted = zeros.examine(problem, vector, sigma)
    declared = problem.prior.denominator
    excess = resolution + (
        log2(declared) if declared else log2(vector.denominator or 1) - HUNDREDTH
    )
    excess[columns] = excess[resolution == np.inf] = -np.inf  # nothing can tell of an empty column
    if not vector.denominator:  # a relation needs no more than its own values
        excess[:] = -np.inf
    elif ruling.resolution is not None:
        resolution[columns] = ruling.resolution
    unresolved = [*columns[[*ruling.unresolved]].tolist(), *np.flatnonzero(excess > 0).tolist()]
    return ruling._replace(
        resolution=resolution if vector.denominator else None,
        shifted=tuple(columns[[*ruling.shifted]].tolist()) or shifted,
        unresolved=tuple(sorted(unresolved)),
        lacking=max(ruling.lacking, float(excess.max())),
    )


def _residuals(problem: Problem, misfit: Misfit, vector: Vector) -> Residuals:
    grid = _declared_grid(problem, vector)
    return Residuals(problem.equations, misfit, vector, grid, problem.shared_errors)


def _declared_grid(problem: Problem, vector: Vector) -> int | None:
    declared, q = problem.prior.denominator, vector.denominator
    return declared if declared and q and not declared % q else None


def _noise(residuals: Residuals, vector: Vector) -> Floats:
    """log2 of each row's noise in the vector's own ``X v - q y``."""
    if residuals.equations.is_exact and residuals.fits:
        return np.full(len(residuals.sigma), -np.inf)
    return residuals.sigma - (log2(residuals.q // vector.denominator) if vector.denominator else 0)


def _rule(
    problem: Problem,
    residuals: Residuals,
    vector: Vector,
    others: Sequence[Vector],
    by_values: float | None = None,
) -> Ruling:
    """`by_values` is the chance of the whole table's vector, if `few_values` has counted that."""
    equations, declared = problem.equations, _declared_grid(problem, vector)
    is_exact, fits = equations.is_exact and residuals.fits, residuals.fits
    is_tall = len(residuals.X) >= len(residuals.v)
    is_plain = vector.denominator == 1 and (len(residuals.v) == 1 or math.gcd(*vector[0]) == 1)
    is_established = bool(declared or is_plain)  # the grid adds nothing that needs evidence
    if by_values is not None and (is_established or is_exact or not is_tall):
        chance, grid = by_values, Grid(0.0, 0.0, True)
    else:
        chance, grid = rivals.all_real(residuals, problem, is_declared=bool(declared))
        # Smooth columns nearly span any smooth y, so spare rows alone cannot pay for a choice.
        if is_established and not (is_exact or residuals.choice_bits):
            chance = min(chance, rivals.unrelated(residuals))
        if is_exact and is_tall:  # some fractions fit any p rows: the rest decide
            chance = rivals.unrelated(residuals) if chance < _EXACT_READING else max(chance, 0.0)
        chance = chance if by_values is None else max(chance, by_values)
    if is_exact:  # no real coefficient would leave a residual of exactly 0
        chance = max([chance, *rivals.neighbours(residuals, problem, vector, others)])
        return Ruling(True, chance, np.full(equations.unknowns, -np.inf))

    moves = shifts(residuals)
    excess = moves.resolution - (0.0 if declared else grid.steps + HUNDREDTH)

    def others_chances() -> Iterator[float]:
        if not declared:
            yield from rivals.new_denominators(residuals, grid)
        yield from rivals.powers(residuals, vector, chance, problem.target)
        yield from rivals.neighbours(residuals, problem, vector, others)

    whole = chance
    if chance < SIGNIFICANT + rivals.WORTH_A_LOOK:
        chance = max([chance, *others_chances()])
    lacking = max(excess.max(), (whole - SIGNIFICANT) / min(residuals.X.shape))
    lacking = max(lacking, chance - SIGNIFICANT if chance > whole else 0.0)
    resolution = None
    if vector.denominator:  # a common gain moves each coefficient in proportion
        gained = np.log2(np.abs(residuals.v)) + (residuals.shift + moves.gain)
        resolution = np.fmax(moves.resolution, gained) - math.log2(residuals.q)
    unresolved = tuple(residuals.columns[excess > 0].tolist())
    return Ruling(fits, chance, resolution, moves.shifted, unresolved, float(lacking))


def may_be_rounding(problem: Problem, vector: Vector) -> bool:
    """Whether real coefficients, with y rounded, would often give this exact table by accident.

    Amounts of money are taken at their word: few prices could ever pass this test.
    """
    if not _CENTS % vector.denominator:
        return False
    if problem.equations.rows < problem.equations.unknowns:
        problem, vector = problem.on_columns(vector.support), vector.on(vector.support)
    if problem.equations.rows < problem.equations.unknowns:
        return False
    residuals = Residuals(problem.equations, problem.misfit(vector), vector, None, None, True)
    return rivals.all_real(residuals, problem, is_declared=False)[0] >= _EXACT_READING


def may_be_noisy(problem: Problem, vector: Vector) -> bool:
    """Whether a significant vector that misses digits can still be the answer."""
    # The zero vector "nearly fits" every small y, and matches none of its digits.
    is_telling = not problem.errors_declared and any(vector.numerators)
    return is_telling and problem.prior.admits(vector)
