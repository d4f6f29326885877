"""When the digits run out before an answer appears: stronger reduction, and enumeration."""

import itertools
import math

import numpy as np

from exactfit.evidence.findings import Findings
from exactfit.evidence.significance import significant_length
from exactfit.lattice.ball import Ball, ball, pruned_bounds
from exactfit.lattice.enumeration import NODE_WORK
from exactfit.numbers.matrix import Floats
from exactfit.routes.reduction import listing
from exactfit.routes.reduction.search import Search

_MAX_BLOCK_SIZE = 60
_TINY = 10  # up to this rank, BKZ finds no better basis than LLL has
_FEW = 24  # up to this rank, enumeration needs no more than LLL


def _region(search: Search, radius: float) -> Ball | None:
    basis = search.basis
    return ball(basis.factor(), basis.exponents, basis.rank, radius)


def _typical_length(search: Search) -> float:
    """log2 of a length that few vectors drawn from the frame of a known denominator exceed."""
    embedding = search.embedding
    if embedding.denominator is None:
        return math.inf
    return embedding.widest + math.log2(embedding.stride**2 * 1.25 * search.basis.rank) / 2


def _walk(
    search: Search, found: Findings, region: Ball, nodes: float, bounds: Floats | None
) -> None:
    """Judge the vectors that a walk meets, until they answer the problem or show it ambiguous."""
    effort = search.effort
    budget = effort.work + 6 * nodes * NODE_WORK + 0.002
    extents = listing.box_extents(search, found) if found.problem.allowed.is_finite else None
    for points in region.points(effort, 3 * nodes, bounds):
        for vector, length in listing.vectors_at(search, found, points, extents):
            if vector not in found.dependencies:
                search.judge(found, vector, length)
            if found.solution is not None:
                return
        if effort.work > budget:
            return


def hunt(search: Search, found: Findings, nodes: float) -> bool:
    """Enumerate the significant vectors: all if `nodes` suffice, and then return True."""
    own_row, rest = not search.has_targets, search.rest
    if len(rest) <= own_row or search.related:  # among dependent columns, no vector is the answer
        return True
    radius = significant_length(rest, search.embedding.cell, own_row)
    if search.box_length < radius:  # any allowed vector is significant
        radius = max(radius, _typical_length(search))
    region = _region(search, radius)
    if region is None:
        return True
    if region.expected_nodes() < nodes:
        _walk(search, found, region, nodes, None)
        return region.complete
    region.square *= 4 ** min(0.0, _typical_length(search) - radius)
    _walk(search, found, region, nodes, pruned_bounds(region, nodes))
    return False


def _hunt_in_box(search: Search, found: Findings, nodes: float) -> None:
    """Look for any allowed vector that fits, significant or not."""
    length = _typical_length(search)
    region = _region(search, length) if length < math.inf and not search.related else None
    if region is not None and region.square > 0 and len(region.lengths):
        _walk(search, found, region, nodes, pruned_bounds(region, nodes))


def _steepness(search: Search) -> float:
    """How far the profile falls, as a moment about its middle."""
    rest = search.rest
    return float(rest @ np.linspace(1, -1, len(rest)))


def deepen(search: Search, found: Findings, work: float) -> None:
    """Alternate BKZ tours of growing block size with enumerations of like cost, within `work`.

    It ends sooner with an answer, when nothing significant is left to find, or when the complete
    enumeration of a finite problem has become the cheaper way.
    """
    effort, basis = search.effort, search.basis
    start, budget = effort.work, effort.work + work
    provable = found.problem.allowed.is_finite
    block_size, cost, least, exhausted = 12, 4e-4, 0.0, False
    seeds = itertools.count(found.problem.seed << 32)
    if next(seeds) and basis.rank > _FEW:
        basis.scramble(next(seeds))
        search.assess()
    while True:
        allowance = min(max(cost / 2, least / 20), budget - effort.work)
        nodes = max(allowance / NODE_WORK, 1000)
        exhausted = exhausted or hunt(search, found, nodes)
        if exhausted and provable and basis.rank > _FEW and len(found.fitting) < 2:
            _hunt_in_box(search, found, nodes)
        if found.has_answer or effort.work + 2 * cost > budget:
            return
        if provable:
            proof_cost = listing.proof_nodes(search, found) * NODE_WORK
            if proof_cost < min(8 * cost + 0.002, budget - effort.work):
                return
        if basis.rank <= _TINY:
            return
        if exhausted and not (provable and basis.rank > _FEW and len(found.fitting) < 2):
            return
        effort.report("searching deeper", effort.share_used(start, budget))
        before, steepness = effort.work, _steepness(search)
        basis.reduce(deep_passes=1, block_size=block_size)
        search.assess()
        cost = effort.work - before
        if _steepness(search) > 0.997 * steepness:  # this block size has given what it can
            if block_size < min(_MAX_BLOCK_SIZE, basis.rank):
                block_size += 4 if block_size < 20 else 2
            elif exhausted:
                return
            else:
                basis.scramble(next(seeds))
                block_size, least = 20, least + cost


def find_witnesses(search: Search, found: Findings) -> None:
    """Try the short vectors at hand, which show it when very many vectors fit."""
    basis = search.basis
    count = min(basis.rank, 8)
    rows = np.eye(basis.rank)[np.argsort(basis.lengths[: basis.rank])[:count]]
    if search.has_targets:
        rows = np.vstack([0 * rows[:1], rows, -rows])
    wanted = 2 if found.problem.allowed.is_boxed else 1
    for vector, length in listing.vectors_at(search, found, rows):
        if len(found.fitting) >= wanted:
            return
        found.offer(vector)
        if vector in found.fitting and len(search.rest):
            found.chances.setdefault(vector, found.chance_of(vector, search.chance(vector, length)))
