"""Schnorr-Euchner enumeration of the lattice points near a target, in resumable steps.

The squared distance of the integer vector x is the sum over k of
``lengths[k] * (x[k] + sum(x[j] * mu[j, k] for j > k) + target[k]) ** 2``. A branch is followed
while the terms from k up sum to at most ``bounds[k]``: equal bounds make the walk complete, and
bounds that fall with k prune it. Bounds may be lowered between steps.

A walk may also keep to a box ``|v[j]| <= e[j]``. A node fixes the projection w of all its vectors
v, so ``|w|^2 = w . v <= sum(e[j] * |w[j]|)``, by Hölder's inequality (Ritter; Wassermann).
"""

import math
from typing import TypeAlias

import numpy as np

from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Counts, Grid, Line, kernel, subroutine
from exactfit.runtime.simd import LANES, add_product, exceeds, lane_sum, load, splat, store, track

# Coefficients by column, cached partial sums, one row per quantity below, and the counters.
Walk: TypeAlias = tuple[Grid, Grid, Grid, Counts]
POINT, _CENTRE, _STRIDE, DISTANCE, _LENGTH = range(5)
# The counters: one for each level (how far up its cached sums are stale), then these.
_LEVEL, NODES, _SYMMETRIC, _SPLIT, _TURN, _SHARES = range(-6, 0)
# A box, with column j multiplied by e[j]: what a unit of each level adds to w, and a last row of
# limits for a whole vector; w at each level, and at the root; what to add to the sum of |w|.
Walls: TypeAlias = tuple[Grid, Grid, float]
FINISHED, FOUND, PAUSED = range(3)
_TURNS = 100  # for each share of a walk, since the subtrees differ widely in size
NODE_WORK = 8e-9  # nominal seconds a node
SLICE = 4_000_000  # nodes between looks at the clock: 0.03 nominal seconds


@kernel
def start_walk(mu: Grid, lengths: Line, first: int, stop: int, target: Line) -> Walk:
    """A walk over rows `first` to `stop`.

    An empty `target` asks for short non-zero vectors, one of each pair x and -x.
    """
    size = stop - first
    columns, sums = np.zeros((size, size)), np.zeros((size, size + 1))
    levels, counters = np.zeros((5, size + 1)), np.zeros(size + 7, np.int64)
    for k in range(size):
        for j in range(k + 1, size):
            columns[k, j] = mu[first + j, first + k]
        sums[k, size] = -target[k] if len(target) else 0.0
        levels[_LENGTH, k], counters[k] = lengths[first + k], size - 1
    top = size - 1
    levels[_CENTRE, top] = sums[top, size]
    levels[POINT, top] = np.rint(sums[top, size])
    levels[_STRIDE, top] = 1.0 if levels[_CENTRE, top] >= levels[POINT, top] else -1.0
    counters[_LEVEL], counters[_SYMMETRIC] = top, len(target) == 0
    counters[_SPLIT] = -1
    return columns, sums, levels, counters


def shared_walks(
    mu: Floats, lengths: Floats, target: Floats, bounds: Floats, shares: int
) -> list[Walk]:
    """Walks that together cover the tree once: they take turns with the nodes of one level.

    Each repeats the levels above it, so that is the first with enough nodes to share evenly.
    """
    size = len(lengths)
    walks = [start_walk(mu, lengths, 0, size, target) for _ in range(shares)]
    if shares > 1:
        depths = np.arange(1, size + 1)
        balls = np.array([*map(log2_ball, depths)]) + depths * np.log2(bounds[::-1]) / 2
        counts = balls - np.cumsum(np.log2(lengths[::-1])) / 2
        depth = int(np.argmax(counts >= min(math.log2(_TURNS * shares), counts.max() - 1))) + 1
        for share, walk in enumerate(walks):
            walk[3][[_SPLIT, _TURN, _SHARES]] = max(1, size - depth), share, shares
    return walks


@subroutine
def advance(
    walk: Walk,
    bounds: Floats,
    node_limit: int,
    limits: Floats | None = None,
    walls: Walls | None = None,
) -> int:
    """Walk on to the next point, to the end, or until `node_limit` nodes have been visited.

    After FOUND, the point and its squared distance are ``walk[2][POINT]`` and
    ``walk[2][DISTANCE, 0]``. A level below 0 records that its point has been reported.

    `limits` has a row of least and a row of greatest values, for each level and one more; the
    walk must start within them. Without it, or `walls`, the tests for it are compiled away.
    """
    columns, sums, levels, counters = walk
    size, level, nodes = len(columns), counters[_LEVEL], counters[NODES]
    symmetric, split, one = counters[_SYMMETRIC] != 0, counters[_SPLIT], np.uintp(1)
    outcome = PAUSED
    if walls is not None:
        steps, projections, allowance = walls
    while nodes < node_limit:
        if level >= size:
            outcome = FINISHED
            break
        if level >= 0:
            k = np.uintp(level)
            nodes += 1
            offset = levels[POINT, k] - levels[_CENTRE, k]
            distance = levels[DISTANCE, k + one] + offset * offset * levels[_LENGTH, k]
            is_inside = distance <= bounds[k]
            is_walled_off = False
            if walls is not None and is_inside:
                total, step, zero = splat(0.0), splat(offset), splat(0.0)
                for j in range(0, steps.shape[1], LANES):
                    w = add_product(load(projections, level + 1, j), step, load(steps, level, j))
                    store(projections, level, j, w)
                    total = add_product(track(zero, w), splat(1.0), total)
                    if level == 0:
                        excess = add_product(track(zero, w), splat(-1.0), load(steps, size, j))
                        is_walled_off |= exceeds(excess, 0.0)
                is_walled_off |= distance > lane_sum(total) + allowance
            if not is_inside:
                level += 1
            elif is_walled_off:
                pass  # a farther sibling may still be within the box
            elif level == 0:
                if distance > 0 or not symmetric:
                    levels[DISTANCE, 0], level, outcome = distance, -1, FOUND
                    break
            else:
                if level == split:
                    counters[_TURN] = (counters[_TURN] + 1) % counters[_SHARES]
                if level != split or counters[_TURN] == 0:
                    levels[DISTANCE, k], below = distance, k - one
                    stale = max(counters[below], counters[k], level)
                    centre = sums[below, np.uintp(stale + 1)]
                    for j in range(stale, level - 1, -1):
                        centre -= levels[POINT, np.uintp(j)] * columns[below, np.uintp(j)]
                        sums[below, np.uintp(j)] = centre
                    counters[below], counters[k] = stale, level
                    nearest = np.rint(centre)
                    if limits is not None:
                        nearest = min(max(nearest, limits[0, below]), limits[1, below])
                    levels[_CENTRE, below], levels[POINT, below] = centre, nearest
                    levels[_STRIDE, below] = math.copysign(1.0, centre - nearest)
                    level -= 1
                    continue
        level = max(level, 0)
        k = np.uintp(level)
        if symmetric and level < size and levels[DISTANCE, k + one] == 0:
            levels[POINT, k] += 1
        else:  # zigzag outwards from the centre
            stride = levels[_STRIDE, k]
            levels[POINT, k] += stride
            levels[_STRIDE, k] = -stride - math.copysign(1.0, stride)
            if limits is not None and not limits[0, k] <= levels[POINT, k] <= limits[1, k]:
                levels[POINT, k] += levels[_STRIDE, k]
                levels[_STRIDE, k] = stride + math.copysign(2.0, stride)
                if not limits[0, k] <= levels[POINT, k] <= limits[1, k]:
                    levels[POINT, k] = np.nan  # both sides are used up, and NaN fails any bound
    counters[_LEVEL], counters[NODES] = level, nodes
    return outcome


@kernel
def collect(
    walk: Walk, bounds: Line, walls: Walls, node_limit: int, most: int
) -> tuple[Floats, bool]:
    """The next points of a walk, `most` at the most, and whether it has finished.

    Empty `walls` stand for none.
    """
    size = len(walk[0])
    points, count, outcome = np.empty((most, size)), 0, FOUND
    while count < most and outcome == FOUND:
        if len(walls[0]):
            outcome = advance(walk, bounds, node_limit, None, walls)
        else:
            outcome = advance(walk, bounds, node_limit)
        if outcome == FOUND:
            for k in range(size):
                points[count, k] = walk[2][POINT, k]
            count += 1
    return points[:count], outcome == FINISHED


@kernel
def log2_ball(dimension: float) -> float:
    """log2 of the volume of the unit ball."""
    return (dimension / 2 * math.log(math.pi) - math.lgamma(dimension / 2 + 1)) / math.log(2)


def expected_nodes(profile: Floats, log2_radius: float) -> float:
    """About how many nodes a complete walk visits, by the Gaussian heuristic."""
    total, level = 0.0, 0.0
    dimension = 0
    for log2_length in profile[::-1].tolist():
        if dimension or log2_length < log2_radius + 1:
            dimension += 1
            level += log2_radius - log2_length
            total += 2.0 ** min(level + log2_ball(dimension), 200)
    return 2 * (total + len(profile))
