"""Any allowed vectors that fit, by extreme pruning (Gama, Nguyen and Regev).

A trial is one tour of BKZ, which also gives the basis new luck, and one pruned walk. The chance
that `pruning` predicts divides the work between them. Once a chain of trials gains nothing from
the tours that it can afford, it forks, and the threads share the chains.
"""

import math
from collections.abc import Iterator
from copy import copy
from itertools import chain, islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from exactfit.evidence.findings import Findings
from exactfit.lattice.basis import Basis
from exactfit.lattice.enumeration import NODE_WORK, log2_ball
from exactfit.lattice.pruning import best_pruning, hopeful_bounds
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import log2_norm
from exactfit.routes.reduction import listing
from exactfit.routes.reduction.deepening import STALLED, steepness
from exactfit.routes.reduction.search import Search
from exactfit.runtime.effort import Effort

# A box needs this many unknowns to be worth restarts, and its basis this few to be certified.
_LEAST_RANK, _MOST_RANK = 25, 250
_WIDEST = 200  # bits of a range, so that fourth powers stay within float64
_DEVIATIONS = 3  # few squared lengths exceed their mean by more
# Bits for each dimension by which a ball outnumbers a cube's points, or its corners alone.
_CUBE_BITS, _CORNER_BITS = math.log2(math.pi * math.e / 6) / 2, math.log2(math.pi * math.e / 8) / 2
_CROWD_BITS = 20  # with more solutions than this, the bounds are loose
_TRIAL_WORK = 2e-7  # nominal seconds for each entry of a basis, to certify it and choose bounds
_MOST_MET, _STRAYS = 64, 100  # points in the box that end a walk; outside it, that call for walls

# The schedule, tuned on benchmarks/boxes.py and benchmarks/reach.py. Work is in nominal seconds.
_FIRST_BLOCK_SIZE, _CHEAP_BLOCK_SIZE, _MOST_BLOCK_SIZE = 16, 36, 70
_NEAR, _FIRST_WORK = 30, 0.05  # success is near if it is due within so many times the work so far
_WALK_WORK = 1e-3  # near it, a walk takes the geometric mean of this and the work so far,
_TOUR_SHARE = 0.5  # and a tour that takes less than this share of the walk may grow
_FAR_SHARE, _FAR_TOURS = 0.3, 10  # before, a walk takes this share of a tour, and a tour a tenth
_LUCKY_RANK = 128  # above it, a tour brings little new luck, and a better basis pays more
_FORK_ROUNDS, _MOST_CHAINS = 12, 64  # chains double once the work so far would pay so many rounds
_OVERRUN, _MISCOUNT = 4, 30  # how far a walk's nodes may differ from its plan, and from the model
_HOPELESS = 1e-7  # below this chance, a walk had better hope that the bounds are loose
_PROOF_FACTOR = 4  # of the work so far: a complete walk that costs less is the better way


class _Plan(NamedTuple):
    """The walk may take the work `walk`, and this `share` of the work before it."""

    block_size: int
    walk: float
    share: float
    seed: int
    tried: float = 0.0  # the sum of the chances so far


class _Trial(NamedTuple):
    basis: Basis
    met: tuple[tuple[Vector, float], ...] = ()  # vectors in the box, and log2 of their lengths
    chance: float = 0.0  # of meeting a given vector
    work: float = 0.0
    tour: float = 0.0  # the work of the tour alone
    realised: float = 1.0  # the share of the predicted nodes that the chain's walks have had
    is_crowded: bool = False  # most points of the ball lie outside the box
    is_stuck: bool = False  # the tour changed nothing


class _OneThread(Effort):
    """The meter of one chain, which ends when the whole search does."""

    def __init__(self, whole: Effort) -> None:
        super().__init__(n_jobs=1)
        self.deadline, self._search = whole.deadline, whole

    def check(self) -> None:
        self._search.check()


def applies(search: Search) -> bool:
    is_boxed = search.problem.is_finite and search.has_targets and search.embedding.widest < _WIDEST
    return is_boxed and _LEAST_RANK <= search.basis.rank <= _MOST_RANK


def is_tight(search: Search) -> bool:
    """Whether the bounds leave no room for a significant vector that is much easier to find."""
    return not _square_length(search)[1] or _log2_solutions(search) < _CROWD_BITS


def _square_length(search: Search) -> tuple[float, float]:
    """The mean and the standard deviation, for a vector drawn from the frame with usual errors."""
    embedding, basis, equations = search.embedding, search.basis, search.equations
    counts = np.array([float(high - low + 1) for low, high in search.frame or ()])
    variances = (basis.weights[: basis.rank] * embedding.stride) ** 2 * (counts**2 - 1) / 12
    scatter = 0.8 * (counts**2 - 4) / np.maximum(counts**2 - 1, 1)  # 0 for a choice of two
    errors = np.logaddexp2(
        equations.y_errors + math.log2(embedding.denominator or 1),
        equations.x_errors + embedding.widest,
    )
    squares = 4 ** np.minimum(errors + embedding.row_weights, embedding.widest + 2)
    mean = max(1.0, float(variances.sum() + squares.sum()))
    return mean, math.sqrt(max(0.0, scatter @ variances**2 + 2 * squares @ squares))


def _log2_solutions(search: Search) -> float:
    """How many allowed vectors fit by accident: those in a ball, less a ball's excess."""
    (mean, spread), size = _square_length(search), len(search.rest)
    points = log2_ball(size) + size * math.log2(mean) / 2 - float(search.rest.sum())
    return points - size * (_CUBE_BITS if spread else _CORNER_BITS)


def _try(search: Search, last: _Trial, plan: _Plan, effort: Effort) -> _Trial:
    """The trial that follows `last`, on a copy of its basis."""
    search, basis, start = copy(search), copy(last.basis), effort.work
    search.basis, search.effort, basis.effort = basis, effort, effort
    if last.is_stuck:
        basis.scramble(plan.seed)
        for smaller in range(_FIRST_BLOCK_SIZE, plan.block_size, 4):
            basis.reduce(deep_passes=1, block_size=smaller)
    before = effort.work
    basis.reduce(deep_passes=1, block_size=plan.block_size)
    tour = effort.work - before
    effort.spend(_TRIAL_WORK * basis.rank**2)
    is_strong = plan.block_size >= min(_CHEAP_BLOCK_SIZE, basis.rank)
    is_stuck = is_strong and np.allclose(basis.profile, last.basis.profile)
    trial = last._replace(basis=basis, met=(), chance=0.0, tour=tour, is_stuck=is_stuck)
    nodes = (plan.walk + plan.share * (effort.work - before)) / NODE_WORK
    trial = _walk(search, trial, nodes, plan.tried)
    return trial._replace(work=effort.work - start)


def _walk(search: Search, trial: _Trial, nodes: float, tried: float) -> _Trial:
    """The trial, with the outcome of a pruned walk of about this many nodes."""
    problem, effort, (mean, spread) = search.problem, search.effort, _square_length(search)
    extents = listing.box_extents(search, problem)
    radius = min(log2_norm(extents), math.log2(mean + _DEVIATIONS * spread) / 2 + 1e-6)
    region = listing.proved_region(search, problem, radius, extents if trial.is_crowded else None)
    if not (region and region.square > 0 and len(region.lengths)):
        return trial
    mean += spread * min(math.log1p(tried), _DEVIATIONS - 1)  # a short one would have been met
    # The walk sees the length less its part beyond the lattice, which all vectors share.
    scale = 4.0**-region.unit
    mean = max(region.square - (4.0**radius - mean) * scale, region.square / 2)
    bounds, chance, predicted = best_pruning(region, mean, spread * scale, nodes / trial.realised)
    if chance < _HOPELESS and spread:
        bounds, predicted = hopeful_bounds(region, nodes), 0
    met, seen, start = list[tuple[Vector, float]](), 0, effort.work
    for points in region.points(effort, _OVERRUN * nodes, bounds):
        met += islice(listing.vectors_at(search, problem, points, extents), _MOST_MET)
        seen += len(points)
        if len(met) >= _MOST_MET or seen > _MOST_MET * _STRAYS:
            break
    realised = (effort.work - start) / region.node_work / predicted if predicted else 1.0
    return trial._replace(
        met=tuple(met),
        chance=chance * min(realised, 1.0),
        realised=min(max(math.sqrt(realised * trial.realised), 1 / _MISCOUNT), _MISCOUNT),
        is_crowded=trial.is_crowded or seen - len(met) > _STRAYS,
    )


def _round(search: Search, chains: list[_Trial], plan: _Plan) -> list[_Trial]:
    """One more trial on each chain. The search is left with the best of their bases."""
    effort = search.effort

    def go_on(k: int) -> _Trial:  # twins part ways by their block sizes
        own = plan._replace(block_size=plan.block_size - (plan.seed + k) % 2, seed=plan.seed + k)
        with np.errstate(all="ignore"):  # the call's own setting does not reach its threads
            return _try(search, chains[k], own, _OneThread(effort))

    if len(chains) == 1:
        trials = [_try(search, chains[0], plan, effort)]
    else:
        trials = effort.map(go_on, range(len(chains)))
        effort.work += sum(trial.work for trial in trials)
    search.basis = search.embedding.basis = copy(max(trials, key=lambda trial: trial.chance).basis)
    search.basis.effort = effort
    if not search.related:  # for a fit with undeclared noise, or outside the bounds
        search.assess()
    for trial in trials:
        for vector, length in trial.met:
            search.consider(search.problem, vector, length)
    return trials


def _rounds(search: Search) -> Iterator[float]:
    """Make round after round, and yield the work of each."""
    first_seed, largest = search.problem.seed << 32, min(search.basis.rank, _MOST_BLOCK_SIZE)
    chains = [_Trial(search.basis, is_stuck=first_seed > 0)]
    solutions = 2 ** min(max(_log2_solutions(search), 0), 100)
    directions = slice(search.related, search.core)
    plan, spent, slope = _Plan(_FIRST_BLOCK_SIZE, 0.0, 1.0, first_seed), 0.0, math.inf
    while True:
        chains = _round(search, chains, plan)
        yield (work := sum(trial.work for trial in chains))
        spent, tour = spent + work, fmean(trial.tour for trial in chains)
        before, slope = slope, fmean(steepness(each.basis.profile[directions]) for each in chains)
        chance = sum(trial.chance for trial in chains)
        # Far from success, the work goes into the basis. Near it, longer walks pay for more tours.
        is_near = work < chance * solutions * _NEAR * max(spent, _FIRST_WORK)
        walk, share, affordable = 0.0, 1.0 if is_near else _FAR_SHARE, spent / _FAR_TOURS
        if is_near and search.basis.rank <= _LUCKY_RANK:
            walk = math.sqrt(_WALK_WORK * spent)
            affordable = walk * _TOUR_SHARE
        block_size = plan.block_size
        if block_size < _CHEAP_BLOCK_SIZE:
            block_size += 4
        elif slope > STALLED * before and tour < affordable:
            block_size += 2
        elif slope > STALLED * before and spent > _FORK_ROUNDS * work:
            chains = [trial for trial in chains for _ in range(1 + (len(chains) < _MOST_CHAINS))]
        seed, tried = plan.seed + _MOST_CHAINS + 1, plan.tried + chance
        plan = _Plan(min(block_size, largest), walk, share, seed, tried)


def _is_done(search: Search, earlier: Findings) -> bool:
    """Whether enough vectors fit, or a new one is significant."""
    found, problem = search.found, search.problem
    if len(found.witnesses) >= problem.wanted:
        return True
    known = {None, earlier.solution, earlier.near, *earlier.witnesses}
    if found.dependencies or known >= {found.solution, found.near, *found.witnesses}:
        return False
    return Findings().including(search.report()[0], problem).is_explained


def search_box(search: Search, work: float) -> None:
    """Make trials within `work`, until enough vectors fit or a complete walk is the better way."""
    problem, effort, earlier = search.problem, search.effort, search.found
    if search.related:  # feeding may have stopped at the relations
        listing.tighten(search, problem)
    start, budget, next_look = effort.work, effort.work + work, 0.0
    for cost in chain([0.0], _rounds(search)):
        effort.spend(0)
        effort.report("searching deeper", effort.share_used(start, budget) if cost else 0.0)
        spent = effort.work - start
        if effort.work + cost >= budget or _is_done(search, earlier):
            return
        earlier = search.found
        if spent >= next_look:
            worth = spent * (1 if problem.any_solution else _PROOF_FACTOR) + listing.SLIGHT_WORK
            if listing.proof_work(search, problem) < min(worth, budget - effort.work):
                return
            next_look = 1.5 * spent + listing.SLIGHT_WORK
