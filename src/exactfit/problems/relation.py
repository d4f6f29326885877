"""Integer relations among numbers."""

from dataclasses import replace
from typing import Any

from exactfit.model.posing import pose, with_noise
from exactfit.problems.ending import conclude
from exactfit.problems.named_values import read_values
from exactfit.results.fit import Fit
from exactfit.rewrites.relations import Relations
from exactfit.routes.relations import find_relations
from exactfit.runtime.progress import Report
from exactfit.runtime.running import running


def relation(
    values: Any,
    *,
    max_terms: int | None = None,
    noise: Any = None,
    exact: bool = False,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | Report = False,
) -> Fit:
    """Find integers, not all zero, that weigh the values to a sum of zero.

    >>> from math import atan, e, log, pi
    >>> relation({"pi": pi, "acot(5)": atan(1 / 5), "acot(239)": atan(1 / 239)}).formula()
    'pi - 16*acot(5) + 4*acot(239) = 0'

    Any three doubles satisfy relations with six-digit coefficients. None of those is returned:

    >>> relation([pi, e, log(2)]).status.value
    'insufficient'

    `coef` is primitive, and its first non-zero entry is positive. Several independent relations
    make the verdict `ambiguous`, and `candidates` lists them all.

    Args:
        values: Real or complex numbers, a dict of them, or rows that must all hold.
        max_terms: The most values in a relation. Short ones are found without it too.
        noise: A bound on the error of every value, which adds to that of its digits.

    The other options are those of `solve`.
    """
    with running(time_limit, n_jobs, progress) as effort:
        data = with_noise(read_values(values, "values", exact), noise)
        problem = pose(
            data, None, max_terms=max_terms, max_candidates=data.real.shape[1], seed=seed
        )
        problem = replace(problem, errors_declared=noise is not None)
        found = find_relations(problem, data, effort, noise is None)
        return conclude(Relations(problem), found, effort)
