"""When the digits run out before an answer appears: stronger reduction, and enumeration."""

import itertools
import math

import numpy as np

from exactfit.lattice.ball import Ball, ball
from exactfit.lattice.enumeration import NODE_WORK, log2_ball
from exactfit.lattice.pruning import hopeful_bounds
from exactfit.numbers.matrix import Floats
from exactfit.routes.reduction import listing
from exactfit.routes.reduction.counting import significant_length
from exactfit.routes.reduction.search import Search

_MAX_BLOCK_SIZE = 60
_TINY = 10  # up to this rank, BKZ finds no better basis than LLL has
_FEW = 24  # up to this rank, enumeration needs no more than LLL
# The schedule, tuned on benchmarks/reach.py. Work is in nominal seconds.
_FIRST_BLOCK_SIZE, _RESTART_BLOCK_SIZE = 12, 20
_FIRST_TOUR_WORK, _LEAST_WORK, _LEAST_NODES = 4e-4, 0.002, 1000
STALLED = 0.997  # of the steepness: a tour that leaves more has gained nothing
_PROOF_TOURS = 8  # a complete enumeration is cheaper than going on if it costs fewer tours
_TYPICAL_SQUARE = 1.25  # times the mean, for few squared lengths exceed that
_WITNESS_ROWS, _WITNESS_BITS, _WITNESS_TRIES = 8, 5, 20


def _region(search: Search, radius: float) -> Ball | None:
    basis = search.basis
    return ball(basis.factor(), basis.exponents, basis.rank, radius)


def _typical_length(search: Search) -> float:
    """log2 of a length that few vectors drawn from the frame of a known denominator exceed."""
    embedding = search.embedding
    if embedding.denominator is None:
        return math.inf
    return (
        embedding.widest + math.log2(embedding.stride**2 * _TYPICAL_SQUARE * search.basis.rank) / 2
    )


def _walk(search: Search, region: Ball, nodes: float, bounds: Floats | None) -> None:
    """Judge the vectors that a walk meets, until they answer the problem or show it ambiguous."""
    effort, rejected = search.effort, search.found.solution
    budget = effort.work + 6 * nodes * NODE_WORK + _LEAST_WORK
    extents = listing.box_extents(search, search.problem) if search.problem.is_finite else None
    for points in region.points(effort, 3 * nodes, bounds):
        for vector, length in listing.vectors_at(search, search.problem, points, extents):
            if vector not in search.found.dependencies:
                search.consider(search.problem, vector, length)
            if search.found.solution != rejected:
                return
        if effort.work > budget:
            return


def hunt(search: Search, nodes: float) -> bool:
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
        _walk(search, region, nodes, None)
        return region.complete
    region.square *= 4 ** min(0.0, _typical_length(search) - radius)
    _walk(search, region, nodes, hopeful_bounds(region, nodes))
    return False


def steepness(profile: Floats) -> float:
    """How far the profile falls, as a moment about its middle."""
    return float(profile @ np.linspace(1, -1, len(profile)))


def deepen(search: Search, work: float) -> None:
    """Alternate BKZ tours of growing block size with enumerations of like cost, within `work`.

    It ends sooner with an answer, when nothing significant is left to find, or when the complete
    enumeration of a finite problem has become the cheaper way.
    """
    effort, basis = search.effort, search.basis
    start, budget = effort.work, effort.work + work
    block_size, cost, least = _FIRST_BLOCK_SIZE, _FIRST_TOUR_WORK, 0.0
    rejected = search.found.solution, search.found.near
    is_first_enough = search.problem.any_solution
    seeds = itertools.count(search.problem.seed << 32)
    if next(seeds) and basis.rank > _FEW:
        basis.scramble(next(seeds))
        search.assess()
    while True:
        allowance = min(max(cost / 2, least / 20), budget - effort.work)
        nodes = max(allowance / NODE_WORK, _LEAST_NODES)
        if hunt(search, nodes) or basis.rank <= _TINY or effort.work + 2 * cost > budget:
            return
        found = search.found
        if (found.solution, found.near) != rejected or (is_first_enough and found.witnesses):
            return
        affordable = min(_PROOF_TOURS * cost + _LEAST_WORK, budget - effort.work)
        if search.problem.is_finite and listing.proof_work(search, search.problem) < affordable:
            return
        effort.report("searching deeper", effort.share_used(start, budget))
        before, slope = effort.work, steepness(search.rest)
        basis.reduce(deep_passes=1, block_size=block_size)
        search.assess()
        cost = effort.work - before
        if steepness(search.rest) > STALLED * slope:  # this block size has given what it can
            if block_size < min(_MAX_BLOCK_SIZE, basis.rank):
                block_size += 4 if block_size < _RESTART_BLOCK_SIZE else 2
            else:
                basis.scramble(next(seeds))
                block_size, least = _RESTART_BLOCK_SIZE, least + cost


def find_witnesses(search: Search) -> None:
    """Try the shortest vectors, for the simplest that fits, and to show it if very many do."""
    basis, problem = search.basis, search.problem
    points = np.eye(basis.rank)[np.argsort(basis.lengths[: basis.rank])[:_WITNESS_ROWS]]
    if search.has_targets:
        points = np.vstack([0 * points[:1], points, -points])
    if basis.rank <= _TINY:  # and those in a ball that holds a few dozen
        radius = (basis.profile.sum() - log2_ball(basis.rank) + _WITNESS_BITS) / basis.rank
        region = _region(search, min(radius, basis.profile.min() + _WITNESS_BITS))
        walk = region.points(search.effort, _LEAST_NODES) if region else iter(())
        points = np.vstack([points, *itertools.islice(walk, 1)])
    met = sorted(listing.vectors_at(search, problem, points), key=lambda pair: pair[1])
    for vector in dict.fromkeys(vector for vector, _ in met[:_WITNESS_TRIES]):
        search.effort.check()
        if not problem.targets and problem.fits(vector):
            return search.record(problem, shortest=vector)
        search.witness(problem, vector)
        if len(search.found.witnesses) > problem.box.is_closed:
            break
    return None
