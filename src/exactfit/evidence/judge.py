"""The one test of a proposed vector, whichever route found it. docs/significance.md derives it.

The vector must agree with the data in every coefficient, and beat each of its rivals a million to
one. A rival's `chance` is the expected number of vectors, as simple and as close, that it yields.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from exactfit.evidence import rivals
from exactfit.evidence.residuals import Residuals
from exactfit.evidence.rivals import SIGNIFICANT as SIGNIFICANT
from exactfit.evidence.shifts import shifts
from exactfit.model.equations import Misfit
from exactfit.model.linear import spread_rows
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.matrix import Floats

HUNDREDTH = math.log2(0.01)  # of a step, which must show unless the user has declared the grid
# Rounded values of real coefficients may pass for exact data this often: the hundredth of a step
# that must show, less a factor because rounding errors fill a cube and not a ball.
_EXACT_READING = HUNDREDTH - 1
_CENTS = 100
_SHARP_BITS = 30  # rows that fit to so many have nothing to gain from averaging
_SAMPLED_ROWS, _SAMPLING_PAYS = 64, 4  # at least; and the table must have this many times more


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
    count = max(_SAMPLED_ROWS, 2 * equations.unknowns + 8)
    if equations.rows > _SAMPLING_PAYS * count and equations.noise is None and problem.fits(vector):
        rows = spread_rows(equations, count)
        is_sharp = misfit.sizes[rows] - misfit.tolerances[rows] > _SHARP_BITS
        if equations.is_exact or 2 * is_sharp.sum() > len(rows):
            sample = Misfit(*(field[rows] for field in misfit))
            ruling = _rule(problem.on_rows(rows), sample, vector, others)
            if ruling.accepts:
                return ruling
    return _rule(problem, misfit, vector, others)


def _rule(problem: Problem, misfit: Misfit, vector: Vector, others: Sequence[Vector]) -> Ruling:
    equations, declared = problem.equations, problem.prior.denominator
    declared = (
        declared if declared and vector.denominator and not declared % vector.denominator else None
    )
    residuals = Residuals(equations, misfit, vector, declared, problem.shared_errors)
    is_exact, fits = equations.is_exact and residuals.fits, residuals.fits
    chance, grid = rivals.all_real(residuals, problem, is_declared=bool(declared))
    is_plain = vector.denominator == 1 and (len(residuals.v) == 1 or math.gcd(*vector[0]) == 1)
    if (declared or is_plain) and not is_exact:  # the grid adds nothing that needs evidence
        chance = min(chance, rivals.unrelated(residuals))
    if is_exact:  # no real coefficient would leave a residual of exactly 0
        if len(residuals.X) >= len(residuals.v):  # some fractions fit any p rows: the rest decide
            chance = rivals.unrelated(residuals) if chance < _EXACT_READING else max(chance, 0.0)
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
    if not _CENTS % vector.denominator or problem.equations.rows < problem.equations.unknowns:
        return False
    residuals = Residuals(problem.equations, problem.misfit(vector), vector, None, None, True)
    return rivals.all_real(residuals, problem, is_declared=False)[0] >= _EXACT_READING


def may_be_noisy(problem: Problem, vector: Vector) -> bool:
    """Whether a significant vector that misses digits can still be the answer."""
    # The zero vector "nearly fits" every small y, and matches none of its digits.
    is_telling = not problem.errors_declared and any(vector.numerators)
    return is_telling and problem.prior.admits(vector)
