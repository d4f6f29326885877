"""BKZ on a block: each row in turn gives way to the shortest vector of the rows that follow."""

import math

import numpy as np

from exactfit.lattice.enumeration import DISTANCE, FOUND, NODES, POINT, advance, start_walk
from exactfit.lattice.lll import SOUND, exchange, size_reduce_row, sweep
from exactfit.runtime.compiling import Grid, Line, kernel

_MAX_NODES = 20_000_000  # about a fifth of a second, after which the caller gets a turn


@kernel
def improve_row(table: Grid, lengths: Line, first: int, block_size: int) -> tuple[int, int, int]:
    """Put the shortest vector found among `block_size` rows at `first`.

    Returns the swaps made, the nodes visited and the health of the transform.
    """
    stop = min(first + block_size, len(lengths))
    size = stop - first
    swaps, health = sweep(table, lengths, first, stop, 0.99)
    log_volume = 0.0
    for k in range(first, stop):
        log_volume += math.log(lengths[k])
    heuristic = math.exp((log_volume + 2 * math.lgamma(size / 2 + 1)) / size) / math.pi
    radius = 0.99 * lengths[first] if size < 25 else min(0.99 * lengths[first], 1.15 * heuristic)
    shape, bounds = np.empty(size), np.empty(size)
    for k in range(size):  # linear pruning, loosened near the root
        shape[k] = min(1.0, (size - k + 2) / size)
        bounds[k] = radius * shape[k]
    walk = start_walk(table, lengths, first, stop, np.empty(0), 0, 1)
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
        more, after = sweep(table, lengths, first, stop, 0.99)
        swaps, health = swaps + size + more, max(health, after)
    return swaps, walk[3][NODES], max(health, size_reduce_row(table, first))
