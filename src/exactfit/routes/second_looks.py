"""Second looks at a problem that the plain search left open: hidden noise, and corrupt rows."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import blas, lstsq

from exactfit.evidence.findings import Findings
from exactfit.model import bits_needed
from exactfit.model.equations import Equations
from exactfit.model.linear import Factorisation, best_rows, compress, spread_rows
from exactfit.model.problem import Problem
from exactfit.numbers.matrix import Floats
from exactfit.routes.inquiry import Inquiry
from exactfit.routes.reduction.frames import declared_frame
from exactfit.routes.reduction.search import Search
from exactfit.runtime.effort import Effort

_GROUPS, _MOST_BLOCKS = 4, 12  # that are left out in turn; that are each solved alone
_USUAL_BITS = 8  # of a numerator, which a block must have the digits for
_TENTH = 10
_ROBUST_ROWS, _FEW_ROWS = 2, 20  # for each unknown, that a robust fit needs; too few to rely on one
_SPARE_ROWS = 2  # that an exact fit must match, to be worth a hint
_SAMPLED_ROWS, _TRIMMED = 2000, 0.17  # the share is well above a tenth, since the rows are a sample
_REWEIGHTINGS, _CONCENTRATIONS = 6, 4
_DELETION_ROWS = 16  # to spare, so that a residual's collapse is no accident
_COLLAPSE = 4  # times the squared residual that is left: more than noise would put in one row
_LEAST_SHARE = 1e-6  # of a row in the residual's space; with less, the fit passes through it
_OUTLYING = 2  # bits above the largest residual of the rows that were kept


def is_barren(inquiry: Inquiry) -> bool:
    """Whether least squares has shown that the rows, taken all together, hold nothing to find."""
    fit = inquiry.found.partial_fit
    return fit is not None and fit.is_barren


def average_rows(inquiry: Inquiry) -> Iterator[Findings]:
    """Search on all the rows at once, in which their noise averages out."""
    if (compressed := compress(inquiry.equations, inquiry.effort)) is not None:
        yield Findings(scatter=inquiry.found.scatter or compressed[1])
        frame = declared_frame(inquiry.problem)
        search = Search(inquiry.problems, compressed[0], inquiry.effort, frame, implied=False)
        search.run(fine=True)
        yield search.news(inquiry.found)


def find_bad_rows(inquiry: Inquiry, attempt: Callable[[Problem], Findings]) -> Iterator[Findings]:
    """Solve on rows that may be clean, and name the few that a significant fit of these misses."""
    problem, whole = inquiry.problem, inquiry.equations
    for rows in _clean_rows(inquiry):
        rest = problem.on_rows(rows)
        found = attempt(rest) if len(rows) >= whole.unknowns else _plainly(rest, inquiry.effort)
        vector = None if found.dependencies else found.answer
        if found.proof and len(found.witnesses) == 1 and len(rows) >= whole.unknowns + _SPARE_ROWS:
            (vector,) = found.witnesses
        if found.obstacle:
            inquiry.effort.check()
        if vector is not None:
            misfit = problem.misfit(vector)
            usual = -np.inf if rest.fits(vector) else misfit.residuals[rows].max() + _OUTLYING
            missed = np.flatnonzero(~misfit.fits & (misfit.residuals > usual))
            yield Findings(suspect_rows=problem.few_samples(missed), consensus=vector)
            return


def _plainly(problem: Problem, effort: Effort) -> Findings:
    """One pass of the lattice: with few rows, all the routes would cost five times as much."""
    equations = problem.equations.take(best_rows(problem.equations, effort))
    search = Search((problem,), equations, effort, declared_frame(problem))
    search.run()
    return Findings().including(search.report()[0], problem)


def _clean_rows(inquiry: Inquiry) -> Iterator[np.ndarray]:
    """Sets of rows, of which one should be free of errors if only a few rows have any."""
    problem, whole = inquiry.problem, inquiry.equations
    n, p = whole.rows, whole.unknowns
    if n >= _ROBUST_ROWS * p + _SPARE_ROWS:
        yield from _inliers(whole, inquiry.effort)
        if n > _FEW_ROWS:
            return
    elif n >= p + _DELETION_ROWS:
        yield from _after_deletions(whole, inquiry.effort)
        if is_barren(inquiry):
            return
    samples, bits = np.arange(n) % problem.samples, inquiry.found.bits
    needed = bits_needed.practical_bits(p, _USUAL_BITS)
    blocks = min(problem.samples, _MOST_BLOCKS, int(n * bits / min(n, p) / needed))
    if blocks > 2 and problem.samples >= _TENTH * 2:  # more blocks than bad rows leave one clean
        yield from (np.flatnonzero(samples % blocks == block) for block in range(blocks))
    groups = min(problem.samples, _GROUPS)
    if groups > 1 and (n > p or bits * (1 - 1 / groups) >= bits_needed.practical_bits(p, 2)):
        yield from (np.flatnonzero(samples % groups != group) for group in range(groups))


def _balanced(equations: Equations) -> Floats:
    """``[X | y]`` with columns of like size, and rows too, which bounds their leverage."""
    table = equations.floats()[0]
    sizes = np.abs(table)
    table /= np.maximum(np.median(sizes, axis=0), sizes.mean(axis=0) / _TENTH) + 1e-300
    table /= np.abs(table[:, :-1]).max(axis=1, keepdims=True) + 1e-300
    return table


def _after_deletions(equations: Equations, effort: Effort) -> Iterator[np.ndarray]:
    """The rows that are left when the residual collapses, as the most outlying goes each time.

    One factorisation serves all the fits: each deletion takes a direction from the residuals.
    """
    table, n, p = _balanced(equations), equations.rows, equations.unknowns
    if not np.isfinite(table).all():
        return
    space = Factorisation(table[:, :-1], effort).rotate(np.eye(n, n - p, -p), back=True)
    residual, deleted, count = table[:, -1] @ space, [], 0
    for _ in range(min(n // _TENTH + 1, (n - p) // 2)):
        effort.spend(2e-5 + 2e-9 * space.size)
        norms = np.sqrt(np.einsum("ij,ij->i", space, space))
        studentized = np.where(norms > _LEAST_SHARE, np.abs(space @ residual) / norms, 0)
        deleted.append(row := int(studentized.argmax()))
        axis, before = space[row] / norms[row], residual @ residual
        space = blas.dger(-1.0, space @ axis, axis, a=space, overwrite_a=True)
        residual -= (residual @ axis) * axis
        count = len(deleted) if residual @ residual < before / _COLLAPSE else count
    if count:
        yield np.delete(np.arange(n), deleted[:count])


def _inliers(equations: Equations, effort: Effort) -> Iterator[np.ndarray]:
    """The rows that a robust fit matches best, if the others stand out from them.

    Least absolute deviations by reweighting, then Rousseeuw's concentration steps.
    """
    rows = spread_rows(equations, max(_SAMPLED_ROWS, 2 * _ROBUST_ROWS * equations.unknowns))
    table = _balanced(equations.take(rows))
    X, y, kept = table[:, :-1], table[:, -1], len(rows) - max(1, int(len(rows) * _TRIMMED))
    weights = np.ones(len(rows))
    for turn in range(_REWEIGHTINGS + _CONCENTRATIONS if np.isfinite(table).all() else 0):
        effort.spend(1e-4 + 1e-9 * X.size * X.shape[1])
        b = lstsq(X * weights[:, None], y * weights, lapack_driver="gelsy", check_finite=False)[0]
        sizes = np.abs(y - X @ b)
        bar = np.partition(sizes, kept - 1)[kept - 1]
        weights = (
            (sizes + bar / _TENTH + 1e-300) ** -0.5
            if turn < _REWEIGHTINGS
            else 1.0 * (sizes <= bar)
        )
        weights /= weights.max()
    if weights.min() == 0 and sizes.max() > bar * 2 ** (_OUTLYING + 1):
        yield rows[np.argsort(sizes, kind="stable")[:kept]]
