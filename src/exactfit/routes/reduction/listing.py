"""Complete enumerations: every allowed vector that fits. docs/verdicts.md has the proof."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from exactfit.evidence.findings import Findings
from exactfit.lattice import limbs
from exactfit.lattice.ball import Ball, proved_ball
from exactfit.lattice.certificate import certificate
from exactfit.lattice.enumeration import NODE_WORK, log2_ball
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2_norm
from exactfit.numbers.matrix import Floats
from exactfit.routes.reduction.frames import box_frame
from exactfit.routes.reduction.search import Search

_POINT_WORK, _TEST_WORK = 4e-7, 3e-5
FEW_NODES = 30_000
_ENUMERABLE = 60  # up to this many unknowns, a proof is worth a lattice of its own
_FEW_DENOMINATORS = 16


def _target_row(search: Search, found: Findings) -> int | None:
    return found.target if search.has_targets else None


def box_extents(search: Search, found: Findings) -> Floats:
    """log2 of a bound on each coordinate of every allowed vector that fits."""
    allowed = found.problem.allowed
    ends = box_frame(allowed) or []
    return search.embedding.extents(ends, allowed.max_denominator or 1, found.target)


def vectors_at(
    search: Search, found: Findings, points: Floats, extents: Floats | None = None
) -> Iterator[tuple[Vector, float]]:
    """The vectors at these coordinates, less those beyond `extents`, with log2 of their lengths."""
    basis, target = search.basis, _target_row(search, found)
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
        search.effort.spend(_TEST_WORK)
        yield search.embedding.decode(point, target is not None), length


def _tighten(search: Search, found: Findings) -> None:
    """Weigh the residuals as suits a proof, feeding no more digits than it needs."""
    embedding, basis = search.embedding, search.basis
    while True:
        extents = box_extents(search, found)
        radius = log2_norm(extents)
        gap = radius + 1.5 - basis.profile[search.related :].min(initial=math.inf)
        needed = gap * basis.rank / search.equations.rows
        sizes = [max(abs(low or 0), abs(high or 0)) for low, high in found.problem.allowed.ranges()]
        q = found.problem.allowed.denominator
        times = 1 if q else found.problem.allowed.max_denominator or 1
        misfit = search.equations.misfit([times * size for size in sizes], q or times, found.target)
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


def proof_nodes(search: Search, found: Findings) -> float:
    """About how many nodes the complete enumeration takes."""
    region = proved_region(search, found, log2_norm(box_extents(search, found)))
    return math.inf if region is None else region.expected_nodes()


def proved_region(search: Search, found: Findings, radius: float) -> Ball | None:
    """A ball whose walk meets every vector of the target's lattice up to this length."""
    checked = certificate(search.basis, _target_row(search, found))
    return None if checked is None else proved_ball(checked, search.basis.rank, radius)


def _list_within_box(search: Search, found: Findings, work: float) -> None:
    """List the allowed vectors that fit, as far as `work` goes; `complete` tells if that is all.

    Balls of growing radius meet the short vectors first, so that a problem with very many
    solutions still yields witnesses.
    """
    effort, extents = search.effort, box_extents(search, found)
    whole = proved_region(search, found, log2_norm(extents))
    if whole is None:
        return
    budget, wanted = effort.work + work, max(2, found.problem.max_candidates)
    size = max(1, len(whole.lengths))
    square = whole.square
    if whole.expected_nodes() > FEW_NODES:
        square = min(square, 4 ** ((whole.profile.sum() - log2_ball(size) + 5) / size))
    while True:
        part = Ball(whole.mu, whole.lengths, whole.target, square, whole.rank)
        cost = part.expected_nodes() * NODE_WORK
        if len(found.fitting) >= wanted:  # the rest only makes sure of the simplest
            budget = min(budget, effort.work + 0.05)
        if effort.work + cost / 4 > budget and (size > 30 or len(found.fitting) >= wanted):
            return
        for points in part.points(effort, (budget - effort.work) / NODE_WORK):
            for vector, _ in vectors_at(search, found, points, extents):
                found.offer(vector)
            if len(found.fitting) >= wanted:
                budget = min(budget, effort.work + 0.05)
            if effort.work > budget:
                return
        if square == whole.square or not part.complete:
            found.complete = part.complete
            return
        square = min(whole.square, square * 4 ** (4 / size))


def list_allowed(search: Search, found: Findings, work: float) -> None:
    """List the vectors of a finite allowed set that fit; `complete` tells if `work` sufficed."""
    allowed, is_small = found.problem.allowed, search.basis.rank <= _ENUMERABLE
    largest = allowed.max_denominator or 1
    if is_small and allowed.denominator is None and largest <= _FEW_DENOMINATORS:
        # Every denominator up to the largest divides one in the upper half.
        upper = range(largest // 2 + 1, largest + 1)
        outcomes = [_list_over(q, search, found, work / len(upper)) for q in upper]
        found.complete = all(outcomes)
    elif is_small and search.frame != box_frame(allowed):
        found.complete = _list_over(allowed.denominator, search, found, work)
    else:
        _tighten(search, found)
        _list_within_box(search, found, work)


def _list_over(denominator: int | None, search: Search, found: Findings, work: float) -> bool:
    """List what fits over this denominator, on a lattice of its own; return whether that is all."""
    whole, equations = found.problem.only(found.target), search.equations
    part = Findings(replace(whole, allowed=replace(whole.allowed, denominator=denominator)))
    if part.problem.allowed.is_empty:
        return True
    if equations.targets > 1:
        equations = equations.take(targets=[found.target])
    prover = Search(equations, [part], search.effort, box_frame(part.problem.allowed))
    prover.basis.reduce()
    _tighten(prover, part)
    _list_within_box(prover, part, work)
    found.fitting |= part.fitting
    return part.complete
