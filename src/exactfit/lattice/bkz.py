"""The driver of every reduction: LLL on a block of rows, and then tours of BKZ if asked.

In a tour, each row in turn gives way to the shortest vector of the rows that follow it.
"""

import math
from typing import NamedTuple

import numpy as np

from exactfit.lattice import enumeration, lll
from exactfit.lattice.enumeration import (
    DISTANCE,
    FOUND,
    NODES,
    POINT,
    advance,
    log2_ball,
    start_walk,
)
from exactfit.lattice.limbs import Exponents
from exactfit.lattice.lll import SOUND, STRONG, exchange, size_reduce_row, sweep
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Grid, Line, kernel, subroutine
from exactfit.runtime.effort import Effort

_MAX_NODES = 20_000_000  # for one row: about a fifth of a second
# Empirical: from this block size on, the squared radius is cut to so many Gaussian heuristics.
_HEURISTIC_SIZE, _HEURISTIC_SLACK = 25, 1.3
# At the share x of the depth, the bound is then a x^b + c / size. Of ten such curves, this one
# flattened a basis of 125 rows soonest: in about two thirds of the time of linear pruning.
_CURVE_SCALE, _CURVE_POWER, _CURVE_LEVELS = 1.2, 1.6, 4


class Strength(NamedTuple):
    delta: float
    deep_passes: int = 0
    block_size: int = 0
    tours: int = 1


class Reduction(NamedTuple):
    """`transform` is unimodular unless `health` is BROKEN. `lengths` are as in `lll`."""

    transform: Floats
    lengths: Floats
    swaps: int
    work: float
    health: int


def swap_work(swaps: float, size: int) -> float:
    """Nominal seconds: a swap passes over the block once, and has the overhead of 16 rows."""
    return swaps * (size + 16) * 6e-10


def reduce(
    lower: Floats, exponents: Exponents, start: int, stop: int, strength: Strength, effort: Effort
) -> Reduction:
    """Reduce these rows of a factor. The caller spends the work, so threads may share `effort`."""
    delta, deep_passes, block_size, tours = strength
    table, lengths, swaps, health = lll.reduce(lower, exponents, start, stop, delta, deep_passes)
    done, nodes, rows = 0, 0, tours * (stop - start - 1) if block_size else 0
    while done < rows and health == SOUND and not effort.is_spent:
        effort.check()
        done, more, visited, health = _tour(table, lengths, done, rows, block_size)
        swaps, nodes = swaps + more, nodes + visited
    transform, health = lll.transform(table, health)
    work = swap_work(swaps, stop - start) + nodes * enumeration.NODE_WORK
    return Reduction(transform, lengths, swaps, work, health)


@subroutine
def _improve_row(table: Grid, lengths: Line, first: int, block_size: int) -> tuple[int, int, int]:
    """Put the shortest vector found among `block_size` rows at `first`.

    Returns the swaps made, the nodes visited and the health of the transform.
    """
    stop = min(first + block_size, len(lengths))
    size = stop - first
    swaps, health = sweep(table, lengths, first, stop, STRONG)
    log_volume = 0.0
    for k in range(first, stop):
        log_volume += math.log2(lengths[k])
    radius = STRONG * lengths[first]
    if size >= _HEURISTIC_SIZE:
        radius = min(radius, _HEURISTIC_SLACK * 2 ** ((log_volume - 2 * log2_ball(size)) / size))
    shape, bounds = np.empty(size), np.empty(size)
    for k in range(size):
        shape[k] = min(1.0, (size - k + 2) / size)  # linear pruning, loosened near the root
        if size >= _HEURISTIC_SIZE:
            curve = _CURVE_SCALE * (1 - k / size) ** _CURVE_POWER
            shape[k] = min(1.0, curve + _CURVE_LEVELS / size)
        bounds[k] = radius * shape[k]
    walk = start_walk(table, lengths, first, stop, np.empty(0))
    best = np.zeros(size)
    while health == SOUND and advance(walk, bounds, np.int64(_MAX_NODES)) == FOUND:
        for k in range(size):
            best[k], bounds[k] = walk[2][POINT, k], 0.999 * walk[2][DISTANCE, 0] * shape[k]
    moved = False
    for k in range(size - 1, 0, -1):  # Euclid's algorithm moves the vector to the front
        while best[k] != 0:
            multiple = -np.rint(best[k - 1] / best[k])
            health = max(health, exchange(table, lengths, first + k, multiple))
            best[k - 1], best[k], moved = best[k], best[k - 1] + multiple * best[k], True
    if moved:
        more, after = sweep(table, lengths, first, stop, STRONG)
        swaps, health = swaps + size + more, max(health, after)
    return swaps, walk[3][NODES], max(health, size_reduce_row(table, first))


@kernel
def _tour(
    table: Grid, lengths: Line, done: int, rows: int, block_size: int
) -> tuple[int, int, int, int]:
    """Go on round the block for a slice of work. Returns `done`, and then as `_improve_row`."""
    size, swaps, nodes, health = len(lengths), 0, 0, SOUND
    while done < rows and health == SOUND and nodes + swaps * size < enumeration.SLICE:
        more, visited, health = _improve_row(table, lengths, done % (size - 1), block_size)
        done, swaps, nodes = done + 1, swaps + more, nodes + visited
    return done, swaps, nodes, health
