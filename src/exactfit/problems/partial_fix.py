"""`partial_fix`: partial ambiguity resolution, for GNSS solutions too weak to fix in full."""

from dataclasses import replace
from typing import Any

import numpy as np

from exactfit.lattice.closest.float_ranking import PROVED
from exactfit.model.decorrelation import decorrelate, times
from exactfit.numbers.matrix import Floats
from exactfit.numbers.options import probability
from exactfit.problems.nearest_integers import Estimates, rank
from exactfit.results.partial_fix import PartialFix
from exactfit.results.ranking import whole_doubles
from exactfit.runtime.effort import Effort
from exactfit.runtime.running import running


def partial_fix(
    estimate: Any,
    cov: Any,
    success_rate: float = 0.995,
    *,
    time_limit: float | None = None,
    n_jobs: int | None = None,
) -> PartialFix:
    """Fix as many decorrelated ambiguities as reach a success rate, and condition the rest on them.

    Here only the difference of the two is known well enough:

    >>> fix = partial_fix([5.4, 3.3], [[4.0, 3.995], [3.995, 4.0]])
    >>> fix.fixed, fix.estimate.round(2).tolist()
    (1, [5.35, 3.35])

    Args:
        success_rate: The least probability that all the fixed values are right, if the estimate
            is unbiased and Gaussian with this covariance.

    The other arguments are those of `nearest_integers`, and stacks work in the same way.
    """
    least = probability(success_rate, "success_rate")
    with running(time_limit, n_jobs) as effort:
        given = Estimates(estimate, cov, 1, effort)
        given.check_finite()
        bases = 0.0 if given.bases is None else whole_doubles(given.bases)
        fix = _fix(given.floats, given.covs, least, effort)
    if given.is_stack:
        return replace(fix, estimate=fix.estimate + bases)
    fixed, rate, optimal = (each.item() for each in (fix.fixed, fix.success_rate, fix.optimal))
    return PartialFix(fixed, (fix.estimate + bases)[0], fix.cov[0], rate, optimal)


def _fix(floats: Floats, covs: Floats, least: float, effort: Effort) -> PartialFix:
    total, size = floats.shape
    reduced, whole = decorrelate(covs, effort), np.rint(floats)
    rates = reduced.success_rates()
    counts = (rates[:, 1:] >= least).sum(axis=1)  # one for all the problems, or one for each
    roots = np.linalg.inv(reduced.lower)  # white noise times these has the unknowns' covariance
    unknowns = reduced.coordinates(floats - whole)
    reached, optimal = np.ones(total), np.ones(total, bool)

    for count in np.unique(counts[counts > 0]).tolist():
        own, last = np.flatnonzero(counts == count), slice(size - count, None)
        rows, root = own if len(counts) > 1 else slice(None), roots[own, last]
        marginals = root[..., last].mT @ root[..., last]
        marginal = marginals if len(own) > 1 else marginals[0]
        found = rank(Estimates(unknowns[rows, last], marginal, 1, effort))
        integers, gains = found.points[:, 0], reduced.lower[own, last, last] @ root
        unknowns[rows] += times(integers - unknowns[rows, last], gains)
        unknowns[rows, last], optimal[rows] = integers, found.outcomes == PROVED
        reached[rows] = rates[own, count] * (found.rates > 0)  # unless it was merely rounded

    is_free, has_fixed = np.arange(size) < size - counts[:, None], counts[:, None] > 0
    spread = (roots * is_free[..., None]) @ reduced.steps
    covs = np.where(has_fixed[..., None], spread.mT @ spread, covs[: len(counts)])
    if len(covs) != total:
        counts, covs = counts.repeat(total), np.broadcast_to(covs, (total, size, size))
    estimates = np.where(has_fixed, whole + times(unknowns, reduced.steps), floats)
    return PartialFix(counts, estimates, covs, reached, optimal)
