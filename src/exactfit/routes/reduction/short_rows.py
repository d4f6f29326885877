"""Which of the first rows of a reduced basis are true relations, and not accidents."""

import math
from typing import NamedTuple

import numpy as np

from exactfit.evidence.judge import SIGNIFICANT
from exactfit.lattice import triangular
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.routes.reduction.counting import PROMISING, survey
from exactfit.routes.reduction.embedding import Embedding
from exactfit.runtime.compiling import Counts, Grid, Line, kernel

SLACK = 6  # bits by which a residual may pass a level and still be about as large
_ENTRY_WORK = 1e-9  # nominal seconds for each entry of the table that a vector is tested on
_NEIGHBOURS, _DISTANT = 4, 24  # rows that may be rivals, unless their odds are below 2^-24


class ShortRows(NamedTuple):
    """The relations, and the next row if it is short but misses."""

    relations: list[Vector]
    miss: tuple[Vector, int] | None  # the vector and its row


def leading_relations(embedding: Embedding, problem: Problem, core: int) -> ShortRows:
    """The fewest leading rows that are significant, fit, and include a solution if any do."""
    basis = embedding.basis
    chances, shortest = survey(basis.profile[:core], basis.lengths, embedding.cell)
    if core == basis.rank and embedding.is_blank:
        chances[core] = -math.inf
    relations: list[Vector] = []
    for count in (chances < PROMISING).nonzero()[0].tolist():
        row = shortest if count == 1 else count - 1
        if chances[count] >= SIGNIFICANT and not embedding.has_denominator(row):
            continue
        last = embedding.row(row)
        if last.denominator and not problem.fits(last):
            is_next = count == len(relations) + 1
            return ShortRows(relations, (last, row) if is_next else None)
        if count == 1:
            luck = max(0.0, embedding.error_length(last) - basis.lengths[row])
            chances[1] += core * luck
        if chances[count] >= SIGNIFICANT:
            continue
        if count == 1 and last.denominator:
            return ShortRows([last], None)
        is_alone = len(basis.rows) == basis.rank and not embedding.has_denominator(slice(count))
        if is_alone and not problem.fits(last):  # no solution can hide that it misses
            continue
        vectors = [last] if count == 1 else embedding.rows(0, count)
        if _all_fit(embedding, problem, vectors) and not _were_shaped_by_the_data(embedding, count):
            relations = vectors
            if any(vector.denominator for vector in vectors):
                break
    return ShortRows(relations, None)


def is_partly_solved(embedding: Embedding, problem: Problem) -> bool:
    """Whether some leading rows, y among them, match about all the digits, but by accident."""
    basis = embedding.basis
    chances = survey(basis.profile, basis.lengths, embedding.cell)[0]
    for count in np.flatnonzero(chances < SIGNIFICANT).tolist():
        if _were_shaped_by_the_data(embedding, count):
            vectors = embedding.rows(0, count) + embedding.rows(basis.rank, basis.rank + 1)
            solution = next((vector for vector in vectors if vector.denominator), None)
            if solution is not None:
                misfit = problem.misfit(solution)
                if (misfit.residuals <= misfit.tolerances + SLACK).all():
                    return True
    return False


def _all_fit(embedding: Embedding, problem: Problem, vectors: list[Vector]) -> bool:
    """A relation among the columns also counts if adding it to a solution goes unnoticed."""
    solutions, basis = [vector for vector in vectors if vector.denominator], embedding.basis
    is_own = embedding.equations is problem.equations and len(vectors) > 1
    if is_own and embedding.are_exact_relations(len(vectors)):
        return True
    if not all(map(problem.fits, solutions)):
        return False
    if len(basis.rows) == basis.rank + 1:
        solutions = [embedding.row(basis.rank)]
    work = embedding.testing_work(float(basis.lengths[: len(vectors)].max()))
    work += _ENTRY_WORK * embedding.equations.rows * basis.rank

    def passes(vector: Vector) -> bool:
        basis.effort.spend(work)
        return problem.fits(vector) or bool(
            solutions and problem.fits(solutions[0]) and problem.fits(solutions[0].plus(vector))
        )

    return all(map(passes, vectors[::-1]))


def _were_shaped_by_the_data(embedding: Embedding, count: int) -> bool:
    """Whether the first rows, two or more, owe their lengths to their residuals.

    They then span a part of the problem that some rows do not see, and within it they are
    ordinary accidents. True relations are about as long with their residuals as without.
    """
    if count < 2:
        return False
    basis = embedding.basis
    unknowns = np.ascontiguousarray(basis.floats[:count, : basis.rank])
    profile = triangular.factor(unknowns, basis.exponents, basis.lengths, unknowns[:0])[1]
    return bool(basis.profile[:count].sum() - profile.sum() > 2 * count + 4)


def neighbours(embedding: Embedding, vector: Vector) -> tuple[Vector, ...]:
    """The vectors one row of the basis away that may be nearly as simple and as close.

    A short row that changes a few coefficients is a real rival. If it changes only one, the
    resolution speaks for that.
    """
    basis, rank, grid = embedding.basis, embedding.basis.rank, embedding.denominator
    scale, found = (grid or vector.denominator) // vector.denominator, []
    own = int(basis.lengths.argmin()) if grid is None else rank + int(basis.lengths[rank:].argmax())
    for row in _nearest_rows(basis.floats, basis.lengths, rank, own).tolist():
        step, extra = embedding.direction(row)
        for sign in (1, -1):
            moved = [scale * a + sign * b for a, b in zip(vector.numerators, step, strict=True)]
            found.append(Vector.of(moved, scale * vector.denominator + sign * extra))
    return tuple(other for other in found if other.denominator and other != vector)


@kernel
def _nearest_rows(floats: Grid, lengths: Line, rank: int, own: int) -> Counts:
    """Those with the best odds against the row `own`, by their lengths and what they change."""
    rows, count, odds = np.empty(_NEIGHBOURS, np.int64), 0, np.empty(rank)
    q = floats[own, rank - 1] if own < rank else 0.0
    for i in range(rank):
        # A row with a denominator changes nothing where it is a multiple of the vector.
        entries, multiple = 0, floats[i, rank - 1] / q if q else 0.0
        for j in range(rank):
            entries += abs(floats[i, j] - multiple * floats[own, j]) > 1e-12 * abs(floats[i, j])
        odds[i] = entries * (lengths[i] - lengths[own]) if entries > 1 else np.inf
    for _ in range(_NEIGHBOURS):
        best = 0
        for i in range(rank):
            best = i if odds[i] < odds[best] else best
        if odds[best] < _DISTANT:
            rows[count], odds[best], count = best, np.inf, count + 1
    return rows[:count]
