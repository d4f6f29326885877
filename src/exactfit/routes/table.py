"""Which routes to take for a problem: the cheapest that can settle it comes first."""

import math
from dataclasses import replace

import numpy as np

from exactfit.evidence.findings import Findings
from exactfit.lattice.basis import OutOfPrecision
from exactfit.model.linear import best_rows
from exactfit.model.prior import Allowed
from exactfit.model.problem import Problem
from exactfit.model.propagation import close_open_sides
from exactfit.routes.elimination import MAX_RANK, by_shrinking
from exactfit.routes.exact import by_exact_algebra, has_no_solution
from exactfit.routes.reduction.deepening import deepen, find_witnesses
from exactfit.routes.reduction.frames import box_frame, other_frames
from exactfit.routes.reduction.height import prove_heights
from exactfit.routes.reduction.listing import list_allowed
from exactfit.routes.reduction.search import Search
from exactfit.routes.rounding import by_rounding
from exactfit.routes.second_looks import find_corrupt_row, look_through_noise, misses_along_a_column
from exactfit.runtime.effort import Effort, OutOfTime

_SMALL = 12  # up to this many unknowns, the lattice is as quick as least squares
_PROVABLE = 160  # up to this many, bounds are worth the full lattice, which alone gives proofs
_MAX_FLAT_RANK = (
    1500  # with a row for each unknown, the profile does not fall, and only time limits
)
_BOUNDED_WORK, _PROOF_WORK = 0.6, 0.02  # nominal seconds


def investigate(problem: Problem, effort: Effort, work: float | None = None) -> Findings:
    """All that can be learnt about a problem with at most one target.

    Under a time limit the deep search goes on until the time is up. Without one it ends after
    `work` nominal seconds, or by default after a few times the work of the plain search.
    """
    return _investigate(problem, effort, work, effort.deadline is not None)


def attempt(problem: Problem, effort: Effort, work: float | None = None) -> Findings:
    """`investigate` to a fixed depth even under a time limit, to leave time for other searches."""
    return _investigate(problem, effort, work, False)


def _investigate(
    problem: Problem, effort: Effort, work: float | None, is_endless: bool
) -> Findings:
    found = Findings(replace(problem, allowed=close_open_sides(problem.allowed, problem.equations)))
    equations = problem.equations
    try:
        found.complete = found.problem.allowed.is_empty
        if not (found.complete or _by_shortcuts(found, effort)):
            _by_lattice(found, problem.allowed, effort, work, is_endless)
        _vet_near(found, effort)
    except OutOfTime:
        found.timed_out = True
    except OutOfPrecision:
        found.near = None
        found.obstacle = "the reduced lattice spans more than float64 can resolve"
    if found.kernel and not (equations.targets or found.dependencies):
        found.solution, found.dependencies = found.start, found.kernel
    return found


def _vet_near(found: Findings, effort: Effort) -> None:
    """Withdraw a near fit whose misfit is no noise, as it lies in some columns or a few rows."""
    if found.near is None or found.solution is not None:
        return
    near, misfit = found.near, found.misfit(found.near)
    found.near = None  # until it has passed
    if found.partial or misses_along_a_column(found, near):
        return
    good = misfit.fits & (
        misfit.residuals < misfit.residuals[~misfit.fits].max(initial=-np.inf) - 10
    )
    if 2 * good.sum() >= len(good):  # the evidence of these rows must not pay for the others
        rest = found.problem.equations.take(np.flatnonzero(good))
        alone = attempt(replace(found.problem, equations=rest, errors_declared=True), effort, 0)
        if alone.solution != near or alone.dependencies:
            found.suspect(np.flatnonzero(~misfit.fits))
            return
    found.near = near


def investigate_together(problem: Problem, effort: Effort) -> list[Findings]:
    """The work that several targets can share. Those left unsettled need `investigate`."""
    findings = [Findings(problem, target) for target in range(len(problem.targets))]
    equations, allowed = problem.equations, problem.allowed
    try:
        if equations.rows >= equations.unknowns:
            by_rounding(findings, effort)
        elif allowed.denominator and equations.unknowns <= MAX_RANK and not allowed.is_empty:
            search = Search(equations, findings, effort, box_frame(allowed))
            search.run()
            _prove(search, [found for found in findings if found.solution is not None], _PROOF_WORK)
    except (OutOfTime, OutOfPrecision):
        pass  # `investigate` meets the same obstacle, and reports it
    return findings


def _by_shortcuts(found: Findings, effort: Effort) -> bool:
    """The routes that spare rows open. Returns whether the full lattice has nothing to add."""
    equations, allowed = found.problem.equations, found.problem.allowed
    n, p = equations.rows, equations.unknowns
    if equations.targets and n >= p:
        if p > _SMALL or (n > 1000 and not equations.is_exact):
            by_rounding([found], effort)
        if equations.is_exact and not found.complete:
            by_exact_algebra(found, effort)
    elif equations.targets and not (allowed.is_finite and p <= _PROVABLE):
        by_shrinking(found, effort)
    if found.complete or (found.has_answer and not (allowed.is_finite and p <= _PROVABLE)):
        return True
    if p > (limit := MAX_RANK if n < p else _MAX_FLAT_RANK):
        found.obstacle = f"a lattice takes up to {limit:,} unknowns, and the rows leave more"
    return bool(found.obstacle)


def _by_lattice(
    found: Findings, declared: Allowed, effort: Effort, work: float | None, is_endless: bool
) -> None:
    problem, whole, allowed = found.problem, found.problem.equations, found.problem.allowed
    rows, start, equations = best_rows(whole, effort), effort.work, whole
    if len(rows) < whole.rows:
        equations = whole.take(rows)
        found.held_out_rows = problem.samples - len(np.unique(rows % problem.samples))
    search = Search(equations, [found], effort, box_frame(declared))
    # Weights beyond the errors help the search, but would spoil the height.
    search.run(at_errors=lambda: prove_heights(search, [found]))
    plain = effort.work - start
    for frame in [] if found.has_answer else other_frames(declared, allowed, found.bits):
        again = Search(equations, [found], effort, frame)
        again.run()
        search = again if found.has_answer or frame is not None else search
    if not found.has_answer and whole.targets:
        look_through_noise(found, search)
    proof_work = _BOUNDED_WORK if found.dependencies else max(plain, _PROOF_WORK)
    if not found.has_answer:
        find_witnesses(search, found)
        is_ambiguous = allowed.is_boxed and len(found.fitting) > 1
        if not is_ambiguous:
            find_corrupt_row(found, rows, search.bits, effort)
        if is_endless and not (is_ambiguous or found.suspect_rows):
            work = math.inf
        elif work is None:
            floor = _BOUNDED_WORK if allowed.is_finite else min(0.5, 6 * plain + 0.002)
            work = max(start + 5 * plain - effort.work, plain / 2, floor)
        budget = effort.work + work
        deepen(search, found, work)
        if not found.has_answer:
            proof_work = max(budget - effort.work, _PROOF_WORK)
    _prove(search, [found], proof_work)
    if (
        whole.is_exact
        and whole.targets
        and not (found.complete or found.has_answer or found.fitting)
    ):
        found.complete = has_no_solution(found)


def _prove(search: Search, findings: list[Findings], work: float) -> None:
    """List all that fits where the allowed set is finite, and else prove a height."""
    for found in findings if search.problem.allowed.is_finite else ():
        list_allowed(search, found, work)
    prove_heights(search, [found for found in findings if not found.complete])
