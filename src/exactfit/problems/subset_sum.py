"""Which of the weights add up to a target."""

import math
import random
from dataclasses import replace
from typing import Any

from exactfit.evidence.findings import Findings
from exactfit.model.integer_equations import IntegerEquations
from exactfit.model.problem import pose
from exactfit.model.vector import Vector
from exactfit.numbers.convert import as_matrix, as_vector
from exactfit.problems.named_values import read_values
from exactfit.results.fit import Fit, Status
from exactfit.rewrites.alphabet import restated
from exactfit.routes.table import attempt, investigate
from exactfit.runtime.effort import Effort
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running

_WORK = 12.0  # nominal seconds: near a density of 1, only the complete enumeration settles it
_FEW_WEIGHTS, _MANY_SUBSETS = 24, 1000
_MANY_WEIGHTS, _MOST_SEARCHED = 40, 70
_SPARE_WEIGHTS = 8  # over their bits, so that dozens of subsets share a sum


def subset_sum(
    weights: Any,
    target: Any,
    *,
    noise: Any = None,
    sigma: Any = None,
    exact: bool = False,
    max_candidates: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | Report = False,
) -> Fit:
    """Find the subset of `weights` that adds up to `target`, as coefficients 0 and 1.

    >>> fit = subset_sum([267, 493, 869, 961, 1000], 2136)
    >>> fit.status.value, fit.formula()
    ('unique', 'y = x0 + x2 + x4')

    If several subsets do, there is no `coef`, and `candidates` lists them, smallest first:

    >>> [[*map(int, subset)] for subset in subset_sum([1, 2, 3, 4], 7).candidates]
    [[0, 0, 1, 1], [1, 1, 0, 1]]

    Args:
        weights: Numbers of any kind and sign, a dict of them, or rows that must all be met.
        target: The sum, or one for each row.
        max_candidates: How many subsets to list: by default 1,000 for up to 24 weights, else 2.

    The other options are those of `solve`.
    """
    with running(time_limit, n_jobs, progress) as effort:
        X = read_values(weights, "weights", exact)
        if max_candidates is None:
            max_candidates = _MANY_SUBSETS if X.real.shape[1] <= _FEW_WEIGHTS else 2
        problem = pose(
            X,
            as_vector(target, "target", exact=exact, like=X),
            denominator=1,
            bounds=(0, 1),
            noise=noise,
            sigma=sigma,
            exact=exact,
            max_candidates=max_candidates,
            seed=seed,
        )
        # Whole numbers that nearly add up are no answer.
        problem = replace(
            problem, errors_declared=problem.errors_declared or problem.equations.is_exact
        )
        found = Findings(problem)
        if problem.equations.is_exact and problem.equations.rows == 1:
            _find_some_of_many(found, effort)
        if len(found.fitting) < 2:
            found = investigate(problem, effort, _WORK)
        fit = restated(found, problem, Vector.fractions)
        if fit.status is Status.NONE:
            within = "" if problem.equations.is_exact else ", within the data's error"
            return replace(fit, message=f"It is proved that no subset has this sum{within}.")
        if fit.status is Status.INSUFFICIENT and problem.equations.is_exact:
            outcome = (
                "The candidate adds up, and so may others" if fit.candidates else "None was found"
            )
            message = f"{outcome}: the search was not complete. A `time_limit` lets it go on."
            return replace(fit, message=message, digits_needed=None, rows_needed=None)
        return fit


def _find_some_of_many(found: Findings, effort: Effort) -> None:
    """With far more weights than bits, settle most of them greedily and search among the rest."""
    problem = found.problem
    *weights, target = IntegerEquations(problem.equations.X, problem.equations.Y, None).integers[0]
    order = sorted(range(len(weights)), key=lambda j: abs(weights[j]))
    size = (max(map(abs, weights)) // (math.gcd(*weights) or 1)).bit_length() + _SPARE_WEIGHTS
    if len(weights) <= max(_MANY_WEIGHTS, size) or size > _MOST_SEARCHED:
        return
    rng = random.Random(problem.seed)
    for searched in [order[:size], *(rng.sample(order, size) for _ in range(3))]:
        chosen, part = [0] * len(weights), [weights[j] for j in searched]
        left, middle = target, sum(part) // 2  # where the sums of the part lie densest
        for j in reversed(order):
            if j not in searched and abs(left - weights[j] - middle) < abs(left - middle):
                chosen[j], left = 1, left - weights[j]
        smaller = pose(as_matrix([part]), as_vector(left), denominator=1, bounds=(0, 1))
        smaller = replace(smaller, errors_declared=True, max_candidates=problem.max_candidates)
        for vector in attempt(smaller, effort, _WORK / 4).fitting:
            for j, value in zip(searched, vector.numerators, strict=True):
                chosen[j] = value
            found.offer(Vector(tuple(chosen), 1))
        if len(found.fitting) > 1:
            return
