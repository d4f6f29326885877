"""Orthogonal least squares that keeps many supports alive, and sees two columns ahead.

Two columns complete a support if, with the support and its residual projected out, they are
parallel. Precise data make that a matter of hashing their directions, not of trying all pairs.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Annotated, TypeAlias

import numpy as np
from numba import types
from numpy.typing import NDArray

from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Cube, Grid, Line, kernel, subroutine
from exactfit.runtime.effort import Effort

# A row for each support: the column to be spanned, and then those that were chosen.
States: TypeAlias = Annotated[NDArray[np.int64], types.int64[:, ::1]]

_CHILDREN, _SURPLUS = 12, 3  # of a support at least; and in all, over the width, before duplicates
_BUCKETS, _CHAIN = 8, 6  # for each column; the most that share a bucket and are compared
_DEPENDENT, _ROUNDOFF = 1e-11, 4e-16  # of a column's square: the least that is new; its error
# Nominal seconds, measured: to project a column out, for each entry and for each column of the
# table; and to find the children of a support, for each column.
_ENTRY_WORK, _COLUMN_WORK, _CHILD_WORK = 8e-11, 1e-9, 7e-9
_CHUNK_WORK, _CHUNKS, _LEVEL_WORK = 0.01, 8, 3e-4
# A true support stands out after so many columns for each row, over the bits that one takes, if it
# ever does. Past that depth the beam narrows at each step, and at this multiple of it, it ends.
# Tuned on 10 terms among 1,000 Gaussian columns.
_TELLING, _DEEPEST = 0.65, 4
_TAPER, _NARROWEST = 0.35, 8


def search(
    columns: Floats, roots: range, width: int, most: int, effort: Effort
) -> Iterator[list[int]]:
    """At each depth, the best supports for one of the `roots`, which comes first in each.

    `columns` have length 1, and all but the last may be chosen, `most` at a time.
    """
    (n, count), random = columns.shape, np.random.default_rng(0)
    p = count - 1
    keys, probes = random.integers(0, 2**63, (count,)), random.normal(size=(2, n))
    expand = partial(_expand, columns, np.ascontiguousarray(columns.T), probes, p)
    level_work = count * (n * _ENTRY_WORK + _COLUMN_WORK)
    states, widest = np.array(roots, np.int64)[:, None], _telling_depth(n, p)
    most = min(most, n - 1, _DEEPEST * (widest + 1))
    for depth in range(most):
        kept = max(min(width, _NARROWEST), int(width * _TAPER ** max(0, depth + 1 - widest)))
        children = min(p, max(_CHILDREN, _SURPLUS * kept // len(states)))
        step = max(1, int(_CHUNK_WORK / (2 * level_work + p * _CHILD_WORK)))
        pool, pairs, cutoff = np.empty((0, 3)), [], math.inf
        for first in range(0, len(states), step * _CHUNKS):
            starts = range(first, min(first + step * _CHUNKS, len(states)), step)
            jobs = [(states[start : start + step], start, children, cutoff) for start in starts]
            found = effort.map(lambda job: expand(*job), jobs)
            pool = np.concatenate([pool, *(each[0] for each in found)])
            pairs += [each[1] for each in found]
            if len(pool) > 2 * _SURPLUS * kept:
                pool = pool[np.argpartition(pool[:, 0], _SURPLUS * kept)[: _SURPLUS * kept]]
                cutoff = pool[:, 0].max()
            done = sum(len(job[0]) for job in jobs) * p * _CHILD_WORK
            effort.spend(_LEVEL_WORK + done + level_work * sum(each[2] for each in found))
            if effort.is_spent:
                return
        left, parent, *pair = min(pairs)
        if left < math.inf and depth + 2 <= most:
            yield [*states[parent].tolist(), *pair]
        if not len(pool):
            return
        parents, chosen = pool[np.argsort(pool[:, 0], kind="stable"), 1:].astype(np.int64).T
        names: np.ndarray = keys[states].sum(axis=1)[parents] + keys[chosen]
        best = np.sort(np.unique(names, return_index=True)[1])[:kept]
        yield [*states[parents[0]].tolist(), int(chosen[0])]
        best = best[np.argsort(parents[best], kind="stable")]  # so that neighbours share their work
        states = np.column_stack([states[parents[best]], chosen[best]])


def _telling_depth(n: int, p: int) -> int:
    return max(2, round(_TELLING * n / math.log2(2 + p / n)))


@subroutine
def _dot(left: Line, right: Line) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@subroutine
def _times(vector: Line, X: Grid, out: Line) -> None:
    """``vector @ X``, four rows at a time."""
    n = len(vector)
    out[:] = 0.0
    for i in range(0, n - 3, 4):
        a, b, c, d = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        one, two, three, four = X[i], X[i + 1], X[i + 2], X[i + 3]
        for j in range(len(out)):
            out[j] += (a * one[j] + b * two[j]) + (c * three[j] + d * four[j])
    for i in range(n - n % 4, n):
        a, one = vector[i], X[i]
        for j in range(len(out)):
            out[j] += a * one[j]


@subroutine
def _project(
    level: int, column: Line, X: Grid, axes: Grid, overlaps: Grid, vectors: Cube, products: Cube
) -> None:
    """Take one more column out of the `vectors`, and out of their `products` with all columns.

    The last of the products are the columns' own squares.
    """
    axis, overlap = axes[level], overlaps[level]
    axis[:] = column
    for k in range(1, level):
        along, earlier = _dot(axes[k], axis), axes[k]
        for i in range(len(axis)):
            axis[i] -= along * earlier[i]
    axis /= math.sqrt(_dot(axis, axis))
    _times(axis, X, overlap)
    for k in range(3):
        along = _dot(axis, vectors[level - 1, k])
        for i in range(len(axis)):
            vectors[level, k, i] = vectors[level - 1, k, i] - along * axis[i]
        old, new = products[level - 1, k], products[level, k]
        for j in range(len(new)):
            new[j] = old[j] - along * overlap[j]
    old, new = products[level - 1, 3], products[level, 3]
    for j in range(len(new)):
        new[j] = old[j] - overlap[j] * overlap[j]


@subroutine
def _best_pair(
    XT: Grid, overlaps: Grid, vectors: Grid, products: Grid, p: int, links: np.ndarray
) -> tuple[float, int, int]:
    """Of the columns whose directions share a bucket, the two that leave the least of the root."""
    along, one, two, squares = products[0], products[1], products[2], products[3]
    square, best = _dot(vectors[0], vectors[0]), (np.inf, 0, 0)
    first, second = _dot(vectors[0], vectors[1]) / square, _dot(vectors[0], vectors[2]) / square
    heads, buckets = links[p:], _BUCKETS * p
    heads[:] = -1
    for b in range(p):
        x, y = one[b] - first * along[b], two[b] - second * along[b]
        angle = x / (abs(x) + abs(y)) * math.copysign(1.0, y)
        if not (squares[b] > _DEPENDENT and abs(angle) < 1):
            continue
        bucket = np.uintp((angle + 1) / 2 * buckets)
        links[b] = a = heads[bucket]
        heads[bucket] = b
        for _ in range(_CHAIN):
            if a < 0:
                break
            shared = _dot(XT[a], XT[b])
            for k in range(1, len(overlaps)):
                shared -= overlaps[k, a] * overlaps[k, b]
            new = squares[b] - shared * shared / squares[a]
            gain = (
                along[a] ** 2 / squares[a] + (along[b] - shared / squares[a] * along[a]) ** 2 / new
            )
            left = abs(square - gain) + _ROUNDOFF * gain / min(new, squares[a])
            if new > _DEPENDENT and left < best[0]:
                best = left, a, b
            a = links[a]
    return best


@kernel
def _expand(
    X: Grid, XT: Grid, probes: Grid, p: int, states: States, start: int, count: int, cutoff: float
) -> tuple[Floats, tuple[float, int, int, int], int]:
    """Each state's `count` best children below the cutoff; the best pair; and the projections made.

    A child is its squared residual, its parent counted from `start`, and its column.
    """
    (n, width), depth = X.shape, states.shape[1]
    axes, overlaps = np.empty((depth, n)), np.empty((depth, width))
    vectors, products = np.empty((depth, 3, n)), np.empty((depth, 4, width))
    vectors[0, 1:] = probes
    for k in (1, 2):
        _times(probes[k - 1], X, products[0, k])
    children, found, levels = np.empty((len(states) * count, 3)), 0, 2
    links, lefts = np.empty((_BUCKETS + 1) * p + 1, np.int64), np.empty(p)
    pair = np.inf, 0, 0, 0
    for s in range(len(states)):
        state, shared = states[s], 0
        while s and state[shared] == states[s - 1, shared] and shared < depth - 1:
            shared += 1
        if not shared:
            vectors[0, 0], products[0, 3] = XT[state[0]], 1.0
            products[0, 3, state[0]] = 0.0
            _times(XT[state[0]], X, products[0, 0])
        for level in range(max(shared, 1), depth):
            _project(level, XT[state[level]], X, axes, overlaps, vectors, products)
        levels += depth - shared

        along, squares = products[-1, 0], products[-1, 3]
        square, own, bar = _dot(vectors[-1, 0], vectors[-1, 0]), 0, cutoff
        for j in range(p):
            gain = along[j] * along[j] / squares[j]
            lefts[j] = abs(square - gain) + _ROUNDOFF * gain / squares[j]
        for j in range(p):
            if lefts[j] < bar and squares[j] > _DEPENDENT:  # insert it among the best so far
                own = min(own + 1, count)
                place = found + own - 1
                while place > found and children[place - 1, 0] > lefts[j]:
                    children[place, 0], children[place, 2] = (
                        children[place - 1, 0],
                        children[place - 1, 2],
                    )
                    place -= 1
                children[place, 0], children[place, 2] = lefts[j], j
                bar = children[found + own - 1, 0] if own == count else bar
        children[found : found + own, 1] = start + s
        found += own
        left, a, b = _best_pair(XT, overlaps, vectors[-1], products[-1], p, links)
        if left < pair[0]:
            pair = left, start + s, a, b
    return children[:found], pair, levels
