"""Dependencies that touch an answer which no full lattice has seen, so that it is not the only one.

Floats pick out the few columns that may be related, and a lattice on those decides.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import blas, lapack

from exactfit.evidence.findings import Findings
from exactfit.evidence.judge import judge
from exactfit.model.design import products
from exactfit.model.float_equations import equations_for
from exactfit.model.float_table import FloatTable
from exactfit.model.prior import Prior
from exactfit.model.problem import Problem
from exactfit.model.row_space import RowSpace
from exactfit.model.vector import Vector
from exactfit.numbers.matrix import Floats
from exactfit.routes.completion import Attempt, Part
from exactfit.runtime.effort import Effort

LEAST_SPARE_ROWS = 3  # beyond a support, for floats to see what lies in its span
LOG2_LENGTH = (
    3.0  # of the dependencies that a lattice is sized for, where rows are too few for that
)
_MOST_TWINS, _MOST_RELATED, _LONGEST = 24, 120, 40  # columns: beside a support; in all; in one rule
_PARALLEL, _NOISE_MARGIN = (
    1e-10,
    30,
)  # of a column's length at least; and times the residual's share
_NEGLIGIBLE = 1e-6  # of the largest coefficient in a rule
_DEPENDENT = 1e-11  # of a column's square
_DOUBTFUL_SHARE = 0.7  # of the rows: so many columns are independent, unless they have a reason
# Rounds; and the deviations by which a move is shortened, at an extreme level and between them.
# Tuned on planted dependencies of 2 to 32 columns.
_ROUNDS, _ONE_SIDED, _TWO_SIDED = 24, 0.25, 0.7


def beside_support(table: FloatTable, support: list[int]) -> list[int]:
    """Columns in the span of a support, alone or two together; and its own that they use."""
    n, lengths = len(table.y), table.lengths
    axes, upper = np.linalg.qr(table.unit_columns(support))
    probes = np.random.default_rng(0).normal(size=(LEAST_SPARE_ROWS, n))
    left = table.y - axes @ (table.y @ axes)
    slack = max(_PARALLEL, _NOISE_MARGIN * np.linalg.norm(left) / (np.linalg.norm(table.y) or 1))
    seen = products(probes - probes @ axes @ axes.T, table.X) / lengths
    seen[:, support] = np.nan  # as for an empty column
    sizes = np.linalg.norm(seen, axis=0)
    inside = np.flatnonzero(sizes < slack)
    groups = [[j] for j in inside[np.argsort(sizes[inside])[:_MOST_TWINS]]]
    outside = np.flatnonzero(sizes >= slack)
    order = outside[np.argsort(seen[0, outside] / seen[1, outside])]
    one, other = order[:-1], order[1:]
    gaps = np.abs(seen[2, one] / seen[1, one] - seen[2, other] / seen[1, other])
    gaps *= np.abs(seen[1, one] * seen[1, other]) / (sizes[one] + sizes[other])
    close = np.flatnonzero(gaps < slack)
    groups += [[one[k], other[k]] for k in close[np.argsort(gaps[close])[: 8 * _MOST_TWINS]]]

    related: list[int] = []
    for group in groups:
        columns = table.unit_columns(group)
        within = axes.T @ columns
        _, singular, turn = np.linalg.svd(columns - axes @ within, full_matrices=False)
        shares = np.abs(blas.dtrsv(upper, within @ turn[-1]))
        if singular[-1] < slack < shares.max() and len(related) < _MOST_TWINS:
            used = np.flatnonzero(shares > max(_NEGLIGIBLE * shares.max(), slack))
            related += [*map(int, group), *(support[j] for j in used if len(used) < _LONGEST)]
    return sorted(set(related))


def looseness(space: RowSpace, answer: Vector) -> Floats:
    """How far each unknown can move without changing y, if those at the extremes move inwards.

    This is message passing for a sparse vector that X sends to zero. It wears down every move but
    those that lead to another solution.
    """
    values, share = np.array(answer.numerators, float), space.rank / len(answer.numerators)
    inwards = 1.0 * (values == values.min()) - (values == values.max())
    move = np.where(inwards, inwards, np.random.default_rng(0).choice([-0.5, 0.5], len(values)))
    total, bars = np.zeros(len(values)), np.where(inwards, _ONE_SIDED, _TWO_SIDED)
    for _ in range(_ROUNDS):
        change = space.correction(move, 0.0)
        spread = math.sqrt(change @ change / space.rank * (1 / share - 1)) + 1e-300
        centres = move + change / share
        sizes = np.maximum(np.where(inwards, centres * inwards, np.abs(centres)) - bars * spread, 0)
        slope = min(np.count_nonzero(sizes) / len(sizes), 0.9)
        move = (np.copysign(sizes, centres) - slope * centres) / (1 - slope)
        total += sizes / spread
    return total


def among(table: FloatTable, doubts: list[Floats]) -> list[int]:
    """The columns in short dependencies, among those that any of the measures doubts most."""
    ranks = np.min([np.argsort(np.argsort(-each)) for each in doubts], axis=0)
    order = [j for j in np.argsort(ranks).tolist() if table.lengths[j] > 0]
    doubtful = sorted(order[: math.ceil(_DOUBTFUL_SHARE * len(table.y))])
    columns = table.unit_columns(doubtful)
    square = columns.T @ columns
    upper, order, rank, _ = lapack.dpstrf(square.T, _DEPENDENT, overwrite_a=1)
    names, related = np.array(doubtful)[order - 1], set[int]()
    if rank == len(doubtful):
        return []
    rules = np.abs(blas.dtrsm(1.0, upper[:rank, :rank], upper[:rank, rank:])).T
    uses = [np.flatnonzero(rule > _NEGLIGIBLE) for rule in rules]
    for k in sorted(range(len(uses)), key=lambda k: len(uses[k])):
        if len(uses[k]) < _LONGEST and len(related) < _MOST_RELATED:
            related.update([int(names[rank + k]), *names[uses[k]].tolist()])
    return sorted(related)


def dependencies(
    problem: Problem, columns: list[int], attempt: Attempt, effort: Effort
) -> list[Vector]:
    """The significant relations among these columns, or all that hold if the rows are exact."""
    equations = problem.equations.take(targets=[], columns=columns)
    part = Problem(equations_for(equations.X, equations.Y, None), Prior(), problem.samples)
    is_certain = part.equations.is_exact and equations.rows >= len(columns)
    return [
        relation.placed(columns, problem.equations.unknowns)
        for relation in attempt(part, effort, 0).dependencies
        if part.fits(relation) and (is_certain or judge(part, relation).accepts)
    ]


def confirm(
    problem: Problem, answer: Vector, relations: list[Vector], attempt: Attempt, effort: Effort
) -> Findings:
    """The relations, unless it is proved that the bounds let none of them move the answer."""
    witnesses: frozenset[Vector] = frozenset()
    if relations and problem.prior.bounds.low:
        part = Part(problem, sorted({j for each in relations for j in each.support}), answer)
        grid = problem.prior.largest_denominator or answer.denominator
        prior = replace(part.problem.prior, denominator=problem.prior.denominator or grid)
        found = attempt(replace(part.problem, prior=prior, max_candidates=_MOST_TWINS), effort, 0)
        witnesses = frozenset(filter(problem.prior.admits, map(part.lifted, found.witnesses)))
        if found.proof and witnesses <= {answer}:
            return Findings()
    return Findings(dependencies=tuple(relations), witnesses=witnesses)
