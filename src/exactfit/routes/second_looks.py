"""Second looks at a problem that the plain search left open: hidden noise, and corrupt rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from exactfit.evidence.findings import Findings
from exactfit.model import bits_needed
from exactfit.model.linear import best_rows, compress
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.routes.inquiry import Inquiry
from exactfit.routes.reduction.frames import declared_frame
from exactfit.routes.reduction.search import Search

_GROUPS, _SAMPLED_ROWS = 4, 100


def average_rows(inquiry: Inquiry) -> Iterator[Findings]:
    """Search on all the rows at once, in which their noise averages out."""
    if (compressed := compress(inquiry.equations, inquiry.effort)) is not None:
        yield Findings(scatter=compressed[1])
        frame = declared_frame(inquiry.problem)
        search = Search(inquiry.problems, compressed[0], inquiry.effort, frame, implied=False)
        search.run(fine=True)
        yield search.news(inquiry.found)


def misses_along_a_column(problem: Problem, vector: Vector) -> bool:
    """Whether the residual is a multiple of one column, whose coefficient is then a little off."""
    equations, rows = problem.equations, slice(_SAMPLED_ROWS)
    if equations.rows < 3:
        return False
    misfit, (values, exponents) = problem.misfit(vector), equations.take(rows).floats()
    sizes, columns = misfit.residuals[rows] - exponents, values[:, : equations.unknowns]
    residual = np.sign(misfit.mantissas[rows]) * np.exp2(sizes - sizes.max())
    cosines = residual @ columns / (np.linalg.norm(residual) * np.linalg.norm(columns, axis=0))
    return bool((np.abs(cosines) > 1 - 1e-7).any())


def leave_out_rows(inquiry: Inquiry) -> Iterator[Findings]:
    """Leave out some of the best rows at a time, and see which rows a fit of the rest misses."""
    problem, whole, effort = inquiry.problem, inquiry.equations, inquiry.effort
    samples = np.unique(best_rows(whole, effort) % problem.samples)
    groups = min(len(samples), _GROUPS)
    needed = bits_needed.practical_bits(whole.unknowns, 2)
    if inquiry.found.scatter is None and inquiry.found.bits * (1 - 1 / groups) < needed:
        return
    for group in range(groups):
        left_out = np.isin(np.arange(whole.rows) % problem.samples, samples[group::groups])
        rest = whole.take(np.flatnonzero(~left_out))
        part = replace(problem, equations=rest, errors_declared=True)
        search = Search([part], rest.take(best_rows(rest, effort)), effort)
        search.run()
        if search.found.solution is not None and not search.found.dependencies:
            missed = np.flatnonzero(~problem.misfit(search.found.solution).fits)
            yield Findings(suspect_rows=problem.few_samples(missed))
            return
