"""Complete enumerations: every allowed vector that fits. docs/verdicts.md has the proof."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from exactfit.evidence.findings import Findings, Proof
from exactfit.lattice import limbs
from exactfit.lattice.ball import Ball, proved_ball
from exactfit.lattice.certificate import certificate
from exactfit.lattice.enumeration import NODE_WORK, log2_ball
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2_norm
from exactfit.numbers.matrix import Floats
from exactfit.routes.inquiry import can_report
from exactfit.routes.reduction.frames import proof_frame
from exactfit.routes.reduction.search import Search

_POINT_WORK, _TEST_WORK = 4e-7, 3e-5
FEW_NODES = 30_000  # a walk that takes well under a millisecond
_TIDYING_WORK = 0.05  # nominal seconds for making sure of the simplest, once enough are listed
_SMALL_WALK = 30  # up to this rank, a walk that cannot finish may still meet witnesses
_ENUMERABLE = 60  # up to this many unknowns, a proof is worth a lattice of its own
_FEW_DENOMINATORS = 16


def _target_row(search: Search, problem: Problem) -> int | None:
    return problem.target if search.has_targets else None


def box_extents(search: Search, problem: Problem) -> Floats:
    """log2 of a bound on each coordinate of every allowed vector that fits."""
    ends = proof_frame(problem) or []
    return search.embedding.extents(ends, problem.prior.max_denominator or 1, problem.target)


def vectors_at(
    search: Search, problem: Problem, points: Floats, extents: Floats | None = None
) -> Iterator[tuple[Vector, float]]:
    """The vectors at these coordinates, less those beyond `extents`, with log2 of their lengths."""
    basis, target = search.basis, _target_row(search, problem)
    rows = basis.combine(points, target)
    floats, exponents, lengths = limbs.approximate(rows, basis.weights)
    search.effort.spend(len(points) * _POINT_WORK * (1 + basis.rank / 8))
    inside = np.ones(len(rows), bool)
    if extents is not None and not exponents.any():  # longer rows have lost their low limbs
        inside = (
            np.log2(np.abs(floats[:, : len(extents)])) + exponents[:, None] <= extents + 1e-9
        ).all(axis=1)
    coordinates = limbs.to_integers(rows[inside, :, : basis.rank]).tolist()
    for point, length in zip(coordinates, lengths[inside].tolist(), strict=True):
        search.effort.spend(_TEST_WORK + search.embedding.testing_work(length))
        yield search.embedding.decode(point, target is not None), length


def _tighten(search: Search, problem: Problem) -> None:
    """Weigh the residuals as suits a proof, feeding no more digits than it needs."""
    embedding, basis = search.embedding, search.basis
    while True:
        extents = box_extents(search, problem)
        radius = log2_norm(extents)
        gap = radius + 1.5 - basis.profile[search.related :].min(initial=math.inf)
        needed = gap * basis.rank / search.equations.rows
        sizes = [max(abs(low or 0), abs(high or 0)) for low, high in problem.ranges]
        q = problem.prior.denominator
        times = 1 if q else problem.prior.max_denominator or 1
        misfit = search.equations.misfit(
            [times * size for size in sizes], q or times, problem.target
        )
        # A residual at its tolerance should weigh as much as an unknown at its bound.
        typical = max(0.0, log2_norm(extents[: basis.rank]) - math.log2(basis.rank) / 2)
        crowding = max(0.0, math.log2(search.equations.rows / basis.rank) / 2)
        goals = np.minimum(
            typical - crowding - misfit.tolerances, embedding.grid_weights + typical + 12
        )
        if gap < 0 and not (search.related and (goals < embedding.row_weights).any()):
            return
        weights = basis.weights
        left = embedding.aim(goals)
        if left and gap >= 0:
            search.step(min(left, max(basis.safe_step, int(needed))))
        elif np.array_equal(weights, basis.weights):
            basis.reduce(deep_passes=1)
            return


def proof_nodes(search: Search, problem: Problem) -> float:
    """About how many nodes the complete enumeration takes."""
    region = proved_region(search, problem, log2_norm(box_extents(search, problem)))
    return math.inf if region is None else region.expected_nodes()


def proved_region(search: Search, problem: Problem, radius: float) -> Ball | None:
    """A ball whose walk meets every vector of the target's lattice up to this length."""
    checked = certificate(search.basis, _target_row(search, problem))
    return None if checked is None else proved_ball(checked, search.basis.rank, radius)


def _list_within_box(
    search: Search, problem: Problem, known: frozenset[Vector], work: float
) -> Iterator[Findings]:
    """List the allowed vectors that fit, as far as `work` goes; with a proof if that is all.

    Balls of growing radius meet the short vectors first, so that a problem with very many
    solutions still yields witnesses.
    """
    _tighten(search, problem)
    effort, extents, fitting = search.effort, box_extents(search, problem), set(known)
    whole = proved_region(search, problem, log2_norm(extents))
    if whole is None:
        return
    budget, wanted = effort.work + work, max(2, problem.max_candidates)
    size, square, is_complete = max(1, len(whole.lengths)), whole.square, False
    if whole.expected_nodes() > FEW_NODES:  # begin with a ball of about 32 points
        square = min(square, 4 ** ((whole.profile.sum() - log2_ball(size) + 5) / size))
    try:
        while not is_complete:
            part = Ball(whole.mu, whole.lengths, whole.target, square, whole.rank)
            if has_enough := len(fitting) >= wanted:
                budget = min(budget, effort.work + _TIDYING_WORK)
            is_too_long = effort.work + part.expected_nodes() * NODE_WORK / 4 > budget
            if is_too_long and (size > _SMALL_WALK or has_enough):
                return
            for points in part.points(effort, (budget - effort.work) / NODE_WORK):
                met = (vector for vector, _ in vectors_at(search, problem, points, extents))
                fitting.update(v for v in met if v not in fitting and problem.is_solved_by(v))
                if len(fitting) >= wanted:
                    budget = min(budget, effort.work + _TIDYING_WORK)
                if effort.work > budget or not can_report(len(fitting), problem, effort):
                    return
            if not part.complete:
                return
            is_complete, square = (
                square == whole.square,
                min(whole.square, square * 4 ** (4 / size)),
            )
    finally:
        listed = frozenset(fitting)
        yield Findings(
            problem.target, witnesses=listed, proof=Proof(listed) if is_complete else None
        )


def list_allowed(
    search: Search, problem: Problem, found: Findings, work: float
) -> Iterator[Findings]:
    """List the vectors of a finite allowed set that fit; with a proof if `work` suffices."""
    prior, is_small = problem.prior, search.basis.rank <= _ENUMERABLE
    largest = prior.max_denominator or 1
    denominators: Sequence[int | None] = [prior.denominator]
    if is_small and prior.denominator is None and largest <= _FEW_DENOMINATORS:
        # Every denominator up to the largest divides one in the upper half.
        denominators = range(largest // 2 + 1, largest + 1)
    elif not is_small or search.frame == proof_frame(problem):
        yield from _list_within_box(search, problem, found.witnesses, work)
        return
    proofs = []
    for denominator in denominators:
        for part in _list_over(denominator, search, problem, work / len(denominators)):
            proofs += [part.proof] if part.proof else []
            yield Findings(problem.target, witnesses=part.witnesses)
    if len(proofs) == len(denominators):
        listed = frozenset().union(*(proof.vectors for proof in proofs))
        yield Findings(problem.target, proof=Proof(listed))


def _list_over(
    denominator: int | None, search: Search, problem: Problem, work: float
) -> Iterator[Findings]:
    """List what fits over this denominator, on a lattice of its own."""
    prior = replace(problem.prior, denominator=denominator, bounds=problem.box)
    part, equations = replace(problem.alone(), prior=prior), search.equations
    if part.is_empty:
        yield Findings(proof=Proof())
        return
    if equations.targets > 1:
        equations = equations.take(targets=[problem.target])
    prover = Search([part], equations, search.effort, proof_frame(part))
    prover.basis.reduce()
    yield from _list_within_box(prover, part, frozenset(), work)
