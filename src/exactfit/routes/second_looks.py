"""Second looks at a problem that the plain search left open: hidden noise, and corrupt rows."""

from dataclasses import replace

import numpy as np

from exactfit.evidence.findings import Findings
from exactfit.model import bits_needed
from exactfit.model.equations import Equations
from exactfit.model.linear import best_rows, compress
from exactfit.model.vector import Vector
from exactfit.routes.reduction.frames import Frame
from exactfit.routes.reduction.search import FINE_BITS, Search
from exactfit.runtime.effort import Effort

_GROUPS, _SAMPLED_ROWS = 4, 100


def look_through_noise(found: Findings, search: Search) -> None:
    """Try again in small steps, and on all the rows at once, for a fit that noise has hidden."""
    whole, effort = found.problem.equations, search.effort
    if not found.problem.errors_declared and search.coarsest > FINE_BITS:
        _retry(found, search.equations, effort, search.frame, implied=True)
    if whole.rows > whole.unknowns and not (
        found.has_answer or found.suspect_rows or whole.is_exact
    ):
        compressed = compress(whole, effort)
        if compressed is not None:
            found.scatter = compressed[1]
            _retry(found, compressed[0], effort, search.frame, implied=False)


def _retry(
    found: Findings, equations: Equations, effort: Effort, frame: Frame | None, implied: bool
) -> None:
    """Search in small steps, without losing what the first search has learnt."""
    fresh = Findings(found.problem)
    Search(equations, [fresh], effort, frame, implied).run(fine=True)
    found.suspect_rows = found.suspect_rows or fresh.suspect_rows
    found.bits = max(found.bits, fresh.bits) if implied else fresh.bits
    if fresh.near is not None or (fresh.solution is not None and not found.kernel):
        found.solution, found.near, found.trace = fresh.solution, fresh.near, fresh.trace
        found.dependencies = found.dependencies or fresh.dependencies
        found.chances.update(fresh.chances)
        found.fitting |= fresh.fitting
        found.held_out_rows *= implied


def misses_along_a_column(found: Findings, vector: Vector) -> bool:
    """Whether the residual is a multiple of one column, whose coefficient is then a little off."""
    equations, rows = found.problem.equations, slice(_SAMPLED_ROWS)
    if equations.rows < 3:
        return False
    misfit, (values, exponents) = found.misfit(vector), equations.take(rows).floats()
    sizes, columns = misfit.residuals[rows] - exponents, values[:, : equations.unknowns]
    residual = np.sign(misfit.mantissas[rows]) * np.exp2(sizes - sizes.max())
    cosines = residual @ columns / (np.linalg.norm(residual) * np.linalg.norm(columns, axis=0))
    return bool((np.abs(cosines) > 1 - 1e-7).any())


def find_corrupt_row(found: Findings, used: np.ndarray, bits: float, effort: Effort) -> None:
    """Leave out some of the `used` rows at a time, and see which rows a fit of the rest misses."""
    problem, whole = found.problem, found.problem.equations
    samples = np.unique(used % problem.samples)
    groups = min(len(samples), _GROUPS)
    too_few = bits * (1 - 1 / groups) < bits_needed.practical_bits(whole.unknowns, 2)
    if found.suspect_rows or found.dependencies or not whole.targets or too_few:
        return
    for group in range(groups):
        left_out = np.isin(np.arange(whole.rows) % problem.samples, samples[group::groups])
        rest = whole.take(np.flatnonzero(~left_out))
        fresh = Findings(replace(problem, equations=rest, errors_declared=True))
        Search(rest.take(best_rows(rest, effort)), [fresh], effort).run()
        if fresh.solution is not None and not fresh.dependencies:
            found.suspect(np.flatnonzero(~found.misfit(fresh.solution).fits))
            return
