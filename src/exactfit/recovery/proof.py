"""Complete enumerations: every allowed vector that fits, or a height below which none does."""

import math
from collections.abc import Iterator

import numpy as np

from exactfit.lattice import limbs
from exactfit.lattice.ball import Ball, proved_ball
from exactfit.lattice.certificate import Certificate, certificate
from exactfit.lattice.enumeration import NODE_WORK, log2_ball
from exactfit.numbers.matrix import Floats
from exactfit.recovery.allowed import Vector
from exactfit.recovery.embedding import log2_norm
from exactfit.recovery.findings import Findings
from exactfit.recovery.search import Search

_POINT_WORK, _TEST_WORK = 4e-7, 3e-5
_FEW_NODES = 30_000


def _passenger(search: Search, found: Findings) -> int | None:
    return found.target if len(search.basis.rows) > search.basis.rank else None


def box_extents(search: Search, found: Findings) -> Floats:
    """log2 of a bound on each coordinate of every allowed vector that fits."""
    allowed = found.problem.allowed
    ends = [(low or 0, high or 0) for low, high in allowed.ranges()]
    return search.embedding.extents(ends, allowed.max_denominator or 1, found.target)


def vectors_at(
    search: Search, found: Findings, points: Floats, extents: Floats | None = None
) -> Iterator[tuple[Vector, float]]:
    """The vectors at these coordinates, less those beyond `extents`, with log2 of their lengths."""
    basis, passenger = search.basis, _passenger(search, found)
    rows = basis.combine(points, passenger)
    floats, exponents, lengths = limbs.approximate(rows, basis.weights)
    search.effort.spend(len(points) * _POINT_WORK * (1 + basis.rank / 8))
    inside = np.ones(len(rows), bool)
    if extents is not None:
        inside = (
            np.log2(np.abs(floats[:, : len(extents)])) + exponents[:, None] <= extents + 1e-9
        ).all(axis=1)
    coordinates = limbs.to_integers(rows[inside, :, : basis.rank]).tolist()
    for point, length in zip(coordinates, lengths[inside].tolist(), strict=True):
        search.effort.spend(_TEST_WORK)
        yield search.embedding.decode(point, passenger is not None), length


def tighten(search: Search, found: Findings) -> None:
    """Weigh the residuals as suits a proof, feeding no more digits than it needs."""
    embedding, basis = search.embedding, search.basis
    if not search.implied:
        return
    for _ in range(100_000):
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
    region = _region(search, found, log2_norm(box_extents(search, found)))
    return math.inf if region is None else region.expected_nodes()


def _region(search: Search, found: Findings, radius: float) -> Ball | None:
    checked = certificate(search.basis, _passenger(search, found)) if search.implied else None
    return None if checked is None else proved_ball(checked, search.basis.rank, radius)


def list_all(search: Search, found: Findings, work: float) -> None:
    """List the allowed vectors that fit, as far as `work` goes; `complete` tells if that is all.

    Balls of growing radius meet the short vectors first, so that a problem with very many
    solutions still yields witnesses.
    """
    effort, extents = search.effort, box_extents(search, found)
    whole = _region(search, found, log2_norm(extents))
    if whole is None:
        return
    budget, wanted = effort.work + work, max(2, found.problem.max_candidates)
    size = max(1, len(whole.lengths))
    square = whole.square
    if whole.expected_nodes() > _FEW_NODES:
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


def prove_height(search: Search, found: Findings, checked: Certificate | None) -> None:
    """Set the height up to which nothing fits, the solution apart."""
    if (
        checked is None
        or not search.implied
        or len(found.dependencies) > (not search.equations.targets)
    ):
        return
    basis, embedding = search.basis, search.embedding
    passenger, known = _passenger(search, found), found.solution
    if passenger is None:
        skipped = known is not None and basis.rank > 1 and embedding.row(0) == known
        clear = float(checked.profile[int(skipped) :].min())
    else:
        # Two vectors of one coset cannot both be shorter than half of every lattice vector.
        clear, length = float(checked.profile.min()) - 1, basis.lengths[basis.rank + passenger]
        inside = [embedding.row(basis.rank + passenger)]
        if length + 0.01 < clear:
            clear += math.log2(2 - 2 ** (length + 0.01 - clear))
        else:
            region = _region(search, found, clear)
            if region is None:
                return
            batches = list(region.points(search.effort, _FEW_NODES))
            inside = [
                vector for points in batches for vector, _ in vectors_at(search, found, points)
            ]
            if not region.complete:
                return
        if any(vector != known and found.fits(vector) for vector in inside):
            return
    # The extents of the box of height h are at most h times those of the box of height 1.
    ends = [(-1, 1)] * search.equations.unknowns
    found.height = power_of_two(clear - log2_norm(embedding.extents(ends, 1, found.target)) - 1e-6)


def power_of_two(exponent: float) -> int:
    """A whole number just below 2^exponent."""
    shift = max(0, math.floor(exponent) - 40)
    return math.floor(2.0 ** (exponent - shift)) << shift
