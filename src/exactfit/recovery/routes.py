"""Which routes to take for a problem: the cheapest that can settle it comes first."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from exactfit.lattice.basis import OutOfPrecision
from exactfit.lattice.certificate import certificate
from exactfit.lattice.effort import Effort, OutOfTime
from exactfit.recovery import demand, proof
from exactfit.recovery.deepening import deepen, find_witnesses
from exactfit.recovery.embedding import Frame
from exactfit.recovery.equations import Equations
from exactfit.recovery.exact import by_exact_algebra, has_no_solution
from exactfit.recovery.findings import Findings
from exactfit.recovery.linear import best_rows, compress
from exactfit.recovery.problem import Problem
from exactfit.recovery.propagation import close_open_sides
from exactfit.recovery.rounding import by_rounding
from exactfit.recovery.search import FINE_BITS, Search
from exactfit.recovery.shrinking import MAX_RANK, by_shrinking

_SMALL = 12  # up to this many unknowns, the lattice is as quick as least squares
_PROVABLE = 160  # up to this many, bounds are worth the full lattice, which alone gives proofs
_ENUMERABLE = 60  # up to this many, a proof is worth a lattice of its own
_FEW_DENOMINATORS = 16
_BOUNDED_WORK, _PROOF_WORK = 0.6, 0.02


def investigate(problem: Problem, effort: Effort, work: float | None = None) -> Findings:
    """All that can be learnt about a problem with at most one target.

    `work` replaces the default budget of the deep search, in nominal seconds.
    """
    declared = problem.allowed
    found = Findings(replace(problem, allowed=close_open_sides(declared, problem.equations)))
    try:
        if _is_empty(found):
            found.complete = True
        else:
            _take_routes(found, problem, effort, work)
    except OutOfTime:
        found.timed_out = True
    except OutOfPrecision:
        found.obstacle = "the reduced lattice spans more than float64 can resolve"
    return found


def investigate_together(problem: Problem, effort: Effort) -> list[Findings]:
    """The work that several targets can share. Those left unsettled need `investigate`."""
    findings = [Findings(problem, target) for target in range(len(problem.targets))]
    equations = problem.equations
    try:
        if equations.rows >= equations.unknowns:
            by_rounding(findings, effort)
        elif (
            problem.allowed.denominator
            and equations.unknowns <= MAX_RANK
            and not _is_empty(findings[0])
        ):
            search = Search(equations, findings, effort, _declared_frame(problem))
            search.run()
            _prove(search, [found for found in findings if found.solution is not None], _PROOF_WORK)
    except (OutOfTime, OutOfPrecision):
        pass  # `investigate` meets the same obstacle, and reports it
    return findings


def _is_empty(found: Findings) -> bool:
    allowed = found.problem.allowed
    return bool(allowed.low) and any(
        low is not None and high is not None and low > high for low, high in allowed.ranges()
    )


def _take_routes(found: Findings, declared: Problem, effort: Effort, work: float | None) -> None:
    equations, allowed = found.problem.equations, found.problem.allowed
    n, p = equations.rows, equations.unknowns
    if equations.targets and n >= p:
        if p > _SMALL or (n > 1000 and not equations.is_exact):
            by_rounding([found], effort)
        if equations.is_exact and not found.complete:
            by_exact_algebra(found, effort)
        if found.complete or (found.solution is not None and not allowed.is_finite):
            return
    if equations.targets and not (allowed.is_finite and p <= _PROVABLE):
        by_shrinking(found, effort)
        if found.solution is not None or found.near is not None:
            return
    if p > MAX_RANK and n < p:
        found.obstacle = (
            f"a lattice can take {MAX_RANK} unknowns, and the spare rows do not leave so few"
        )
        return
    _by_lattice(found, declared, effort, work)
    if found.partial and found.solution is None:
        found.near = None  # the misfit lies along some columns, so it is no noise
    if found.kernel and not (equations.targets or found.dependencies):
        found.solution, found.dependencies = found.start, found.kernel
    unexplained = not (found.is_settled or found.near or found.fitting)
    if unexplained and equations.is_exact and equations.targets:
        found.complete = has_no_solution(found)


def _declared_frame(problem: Problem) -> Frame | None:
    if not problem.allowed.is_boxed:
        return None
    return Frame(tuple((low or 0, high or 0) for low, high in problem.allowed.ranges()))


def _other_frames(declared: Problem, found: Findings) -> Iterator[Frame | None]:
    """What to try when the frame of the declared bounds, or the lack of one, has failed."""
    first, p = _declared_frame(declared), declared.equations.unknowns
    if first is not None:
        if not first.is_plain:
            yield None  # loose bounds may be far off centre
    elif declared.allowed.low:
        # Open sides close where the digits would run out anyway.
        reach = 2 * proof.power_of_two(max(demand.reachable_log2_height(p, found.bits), 0) + 0.5)
        ends = []
        for (low, high), (least, most) in zip(
            declared.allowed.ranges(), found.problem.allowed.ranges(), strict=True
        ):
            if low is not None and high is None:
                high = low + reach if most is None else min(most, low + reach)
            elif low is None and high is not None:
                low = high - reach if least is None else max(least, high - reach)
            ends.append((-reach // 2, reach // 2) if low is None or high is None else (low, high))
        yield Frame(tuple(ends))


def _by_lattice(found: Findings, declared: Problem, effort: Effort, work: float | None) -> None:
    whole, allowed = found.problem.equations, found.problem.allowed
    rows, start = best_rows(whole, effort), effort.work
    equations = whole if len(rows) == whole.rows else whole.take(rows)
    found.held_out_rows = (
        found.problem.samples - len(np.unique(rows % found.problem.samples))
        if equations is not whole
        else 0
    )
    frame = _declared_frame(declared)
    search = Search(equations, [found], effort, frame)
    search.run()
    plain = effort.work - start
    for other in () if found.solution or found.near else _other_frames(declared, found):
        again = Search(equations, [found], effort, other)
        again.run()
        search = again if found.solution or other is not None else search
    if found.solution is None and found.near is None and whole.targets:
        _look_through_noise(found, search, frame)
    if found.solution is None and found.near is None:
        find_witnesses(search, found)
        if work is None:
            floor = _BOUNDED_WORK if allowed.is_finite else min(0.5, 6 * plain + 0.002)
            is_open = effort.deadline is not None and not (
                allowed.is_boxed and len(found.fitting) > 1
            )
            work = math.inf if is_open else max(3 * plain, floor)
        budget = effort.work + work
        deepen(search, found, work)
        if found.solution is None:
            _prove(search, [found], max(budget - effort.work, _PROOF_WORK))
            if found.near is None and not (found.fitting and allowed.is_boxed):
                _find_corrupt_row(found, rows, search.bits, effort)
            return
    _prove(search, [found], max(plain, _PROOF_WORK) if found.dependencies == [] else _BOUNDED_WORK)


def _look_through_noise(found: Findings, search: Search, frame: Frame | None) -> None:
    """Try again in small steps, and on all the rows at once, for a fit that noise has hidden."""
    whole, effort = found.problem.equations, search.effort
    if not found.problem.errors_declared and search.coarsest > FINE_BITS:
        _retry(found, search.equations, effort, frame, implied=True)
    if whole.rows > whole.unknowns and not (found.near or found.suspect_rows or whole.is_exact):
        compressed = compress(whole, effort)
        if compressed is not None:
            found.scatter = compressed[1]
            _retry(found, compressed[0], effort, frame, implied=False)


def _retry(
    found: Findings, equations: Equations, effort: Effort, frame: Frame | None, implied: bool
) -> None:
    """Search in small steps, without losing what the first search has learnt."""
    fresh = Findings(found.problem)
    Search(equations, [fresh], effort, frame, implied).run(fine=True)
    found.suspect_rows = found.suspect_rows or fresh.suspect_rows
    found.bits = max(found.bits, fresh.bits) if implied else fresh.bits
    answer = fresh.solution or fresh.near
    if (answer is not None and not found.kernel) or fresh.near is not None:
        found.solution, found.near, found.trace = fresh.solution, fresh.near, fresh.trace
        found.dependencies = found.dependencies or fresh.dependencies
        found.chances.update(fresh.chances)
        found.fitting |= fresh.fitting
        found.held_out_rows *= implied


def _prove(search: Search, findings: list[Findings], work: float) -> None:
    """List all that fits where the allowed set is finite, and else prove a height."""
    allowed, is_small = search.problem.allowed, search.basis.rank <= _ENUMERABLE
    for found in findings if allowed.is_finite else ():
        largest = allowed.max_denominator or 1
        if allowed.denominator is None and largest <= _FEW_DENOMINATORS and is_small:
            # Every denominator up to the largest divides one in the upper half.
            upper = range(largest // 2 + 1, largest + 1)
            found.complete = all([_list_over(q, search, found, work / len(upper)) for q in upper])
        elif is_small and search.frame != _declared_frame(search.problem):
            found.complete = _list_over(allowed.denominator, search, found, work)
        else:
            proof.tighten(search, found)
            proof.list_all(search, found, work)
    if unproved := [found for found in findings if not found.complete]:
        checked = certificate(search.basis)
        for found in unproved:
            proof.prove_height(search, found, checked)


def _list_over(denominator: int | None, search: Search, found: Findings, work: float) -> bool:
    """List what fits over this denominator, on a lattice of its own; return whether that is all."""
    whole = found.problem.only(found.target)
    part = Findings(replace(whole, allowed=replace(whole.allowed, denominator=denominator)))
    if _is_empty(part):
        return True
    equations = (
        search.equations.take(targets=[found.target])
        if search.equations.targets > 1
        else search.equations
    )
    prover = Search(equations, [part], search.effort, _declared_frame(part.problem))
    prover.basis.reduce()
    proof.tighten(prover, part)
    proof.list_all(prover, part, work)
    found.fitting |= part.fitting
    return part.complete


def _find_corrupt_row(found: Findings, used: np.ndarray, bits: float, effort: Effort) -> None:
    """Leave out a quarter of the searched rows at a time, and see whom a fit of the rest misses."""
    problem, whole = found.problem, found.problem.equations
    samples = np.unique(used % problem.samples)
    groups = min(len(samples), 4)
    too_few = bits * (1 - 1 / groups) < demand.practical_bits(whole.unknowns, 2)
    if found.suspect_rows or found.dependencies or not whole.targets or groups < 2 or too_few:
        return
    for group in range(groups):
        others = np.flatnonzero(
            ~np.isin(np.arange(whole.rows) % problem.samples, samples[group::groups])
        )
        rest = whole.take(others)
        fresh = Findings(replace(problem, equations=rest, errors_declared=True))
        Search(rest.take(best_rows(rest, effort)), [fresh], effort).run()
        if fresh.solution is not None and not fresh.dependencies:
            found.suspect(np.flatnonzero(~found.misfit(fresh.solution).fits))
            return
