"""How the float search of many problems shares its work, and what those get that it misses."""

from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactfit.lattice import bkz, lll
from exactfit.lattice.closest import float_ranking
from exactfit.lattice.closest.float_ranking import BLAS_FROM, DOUBTFUL, LARGEST, UNFINISHED
from exactfit.lattice.closest.strategies import BLOCK_SIZE, ranking_effort
from exactfit.lattice.enumeration import NODE_WORK, NODES, SLICE
from exactfit.lattice.integers import whole
from exactfit.numbers.matrix import Floats
from exactfit.runtime.blas import serial_blas
from exactfit.runtime.effort import Effort, OutOfTime

_QUICK_NODES = 100_000  # after which a problem is worth a stronger reduction; empirical
_LONGEST_LIST = 4_000  # the kernel keeps its list by insertion, so a longer one goes the exact way
_BATCH_WORK = 0.1  # nominal seconds between looks at the clock
_CACHED_ENTRIES = 100_000  # that are rounded at a time
_JOBS = 256  # enough for the threads to share long searches evenly


class Stack(NamedTuple):
    """For each problem: its points, their costs, its outcome and its success rate."""

    points: NDArray[Any]
    costs: Floats
    outcomes: NDArray[np.int64]
    rates: Floats


def _fewest_nodes(size: int, count: int) -> int:
    """Nodes that are sure to yield `count` points."""
    return 2 * (size + (count + 2) ** 2)


def least_work(size: int, count: int) -> float:
    """Nominal seconds to reduce a problem and find its first points: an empirical fit."""
    listed = min(count, _LONGEST_LIST)
    return size**2 * (5e-8 + size * 4e-10) + _fewest_nodes(size, listed) * (size + 4) * 2e-10


def rank_in_floats(estimates: Floats, covs: Floats, count: int, effort: Effort) -> Stack:
    """A quick search of every problem, then longer ones of those that need it.

    A problem that got no points is DOUBTFUL, with infinite costs.
    """
    total, size = estimates.shape
    costs, outcomes = np.empty((total, count)), np.empty(total, np.int64)
    costs.fill(np.inf)
    outcomes.fill(DOUBTFUL)
    arrays = np.zeros((total, count, size), np.int64), costs, outcomes, np.zeros(total)
    fewest, least = _fewest_nodes(size, count), least_work(size, count)
    if total == 1 and size <= BLAS_FROM and least < _BATCH_WORK / 100:  # spared all bookkeeping
        float_ranking.rank_stack(estimates, covs, 0, 1, fewest + _QUICK_NODES, arrays)
        if outcomes[0] == UNFINISHED:
            _search_at_length(estimates, covs, arrays, effort.part())
    elif count <= _LONGEST_LIST:
        with serial_blas() if size > BLAS_FROM else nullcontext(), suppress(OutOfTime):
            _search_quickly(estimates, covs, arrays, effort.part())
            _search_at_length(estimates, covs, arrays, effort.part())
    return Stack(*arrays)


def _search_quickly(estimates: Floats, covs: Floats, arrays: Any, effort: Effort) -> None:
    total, count, size = arrays[0].shape
    fewest, least = _fewest_nodes(size, count), least_work(size, count)
    effort.afford(total * least, divisible=True)
    nodes = _QUICK_NODES
    if effort.deadline is None:
        nodes = min(nodes, int(effort.room / 2 / max(total, 1) / NODE_WORK))
    step = 1 + int(_BATCH_WORK / (least + _QUICK_NODES * NODE_WORK))

    def search(start: int) -> int:
        if effort.deadline is not None and least > effort.room:
            return 0
        limit, stop = fewest + (0 if effort.is_spent else nodes), min(start + step, total)
        return int(float_ranking.rank_stack(estimates, covs, start, stop, limit, arrays))

    effort.afford(sum(effort.map(search, range(0, total, step))) * NODE_WORK, divisible=True)


def _search_at_length(estimates: Floats, covs: Floats, arrays: Any, effort: Effort) -> None:
    """Without a deadline, the problems share what work is left, and again while shares double."""
    _, count, size = arrays[0].shape
    fewest, least = _fewest_nodes(size, count), least_work(size, count)
    strength = bkz.Strength(lll.STRONG, 2, min(BLOCK_SIZE, size // 3), tours=2)

    def search(index: int, part: Effort) -> float:
        white, error = float_ranking.whiten(covs[index % len(covs)])
        done = bkz.reduce(white, np.zeros(size, np.int64), 0, size, strength, part)
        if done.health == lll.BROKEN or part.is_spent:
            return least + done.work
        state, usable = float_ranking.prepare(estimates[index], white, error, done.transform, count)
        outcome, counters = UNFINISHED, state[0][3]
        stride = max(fewest, int(min(SLICE / (1 + size // BLAS_FROM), part.budget / NODE_WORK)))
        while usable and outcome == UNFINISHED and not (part.work and part.is_spent):
            outcome = float_ranking.pursue(state, int(counters[NODES]) + stride)
            part.work = counters[NODES] * NODE_WORK
        if usable:
            float_ranking.conclude(state, outcome, estimates[index], index, arrays)
        return least + done.work + part.work

    def search_all(share: float, indices: list[int]) -> float:
        work = 0.0
        for index in indices:
            if effort.is_spent or least > effort.room:
                break
            work += search(index, effort.part(share))
        return work

    most, before = ranking_effort(effort).budget, 2 * least  # less would all go on the reduction
    while left := (arrays[2] == UNFINISHED).nonzero()[0].tolist():
        share = most if effort.deadline is not None else min(most, effort.room / len(left))
        if not share > 2 * before:
            return
        jobs = [left[start::_JOBS] for start in range(min(len(left), _JOBS))]
        effort.afford(sum(effort.map(partial(search_all, share), jobs)), divisible=True)
        before = share


def fill_by_rounding(estimates: Floats, covs: Floats, stack: Stack) -> Stack:
    """Give each problem without points its rounded estimate, and steps along the last unknown.

    Their costs stay infinite unless they are quick to find.
    """
    _, count, size = stack.points.shape
    empty = np.flatnonzero(stack.costs[:, 0] == np.inf)
    if not len(empty):
        return stack
    steps = np.zeros((count, size), np.int64)
    steps[:, -1] = (np.arange(count) + 1) // 2 * (-1) ** np.arange(count)
    if not -LARGEST < estimates.min() <= estimates.max() < LARGEST:
        stack = stack._replace(points=stack.points.astype(object))
    for some in np.array_split(empty, 1 + len(empty) * steps.size // _CACHED_ENTRIES):
        nearest = np.rint(estimates[some])
        nearest = whole(nearest) if stack.points.dtype == object else nearest.astype(np.int64)
        stack.points[some] = nearest[:, None] + steps
    if len(empty) * size * (size + count) * (2e-8 + size * 5e-11) < _BATCH_WORK:
        offsets = (np.rint(estimates[empty]) - estimates[empty])[:, None] + steps
        with suppress(np.linalg.LinAlgError):
            pulls = np.linalg.solve(covs[empty % len(covs)], offsets.transpose(0, 2, 1))
            costs = np.einsum("ikj,ijk->ik", offsets, pulls)
            costs[~(costs >= 0)] = np.inf
            order = np.argsort(costs, kind="stable")
            stack.costs[empty] = np.take_along_axis(costs, order, 1)
            stack.points[empty] = np.take_along_axis(stack.points[empty], order[..., None], 1)
    return stack
