"""`solve` with real-valued columns: eliminate them, solve for the rest, and test the whole.

The equations that are left allow every vector that the whole does, and perhaps more. So a proof
that no other vector fits carries over, while each vector that does fit is tested again.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from exactfit.errors import InputError
from exactfit.model.equations import Noise
from exactfit.model.float_equations import equations_for
from exactfit.model.problem import Problem, pose
from exactfit.model.real_options import grid_bounds, real_positions
from exactfit.numbers import arithmetic
from exactfit.numbers.convert import as_vector
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Data, Matrix
from exactfit.problems.solve import solve_data
from exactfit.results.fit import Fit, Status
from exactfit.rewrites.generators import read_alphabet
from exactfit.rewrites.real_completion import Completer, Completion
from exactfit.rewrites.real_elimination import Elimination, eliminate
from exactfit.runtime.effort import Effort, OutOfTime

_LISTED_NAMES = 5
_NO_WITNESS = (
    "What fits once the real columns are eliminated does not fit all the rows together."
    " Check the data, or allow more noise."
)
_DROWNED = "The error of the real terms hides another column. Give more digits."
_NOISY = (
    "The coefficients are significant, but miss some of the digits that the data claim."
    " If the data are that noisy, give noise= or sigma=."
)


def solve_with_real_columns(
    X: Data, y: Data, effort: Effort, real: Any, *, alphabet: Any = None, **options: Any
) -> Fit:
    """`solve` for ``y = A x + B z + w``, where the columns `real` make up A."""
    problem = pose(X, y, **options)
    equations, names = problem.equations, problem.columns
    free = real_positions(real, names)
    grid = [j for j in range(len(names)) if j not in free]
    if not grid:
        raise InputError("real lists every column; for that, use least_squares")
    low, high = grid_bounds(options.get("bounds"), len(names), free, problem.intercept)
    if alphabet is not None and read_alphabet(alphabet, y, False)[1].imaginary is not None:
        raise InputError("an alphabet with complex items cannot be combined with real columns")
    labels: Any = {"columns": names, "target": problem.targets[0], "intercept": problem.intercept}
    if equations.rows <= len(free):
        message = "Each real column uses up a row, and none is left for the others. Give more rows."
        lacking = len(free) + 1 - equations.rows
        return Fit(Status.INSUFFICIENT, message, rows_needed=lacking, **labels)
    try:
        left = eliminate(equations, free, effort)
    except OutOfTime:
        return Fit(Status.TIMEOUT, "The time limit ran out. Allow more time.", **labels)
    if left is None:
        message = "The real columns are dependent, to within their error. Drop one of them."
        return Fit(Status.INSUFFICIENT, message, **labels)

    rest = options | {"intercept": False, "bounds": (low, high) if low else None}
    for name in ("noise", "sigma"):
        if options.get(name) is not None:
            sizes = arithmetic.sizes(as_vector(options[name], name, exact=True))[:, 0]
            rest[name] = left.carry(np.resize(sizes, equations.rows)) if sizes.any() else 0
    fit = solve_data(
        Data(left.table.take(columns=slice(-1)), names=tuple(names[j] for j in grid)),
        Data(left.table.take(columns=[-1]), names=problem.targets),
        effort,
        alphabet=alphabet,
        **rest,
    )
    if fit.status in (Status.LIKELY, Status.NOISY) and _is_drowned(left.table):
        return Fit(Status.INSUFFICIENT, _DROWNED, **labels)
    completions = []
    for candidate in fit.candidates:
        values, widened = _numbers(candidate, problem, grid, y, alphabet is not None)
        completer = Completer(widened, free, left.pivots, values)
        completions.append(completer.complete(weighted=fit.status is not Status.NOISY))
    return replace(_restated(fit, completions, problem, free, left), **labels)


def _is_drowned(table: Matrix) -> bool:
    """Whether some column is within the error of y in every row, so that any value would fit."""
    sizes = arithmetic.sizes(Data(table.take(columns=slice(-1))))
    return bool((sizes < arithmetic.radii(Data(table.take(columns=[-1])))).all(axis=0).any())


def _numbers(
    candidate: Sequence[Any], problem: Problem, grid: list[int], y: Data, is_spelt: bool
) -> tuple[list[Fraction], Problem]:
    """A candidate's values, and the problem with the error of an alphabet's items as noise."""
    if not is_spelt:
        return list(candidate), problem
    values, equations = read_alphabet(candidate, y, False)[1], problem.equations
    if not values.real.is_exact:
        columns = Data(equations.X.take(columns=grid))
        slack = arithmetic.sizes(columns) @ arithmetic.radii(values)[0]
        slack = slack + (equations.noise.bound if equations.noise else 0)
        noise = Noise(slack, np.array([*map(log2, slack)]))
        problem = replace(problem, equations=equations_for(equations.X, equations.Y, noise))
    return values.real.rational().midpoints()[0].tolist(), problem


def _restated(
    fit: Fit, completions: list[Completion], problem: Problem, free: list[int], left: Elimination
) -> Fit:
    """The verdict on the whole problem, from that on the rows that were left."""

    def whole(on_grid: Sequence[Any], real: Sequence[Any]) -> tuple[Any, ...]:
        sources = iter(on_grid), iter(real)
        return tuple(next(sources[j in free]) for j in range(len(problem.columns)))

    status, message = _verdict(fit, [each.fits for each in completions], problem)
    shown = [
        (whole(candidate, each.values), each.evidence)
        for candidate, each in zip(fit.candidates, completions, strict=True)
        if each.fits or status is Status.NOISY
    ]
    answered = status in (Status.UNIQUE, Status.LIKELY, Status.NOISY)
    samples = (left.rows % problem.samples).tolist()
    message = re.sub(
        r"(?<=All rows but )(rows? )([\d, ]*\d)",
        lambda rows: rows[1] + ", ".join(str(samples[int(row)]) for row in rows[2].split(", ")),
        message,
    )
    if shown:
        names = [problem.columns[j] for j in free]
        listed = ", ".join(names[:_LISTED_NAMES]) + ", ..." * (len(names) > _LISTED_NAMES)
        message += f" The values for the real columns ({listed}) are least-squares estimates."
    if fit.dependencies:
        message += " Relations hold up to multiples of the real columns."
    return replace(
        fit,
        status=status,
        message=message,
        coef=shown[0][0] if answered else None,
        candidates=tuple(vector for vector, _ in shown),
        dependencies=tuple(whole(relation, [0] * len(free)) for relation in fit.dependencies),
        residual=shown[0][1]["residual"] if shown else None,
        row_digits=shown[0][1]["row_digits"] if shown else (),
        chance=fit.chance if shown else None,
        height=fit.height if status is fit.status else None,
        held_out_rows=0,
        suspect_rows=tuple(sorted({samples[row] for row in fit.suspect_rows})),
    )


def _verdict(fit: Fit, fits: list[bool], problem: Problem) -> tuple[Status, str]:
    """`fits` tells which candidates have real values with which they fit all the rows."""
    if fit.status is Status.AMBIGUOUS:
        if all(fits) or sum(fits) > 1 or (fit.dependencies and not problem.errors_declared):
            return fit.status, re.sub(r"^Exactly\b", "At most", fit.message)
        return Status.INSUFFICIENT, "The data say too little to settle the coefficients."
    if fit.coef is None or fit.status is Status.NOISY or fits[0]:
        return fit.status, fit.message
    if fit.status is Status.LIKELY and not problem.errors_declared:
        return Status.NOISY, _NOISY
    return Status.INSUFFICIENT, _NO_WITNESS
