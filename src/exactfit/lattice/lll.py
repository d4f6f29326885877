"""LLL and deep insertions on a block of a triangular factor, in float64.

A block is a `table` whose row `i` holds the Gram-Schmidt coefficients mu[i, :] and then row `i`
of the transform made so far, each padded to whole vectors, and the squared Gram-Schmidt
`lengths`. Rounding in mu can only make the reduction poorer. The transform is exact, and so
unimodular, while no entry ever passes 2^51; every operation watches for that.
"""

import math

import numpy as np

from exactfit.lattice.limbs import Exponents
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Grid, kernel, subroutine
from exactfit.runtime.simd import (
    LANES,
    add_product,
    aligned_zeros,
    exceeds,
    load,
    padded,
    splat,
    store,
    track,
)

# The health of a transform. STRAINED: exact, but so large that mu has lost its precision.
SOUND, STRAINED, BROKEN = 0, 1, 2
_STRAIN_LIMIT, _EXACT_LIMIT = 2.0**38, 2.0**51  # at the first, mu has 15 of its 53 bits left
WEAK, STRONG = 0.9, 0.99  # Lovász's delta: while more digits are to come, and for a last reduction
_LAZY_MU = 3.0  # size reduction costs more than a swap, so it waits for coefficients this large
# About a fifth of a second, after which the caller gets a turn: in swaps, and in swaps times rows.
_MAX_SWAPS, _MAX_SWAPPED_ROWS = 3_000_000, 128 * 3_000_000


@subroutine
def _open_block(lower: Grid, exponents: Exponents, start: int, stop: int) -> tuple[Floats, Floats]:
    """The block of rows `start` to `stop` of ``2^exponents * lower``, in units of its first."""
    size = stop - start
    width = padded(size)
    table, lengths = aligned_zeros(size, 2 * width + LANES), np.empty(size)
    inverses = np.empty(size)
    for i in range(size):
        row = start + i
        scale = math.ldexp(1 / lower[start, start], exponents[row] - exponents[start])
        lengths[i] = (lower[row, row] * scale) ** 2
        inverses[i] = 1 / (lower[row, row] * scale)
        for j in range(i):
            table[i, j] = lower[row, start + j] * scale * inverses[j]
        table[i, i] = table[i, width + i] = 1.0
    return table, lengths


@kernel
def transform(table: Grid, health: int) -> tuple[Floats, int]:
    """The transform that a block has recorded, and its health, which NaN breaks."""
    size = len(table)
    result, width, finite = np.empty((size, size)), np.uintp(padded(size)), True
    for i in range(size):
        for j in range(size):
            result[i, j] = table[i, width + np.uintp(j)]
            finite &= abs(result[i, j]) <= _EXACT_LIMIT
    return result, health if finite else BROKEN


@subroutine
def _health(peak: object) -> int:
    return int(exceeds(peak, _STRAIN_LIMIT)) + int(exceeds(peak, _EXACT_LIMIT))


@subroutine
def exchange(table: Floats, lengths: Floats, k: int, multiple: float) -> int:
    """Take `multiple` times row k - 1 from row k, and swap the two. O(size)."""
    size = len(lengths)
    width = padded(size)
    low, high = np.uintp(k - 1), np.uintp(k)  # unsigned, to spare the checks for negative indices
    mu = table[high, low] - multiple
    length = lengths[high] + mu * mu * lengths[low]
    ratio = lengths[low] / length
    lengths[low], lengths[high] = length, lengths[high] * ratio
    factor, peak = splat(-multiple), splat(0.0)
    for column in range(0, k - 1, LANES):
        above = load(table, k - 1, column)
        store(table, k - 1, column, add_product(load(table, k, column), factor, above))
        store(table, k, column, above)
    for column in range(width, 2 * width, LANES):
        above = load(table, k - 1, column)
        below = add_product(load(table, k, column), factor, above)
        store(table, k - 1, column, below)
        store(table, k, column, above)
        peak = track(peak, below)
    new_mu = mu * ratio
    table[low, low], table[low, high], table[high, low], table[high, high] = 1.0, 0.0, new_mu, 1.0
    for i in range(k + 1, size):
        row = np.uintp(i)
        rest = table[row, low] - mu * table[row, high]
        table[row, low] = table[row, high] + new_mu * rest
        table[row, high] = rest
    return _health(peak)


@subroutine
def size_reduce_row(table: Floats, k: int) -> int:
    """Bring every coefficient of row k to at most one half. O(size^2)."""
    width, peak = padded(len(table)), splat(0.0)
    for j in range(k - 1, -1, -1):
        multiple = np.rint(table[np.uintp(k), np.uintp(j)])
        if multiple != 0:
            factor = splat(-multiple)
            for column in range(0, j + 1, LANES):
                reduced = add_product(load(table, k, column), factor, load(table, j, column))
                store(table, k, column, reduced)
            for column in range(width, 2 * width, LANES):
                reduced = add_product(load(table, k, column), factor, load(table, j, column))
                store(table, k, column, reduced)
                peak = track(peak, reduced)
    return _health(peak)


@subroutine
def sweep(table: Floats, lengths: Floats, start: int, stop: int, delta: float) -> tuple[int, int]:
    """LLL on the rows before `stop`, of which those before `start` are reduced already.

    Returns the number of swaps and the health of the transform.
    """
    k, swaps, health = max(start, 1), 0, SOUND
    most = min(_MAX_SWAPS, _MAX_SWAPPED_ROWS // len(lengths))
    while k < stop and health == SOUND:
        low, high = np.uintp(k - 1), np.uintp(k)
        multiple = np.rint(table[high, low])
        if lengths[high] < (delta - (table[high, low] - multiple) ** 2) * lengths[low]:
            swaps += 1
            health = max(exchange(table, lengths, k, multiple), STRAINED * (swaps > most))
            k = max(k - 1, 1)
        else:
            largest = splat(0.0)
            for column in range(0, k, LANES):
                largest = track(largest, load(table, k, column))
            if exceeds(largest, _LAZY_MU):
                health = size_reduce_row(table, k)
            k += 1
    return swaps, health


@subroutine
def _best_place(table: Floats, lengths: Floats, k: int, delta: float) -> int:
    """Where row k would lower the potential most, if by the factor `delta` at least; else k."""
    projected, change, best, place = lengths[k], 1.0, delta, k
    for j in range(k - 1, -1, -1):
        projected += table[k, j] ** 2 * lengths[j]
        change *= projected / lengths[j]
        if change < best:
            best, place = change, j
    return place


@kernel
def reduce(
    lower: Grid, exponents: Exponents, start: int, stop: int, delta: float, deep_passes: int
) -> tuple[Floats, Floats, int, int]:
    """LLL, up to `deep_passes` passes of deep insertions, and size reduction, on these rows.

    Returns the block's table and lengths, the swaps and the health.
    Insertions that lower the potential (Fontein, Schneider and Wagner) keep the time polynomial.
    """
    table, lengths = _open_block(lower, exponents, start, stop)
    size = len(lengths)
    swaps, health = sweep(table, lengths, np.int64(1), size, delta)
    for remaining in range(deep_passes, -1, -1):
        before = swaps
        for k in range(1, size):
            health = max(health, size_reduce_row(table, k))
            place = k if health or not remaining else _best_place(table, lengths, k, delta)
            if place < k:
                for j in range(k, place, -1):
                    health = max(health, exchange(table, lengths, j, 0.0))
                more, after = sweep(table, lengths, place, k + 1, delta)
                swaps, health = swaps + k - place + more, max(health, after)
                health = max(health, STRAINED * (swaps * size > _MAX_SWAPPED_ROWS))
        if swaps == before:
            break
    return table, lengths, swaps, health
