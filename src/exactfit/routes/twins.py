"""Dependencies that touch an answer which no full lattice has seen, so that it is not the only one.

Floats pick out the few columns that may be related, and a lattice on those decides.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from flint import fmpz_mat
from scipy.linalg import blas, lapack

from exactfit.evidence.findings import Findings
from exactfit.evidence.judge import judge
from exactfit.evidence.residuals import as_floats, log2_rms
from exactfit.lattice.integers import to_array, to_flint
from exactfit.model.design import columns_of, products
from exactfit.model.equations import Misfit
from exactfit.model.float_equations import equations_for
from exactfit.model.float_table import FloatTable
from exactfit.model.linear import spread_rows
from exactfit.model.prior import Prior
from exactfit.model.problem import Problem
from exactfit.model.row_space import RowSpace
from exactfit.model.vector import Vector
from exactfit.numbers.limits import MAX_BITS
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Floats, RationalMatrix, exact_ratios
from exactfit.routes.completion import Attempt, Part
from exactfit.runtime.effort import Effort

LEAST_SPARE_ROWS = 3  # beyond a support, for floats to see what lies in its span
LOG2_LENGTH = 3.0  # of the dependencies that a lattice is sized for, if rows are too few for that
_MOST_TWINS, _MOST_RELATED, _LONGEST = 24, 120, 40  # columns: beside a support; in all; in one rule
# Shares of a column's length within which it is in the span of others: the least, and the most.
_PARALLEL, _BLURRED = 1e-10, 0.03
_NOISE_MARGIN = 30  # times what the noise hides of a step
_SHORT = 16  # the length of a relation that leads to an answer about as simple
_NEGLIGIBLE = 1e-6  # of the largest coefficient in a rule
_DEPENDENT = 1e-11  # of a column's square
_DOUBTFUL_SHARE = 0.7  # of the rows: so many columns are independent, unless they have a reason
# Rounds; and the deviations by which a move is shortened, at an extreme level and between them.
# Tuned on planted dependencies of 2 to 32 columns.
_ROUNDS, _ONE_SIDED, _TWO_SIDED = 24, 0.25, 0.7
_FOLLOWED, _STEPS = 4, 3  # columns that stand out and are added to a span; and how often
_RARE = 3.0  # one table in e to this power has a column that stands out by chance


def blur(table: FloatTable, answer: Vector) -> float:
    """The share of their length by which the answer's columns could change within y's noise."""
    support = answer.support
    if not support or not answer.denominator:
        return _PARALLEL
    step = np.exp2(table.scales[support] - log2(answer.denominator))
    values, shift = as_floats([*answer.on(support).numerators])
    left = table.y - columns_of(table.X, support) @ (values * step * np.exp2(shift))
    noise = max(np.linalg.norm(left), np.linalg.norm(table.noise) / _NOISE_MARGIN)
    share = _NOISE_MARGIN * noise / np.median(table.lengths[support] * step)
    return float(np.fmin(max(share, _PARALLEL), _BLURRED))


def beside_support(table: FloatTable, support: list[int], slack: float) -> list[int]:
    """Columns in the span of a support, alone or two together; and its own that they use."""
    axes, upper = np.linalg.qr(table.unit_columns(support))
    probes = np.random.default_rng(0).normal(size=(LEAST_SPARE_ROWS + 1, len(table.y)))
    spanned = probes @ axes @ axes.T
    seen = products(np.vstack([(probes - spanned)[:-1], spanned[-1]]), table.X) / table.lengths
    seen[:, support] = np.nan  # as for an empty column
    sizes = np.linalg.norm(seen[:-1], axis=0)
    inside = np.flatnonzero(sizes < slack)
    groups = [[j] for j in inside[np.argsort(sizes[inside])[:_MOST_TWINS]]]
    outside = np.flatnonzero(sizes >= slack)
    order = outside[np.argsort(seen[0, outside] / seen[1, outside])]
    one, other = order[:-1], order[1:]
    crosses = seen[2:, one] * seen[1, other] - seen[2:, other] * seen[1, one]
    gaps, reaches = np.abs(crosses) / (sizes[one] + sizes[other])
    close = np.flatnonzero((gaps < slack) & (reaches > slack))  # mere duplicates do not reach it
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


def nearness(table: FloatTable, support: list[int]) -> list[Floats]:
    """Measures of how near each column is to y, to the support's span, and to what stands out.

    A few columns that add up to a vector in the span must lean towards it, or towards each other.
    """
    chosen, measures, done = [*support], [np.abs(table.moments[1]) / table.lengths], 0
    (n, p), total = table.X.shape, np.zeros(table.X.shape[1])
    for _ in range(_STEPS):
        axes = np.linalg.qr(table.unit_columns(chosen))[0][:, done:]
        shares = np.square(axes.T @ table.X).sum(axis=0) / table.lengths**2
        measures.append(shares / (1 - total))
        total, done, rarity = total + shares, len(chosen), math.log(p) + _RARE
        # Laurent and Massart's bound on a chi-square.
        bound = axes.shape[1] + 2 * math.sqrt(axes.shape[1] * rarity) + 2 * rarity
        scores = np.nan_to_num(-n * np.log1p(-np.minimum(measures[-1], 1)))
        scores[chosen] = 0
        best = np.argpartition(-scores, _FOLLOWED)[:_FOLLOWED]
        chosen += best[scores[best] > bound].tolist()
        if not done < len(chosen) < _DOUBTFUL_SHARE * n:
            break
    for each in measures:
        each[np.isnan(each)], each[chosen] = 0, np.inf
    return measures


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


def among(table: FloatTable, doubts: list[Floats], slack: float) -> list[int]:
    """The columns in short dependencies, among those that any of the measures doubts most."""
    ranks = np.min([np.argsort(np.argsort(-each)) for each in doubts], axis=0)
    order = [j for j in np.argsort(ranks).tolist() if table.lengths[j] > 0]
    doubtful = sorted(order[: math.ceil(_DOUBTFUL_SHARE * len(table.y))])
    columns = table.unit_columns(doubtful)
    square = columns.T @ columns
    upper, order, rank, _ = lapack.dpstrf(square.T, max(_DEPENDENT, slack**2), overwrite_a=1)
    names, related = np.array(doubtful)[order - 1], set[int]()
    if rank == len(doubtful):
        return []
    rules = np.abs(blas.dtrsm(1.0, upper[:rank, :rank], upper[:rank, rank:])).T
    uses = [np.flatnonzero(rule > max(_NEGLIGIBLE, slack)) for rule in rules]
    for k in sorted(range(len(uses)), key=lambda k: len(uses[k])):
        if len(uses[k]) < _LONGEST and len(related) < _MOST_RELATED:
            related.update([int(names[rank + k]), *names[uses[k]].tolist()])
    return sorted(related)


def dependencies(
    problem: Problem, answer: Vector, columns: list[int], attempt: Attempt, effort: Effort
) -> Iterator[Vector]:
    """The significant relations among these columns, and those that spare rows bear out.

    A short one need only hold within the noise of y, which could not tell it from a true one.
    """
    equations = problem.equations.take(targets=[], columns=columns)
    is_tall, readings = equations.rows >= len(columns), [equations.X]
    if problem.targets and not problem.equations.is_exact:
        readings.append(_widened(equations.X.rational(), _noise(problem.misfit(answer))))
    for X in readings:
        part = Problem(equations_for(X, equations.Y, None), Prior(), problem.samples)
        is_blurred = is_tall and X is not equations.X
        is_certain = is_blurred or (is_tall and part.equations.is_exact)
        found = _short(part) if is_blurred else attempt(part, effort, 0).dependencies
        related = [v for v in found if part.fits(v) and (is_certain or judge(part, v).accepts)]
        yield from (each.placed(columns, problem.equations.unknowns) for each in related)
        if related:
            return


def _short(part: Problem) -> list[Vector]:
    """Short vectors that nearly fit, significant or not: no search reports the latter."""
    count = part.equations.unknowns
    X = part.equations.take(spread_rows(part.equations, count + LEAST_SPARE_ROWS)).X.rational()
    steps = np.where(X.radii > 0, X.numerators // np.maximum(X.radii, 1), X.numerators * _SHORT**2)
    basis = to_array(to_flint(np.hstack([np.eye(count, dtype=int).astype(object), steps.T])).lll())
    vectors = (Vector.of(row[:count], 0) for row in basis.tolist())
    return [each for each in vectors if each.square <= _SHORT**2]


def _noise(misfit: Misfit) -> Floats:
    """log2 of each row's tolerance, or of more if the residuals show more."""
    if misfit.fits.all():
        return misfit.tolerances
    stated = np.where(misfit.tolerances > -np.inf, misfit.tolerances, 0.0)
    return np.maximum(stated + log2_rms(misfit.residuals - stated) + 1, misfit.tolerances)


def _widened(X: RationalMatrix, noise: Floats) -> RationalMatrix:
    bits = np.where(noise > -np.inf, np.rint(noise), -MAX_BITS).astype(np.int64)[:, None]
    up, down = np.maximum(bits, 0).astype(object), np.maximum(-bits, 0).astype(object)
    return replace(X, radii=np.maximum(X.radii, X.denominators << up >> down))


def confirm(
    problem: Problem, answer: Vector, relations: list[Vector], attempt: Attempt, effort: Effort
) -> Findings:
    """The relations, unless it is proved that the bounds let none of them move the answer."""
    witnesses: frozenset[Vector] = frozenset()
    if relations and problem.prior.bounds.low:
        columns = sorted({j for each in relations for j in each.support})
        part, own = Part(problem, columns, answer), answer.on(columns)
        # Exact equations that hold just where the relations lead, whatever noise y has.
        normals, count = fmpz_mat([[*each.on(columns)[0]] for each in relations]).nullspace()
        rows = to_array(normals.transpose())[: max(count, 1)]
        y = rows @ np.array(own.numerators, object)[:, None]
        equations = equations_for(exact_ratios(rows * own.denominator), exact_ratios(y), None)
        grid = problem.prior.largest_denominator or answer.denominator
        prior = replace(part.problem.prior, denominator=problem.prior.denominator or grid)
        moves = Problem(equations, prior, len(rows), targets=("y",), max_candidates=_MOST_TWINS)
        found = attempt(moves, effort, 0)
        witnesses = frozenset(filter(problem.prior.admits, map(part.lifted, found.witnesses)))
        if found.proof and witnesses == {answer}:
            return Findings()
    return Findings(dependencies=tuple(relations), witnesses=witnesses)
