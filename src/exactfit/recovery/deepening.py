"""When the digits run out before an answer appears: stronger reduction, and enumeration."""

import itertools
import math

import numpy as np

from exactfit.lattice.ball import ball, pruned_bounds
from exactfit.lattice.enumeration import NODE_WORK
from exactfit.recovery import proof
from exactfit.recovery.findings import Findings
from exactfit.recovery.search import Search
from exactfit.recovery.significance import chance_outside, significant_length

_MAX_SPAN = 60
_FEW = 24  # up to this rank, enumeration needs no more than LLL


def hunt(search: Search, found: Findings, nodes: float) -> bool:
    """Enumerate the significant vectors: all if `nodes` suffice, and then return True."""
    basis, embedding = search.basis, search.embedding
    own_row, rest = len(basis.rows) == basis.rank, search.rest
    if len(rest) <= own_row or search.related:  # among dependent columns, no vector is the answer
        return True
    radius = significant_length(rest, embedding.cell, own_row)
    lower = basis.factor()
    region = ball(lower, basis.exponents, basis.rank, radius)
    if region is None:
        return True
    exhaustive = region.expected_nodes() < nodes
    bounds = None
    if not exhaustive:
        if embedding.widest < math.inf and not own_row:  # uniform in its box, and a little longer
            typical = 2 * (embedding.widest + math.log2(embedding.stride) - radius)
            region.square = min(region.square, 2.0**typical * 1.25 * basis.rank)
        bounds = pruned_bounds(region, nodes)
    for points in region.points(search.effort, 3 * nodes, bounds):
        for vector, length in proof.vectors_at(search, found, points):
            if vector not in found.dependencies:
                search.judge(found, vector, chance_outside(rest, length, embedding.cell, own_row))
            if found.solution is not None:
                return True
    return exhaustive and region.complete


def _steepness(search: Search) -> float:
    """How far the profile falls, as a moment about its middle."""
    rest = search.rest
    return float(rest @ np.linspace(1, -1, len(rest)))


def deepen(search: Search, found: Findings, work: float) -> None:
    """Alternate BKZ tours of growing span with enumerations of like cost, until `work` is spent.

    It ends sooner with an answer, when nothing significant is left to find, or when the complete
    enumeration of a finite problem has become the cheaper way.
    """
    effort, basis = search.effort, search.basis
    start, budget = effort.work, effort.work + work
    provable = found.problem.allowed.is_finite and search.implied
    span, cost, least, exhausted = 12, 4e-4, 0.0, False
    seeds = itertools.count(found.problem.seed << 32)
    if next(seeds) and basis.rank > _FEW:
        basis.scramble(next(seeds))
        search.assess()
    while True:
        allowance = min(max(cost / 2, least / 20), budget - effort.work)
        exhausted = exhausted or hunt(search, found, max(allowance / NODE_WORK, 1000))
        if found.solution is not None or found.near is not None or effort.work + 2 * cost > budget:
            return
        if provable:
            proof_cost = proof.proof_nodes(search, found) * NODE_WORK
            if proof_cost < min(8 * cost + 0.002, budget - effort.work):
                return
        if exhausted and not (provable and basis.rank > _FEW and len(found.fitting) < 2):
            return
        effort.report("searching deeper", effort.share_used(start, budget))
        before, steepness = effort.work, _steepness(search)
        basis.reduce(deep_passes=1, span=span)
        search.assess()
        cost = effort.work - before
        if _steepness(search) > 0.997 * steepness:  # this span has given what it can
            if span < min(_MAX_SPAN, basis.rank):
                span += 4 if span < 20 else 2
            elif exhausted:
                return
            else:
                basis.scramble(next(seeds))
                span, least = 20, least + cost


def find_witnesses(search: Search, found: Findings) -> None:
    """Try the short vectors at hand, which show it when very many vectors fit."""
    basis = search.basis
    count = min(basis.rank, 8)
    rows = np.eye(basis.rank)[np.argsort(basis.lengths[: basis.rank])[:count]]
    if len(basis.rows) > basis.rank:
        rows = np.vstack([0 * rows[:1], rows, -rows])
    wanted = 2 if found.problem.allowed.is_boxed else 1
    own_row = len(basis.rows) == basis.rank
    for vector, length in proof.vectors_at(search, found, rows):
        if len(found.fitting) >= wanted:
            return
        found.offer(vector)
        if vector in found.fitting and len(search.rest):
            found.chances.setdefault(
                vector, chance_outside(search.rest, length, search.embedding.cell, own_row)
            )
