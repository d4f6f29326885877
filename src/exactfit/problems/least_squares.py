"""`least_squares`: the best coefficients on a grid, for ordinary noisy data."""

import itertools
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from exactfit.dialect import Column, Option
from exactfit.errors import InputError
from exactfit.lattice.certificate import factored
from exactfit.lattice.closest.flat_forms import BestPoints, best_points, open_columns
from exactfit.lattice.closest.form import scaled
from exactfit.lattice.closest.rough import rough_points
from exactfit.lattice.closest.shortlist import Point, Range
from exactfit.lattice.closest.strategies import ranking_effort
from exactfit.lattice.integers import (
    ENTRY_WORK,
    is_regular,
    longest,
    python_work,
    schur_complement,
    solve_work,
    to_array,
    to_flint,
)
from exactfit.model.covariance import Covariance, Variances, read_weights
from exactfit.model.posing import column_names, with_ones
from exactfit.model.products import inner_products
from exactfit.model.real_options import grid_bounds, real_positions
from exactfit.numbers import limits
from exactfit.numbers.convert import as_matrix, as_vector
from exactfit.numbers.face_value import float_columns, is_written, stacked_parts
from exactfit.numbers.matrix import Data, FloatMatrix, Integers, Matrix
from exactfit.numbers.options import whole_number
from exactfit.numbers.stacking import hstack
from exactfit.results import ranking
from exactfit.results.notes import Note, message
from exactfit.results.ranking import Ranking, quotient
from exactfit.runtime.effort import Effort, OutOfTime
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running

_CLEARLY_REGULAR = 1e-9  # a least eigenvalue of the correlations far above their rounding


class _Problem(NamedTuple):
    """``[X | y]`` in real numbers. The `grid` columns have `ranges`, in steps of the grid."""

    table: Matrix
    weights: Variances | Covariance
    free: list[int]
    grid: list[int]
    ranges: list[Range]
    denominator: int
    wanted: int


class _Found(NamedTuple):
    """Each of `vectors` is a point of the grid, and the values of `real_columns`."""

    vectors: list[tuple[Point, list[float]]]
    costs: list[float]
    ratio: float | None
    real_columns: list[int]
    notes: tuple[Note, ...]
    relations: tuple[Point, ...] = ()


def least_squares(
    X: Any,
    y: Any,
    k: int = 1,
    denominator: Any = 1,
    bounds: Any = None,
    real: Sequence[int | str] = (),
    cov: Any = None,
    *,
    intercept: bool = False,
    gaussian: bool = True,
    time_limit: float | None = None,
    n_jobs: int | None = None,
    progress: bool | Report = False,
) -> Ranking:
    """The `k` vectors b on a grid with the least ``|y - X b|^2``.

    Rounding the real solution, here (0.5, 3.5), need not give the best:

    >>> found = least_squares([[3, 0], [0, 3], [1, 1]], ["2.71", "11.7", "0.5"], k=2)
    >>> found, found.costs
    (<Ranking optimal: y = x0 + 3*x1>, (19.6241, 19.6841))

    Args:
        X: One row per sample. Floats stand for their binary values, and text for what it says.
        y: One value per sample.
        k: How many vectors to rank.
        denominator: The coefficients are multiples of ``1 / denominator``.
        bounds: (low, high), each a number, None for an open side, or one of these per column.
            They hold for both parts of a complex coefficient, and not for `real` columns.
        real: Columns, by name or position, whose coefficients are off the grid. They are floats.
        cov: The noise's variance, one for each row, or its covariance matrix C. The cost of a
            residual r is then ``r' C^-1 r``.
        intercept: Add a constant term as the last column, named "1".
        gaussian: With complex data, whether the coefficients are complex too.
        time_limit: Search for up to this many seconds, not for a fixed amount of work. If the
            exact set-up would take longer, the vectors are good guesses made in floats.
        n_jobs: The number of threads; all cores by default. The result does not depend on it.
        progress: True for a bar on standard error, or a function of a stage and a fraction.

    Raises:
        InputError: The input cannot be used; the message names the place and the cause.
    """
    with running(time_limit, n_jobs, progress) as effort:
        data, target, names = _read(X, y, intercept)
        samples, p = data.real.shape
        is_complex = data.imaginary is not None or target.imaginary is not None
        parts = 2 if is_complex and gaussian else 1
        count, q = ranking.check_size(k, parts * p), whole_number(denominator, "denominator", 1)
        free = real_positions(real, names)
        ranges = _ranges(bounds, names, free, intercept, q) * parts
        free = [j + p * part for part in range(parts) for j in free]
        grid = [j for j in range(parts * p) if j not in free]
        design = stacked_parts(data, parts == 2) if is_complex else data.real
        observed = stacked_parts(target, False) if is_complex else target.real
        table = hstack([Data(design), Data(observed)]).real
        weights = read_weights(cov, samples, is_complex, effort.part())
        problem = _Problem(table, weights, free, grid, ranges, q, count)
        try:
            found = _exactly(problem, ranking_effort(effort))
        except OutOfTime:
            found = _roughly(problem)

    fraction = cache(partial(Fraction, denominator=q))

    def placed(on_grid: Iterable[Any], off_grid: Iterable[Any]) -> tuple[Any, ...]:
        values: list[Any] = [0.0] * (parts * p)
        for j, value in zip(grid + found.real_columns, [*on_grid, *off_grid], strict=True):
            values[j] = value
        if parts == 1:
            return tuple(values)
        return tuple(map(complex, map(quotient, values[:p]), map(quotient, values[p:])))

    return Ranking(
        candidates=tuple(placed(map(fraction, point), rest) for point, rest in found.vectors),
        costs=tuple(found.costs),
        ratio=found.ratio,
        optimal=Note("optimal") in found.notes,
        message=message(found.notes),
        notes=found.notes,
        columns=names,
        target=(target.names or ("y",))[0],
        dependencies=() if free else tuple(placed(relation, ()) for relation in found.relations),
    )


def _exactly(problem: _Problem, effort: Effort) -> _Found:
    """Raises OutOfTime if it is stopped before it has a good point."""
    table, weights, free, grid, ranges, q, count = problem
    gram, unit, error = inner_products(table, weights, effort)
    gram[-1] *= -q
    gram[:, -1] *= -q
    basis = _independent(gram, free, effort)
    order = [*basis, *grid, -1]
    reduced, solution, scale = schur_complement(gram[np.ix_(order, order)], len(basis), effort)
    nullity = _nullity(table, gram, basis, [grid[j] for j in open_columns(ranges)], effort)
    squares = gram.diagonal()[grid] * scale
    # One more candidate shows whether inexact weights could have changed the ranking.
    best = best_points(reduced, ranges, count + (0 < error < np.inf), effort, squares, nullity)

    each = (len(order) + 8) * ENTRY_WORK + solution.size * python_work(longest(solution), 0) / 4
    kept = min(count, 2 + int(max(effort.room, effort.GRACE / 2) / each))
    if kept < min(count, len(best.entries)):
        best = best._replace(proved=False)
    entries, bottom = best.entries[:kept], unit.denominator * scale * q * q
    vectors = [
        (point, [quotient(-v, scale * q) for v in solution @ np.array([*point, 1], object)])
        for _, _, point in entries
    ]
    is_clear = _is_clear([entry.cost for entry in best.entries], error)
    return _Found(
        vectors,
        [quotient(entry.cost * unit.numerator, bottom) for entry in entries],
        ranking.cost_ratio([entry.cost for entry in entries]),
        basis,
        _notes(best, is_clear, len(basis) < len(free)),
        best.relations,
    )


def _roughly(problem: _Problem) -> _Found:
    table, weights, free, grid, ranges, q, count = problem
    values, exponents = float_columns(table)
    bits = q.bit_length()
    units = (1 << bits) / q, exponents[grid] - exponents[-1] - bits
    guesses, tops = rough_points(values, free + grid, units, ranges, count, weights.whiten)
    top = tops[-1] + exponents[-1]
    shifts = top - tops[: len(free)] - exponents[free]
    costs = [guess.cost for guess in guesses]
    return _Found(
        [(guess.point, np.ldexp(guess.real, shifts).tolist()) for guess in guesses],
        np.ldexp(costs, 2 * (top - weights.exponents.min())).tolist(),
        ranking.cost_ratio(costs),
        free,
        (Note("unfinished"),),
    )


def _read(X: Any, y: Any, intercept: bool) -> tuple[Data, Data, tuple[str, ...]]:
    target = as_vector(y, exact=is_written(y))
    data = as_matrix(X, exact=is_written(X), flat="column" if target.real.shape[0] > 1 else "row")
    limits.check_dense(data.real.shape[1], "X")
    if target.real.shape[0] != (samples := data.real.shape[0]):
        raise InputError(
            f"X has {samples} row(s) but y has {target.real.shape[0]}: one value a row is needed"
        )
    names = column_names(data)
    return (with_ones(data), target, (*names, "1")) if intercept else (data, target, names)


def _ranges(
    bounds: Any, names: Sequence[str], free: list[int], intercept: bool, denominator: int
) -> list[Range]:
    """The bounds of the columns on the grid, in its units."""
    grid = [j for j in range(len(names)) if j not in free]
    box = grid_bounds(bounds, len(names), free, intercept)
    ranges = box.ranges(denominator) or [(None, None)] * len(grid)
    for j, (least, most) in zip(grid, ranges, strict=True):
        if least is not None and most is not None and least > most:
            raise InputError(
                Option("bounds"), ", ", Column(j), ": no point of the grid lies between them"
            )
    return ranges


def _independent(gram: Integers, columns: list[int], effort: Effort) -> list[int]:
    """Those of the columns that do not depend on earlier ones."""
    block, size = gram[np.ix_(columns, columns)], len(columns)
    if not columns or is_regular(block, effort):
        return columns
    effort.afford(solve_work(size, 1 + size // 16, longest(block)))
    echelon, _, rank = to_flint(block).rref()
    return [columns[np.flatnonzero(row)[0]] for row in to_array(echelon)[:rank]]


def _nullity(
    design: Matrix, gram: Integers, free: list[int], loose: list[int], effort: Effort
) -> int:
    """How many combinations of the open columns vanish to within the rounding of their floats."""
    columns = [*free, *loose]
    if not loose or not isinstance(design, FloatMatrix) or not design.relative[columns].any():
        return 0
    effort.afford(len(columns) ** 2 * ENTRY_WORK)
    if factored(scaled(gram[np.ix_(columns, [*columns, -1])])[0], -_CLEARLY_REGULAR)[3]:
        return 0
    effort.afford(
        len(columns) * (design.shape[0] * (2e-8 + len(columns) * 1e-10) + len(columns) ** 2 * 5e-10)
    )  # a QR and two SVDs
    values = design.values[:, columns]
    values /= np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
    values /= np.maximum(np.linalg.norm(values, axis=0), 1)
    upper = np.asarray(np.linalg.qr(values, mode="r"))
    rounding = 4 * design.relative[columns].max() * np.sqrt(len(columns))
    explained = np.linalg.matrix_rank(upper[:, : len(free)], rounding) if free else 0
    return len(loose) - int(np.linalg.matrix_rank(upper, rounding) - explained)


def _is_clear(costs: list[int], error: float) -> bool:
    """Whether the order stands if each cost may be off by a relative `error`."""
    if not 0 < error < 0.1:
        return error == 0
    spread = 1 + 3 * Fraction(error)
    return all(first * spread <= second for first, second in itertools.pairwise(costs))


def _notes(outcome: BestPoints, is_clear: bool, spare_real: bool) -> tuple[Note, ...]:
    applies = {
        "optimal": outcome.proved and is_clear,
        "rounded_costs": outcome.proved and not is_clear,
        "unfinished": not (outcome.proved or outcome.penalised),
        "penalised": outcome.penalised,
        "ties": outcome.relations and not outcome.penalised,
        "spare_real": spare_real,
    }
    return tuple(Note(kind) for kind, holds in applies.items() if holds)
