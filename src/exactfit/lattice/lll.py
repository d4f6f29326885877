"""LLL and deep insertions on a block of a triangular factor, in float64.

A block is a `table` whose row `i` holds the Gram-Schmidt coefficients mu[i, :] and then row `i`
of the transform made so far, each padded to whole vectors, and the squared Gram-Schmidt
`lengths`. Rounding in mu can only make the reduction poorer. The transform is exact, and so
unimodular, while no entry ever passes 2^51; every operation watches for that.

A swap changes two coefficients of every later row. So rows that LLL has not yet reached wait
transposed, above the diagonal, where those coefficients are whole vectors. The routines are then
given only the leading rows of the table and of the lengths.
"""

import math

import numpy as np

from exactfit.lattice.limbs import Exponents
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Grid, inlined, kernel, subroutine
from exactfit.runtime.simd import (
    LANES,
    add_product,
    aligned_zeros,
    exceeds,
    keep_rolled,
    lane,
    load,
    mix_pair,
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
_WAITING_MU = 2.0**10  # the same for rows that are still waiting; empirical
# While a profile is steep, swaps that gain little are wasted. So above these slopes, in bits a row,
# these lower deltas go first; tuned on benchmarks/speed.py.
_STAGES = ((0.2, 0.6), (0.1, 0.8))
# About a fifth of a second, after which the caller gets a turn: in swaps, and in swaps times rows.
_MAX_SWAPS, _MAX_SWAPPED_ROWS = 3_000_000, 128 * 3_000_000


@subroutine
def _open_block(lower: Grid, exponents: Exponents, start: int, stop: int) -> tuple[Floats, Floats]:
    """These rows of ``2^exponents * lower``, in units of the first, and all waiting."""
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
            table[j, i] = lower[row, start + j] * scale * inverses[j]
        table[i, i] = table[i, width + i] = 1.0
    return table, lengths


@subroutine
def _admit(table: Floats, start: int, stop: int) -> None:
    """Bring waiting rows to their place below the diagonal."""
    for i in range(np.uintp(start), np.uintp(stop)):
        for j in range(i):
            table[i, j], table[j, i] = table[j, i], 0.0


@subroutine
def _width(table: Floats) -> int:
    """The column at which the transform starts."""
    return (table.shape[1] - LANES) >> 1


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


@inlined
def exchange(table: Floats, lengths: Floats, k: int, multiple: float) -> int:
    """Take `multiple` times row k - 1 from row k, and swap the two. O(size)."""
    size, width = len(lengths), _width(table)
    low, high = np.uintp(k - 1), np.uintp(k)  # unsigned, to spare the checks for negative indices
    mu = table[high, low] - multiple
    length = lengths[high] + mu * mu * lengths[low]
    ratio, rest = lengths[low] / length, lengths[high] / length
    lengths[low], lengths[high] = length, lengths[high] * ratio
    factor, peak, new_mu = splat(-multiple), splat(0.0), mu * ratio
    for column in range(0, k - 1, LANES):
        keep_rolled()
        above = load(table, k - 1, column)
        store(table, k - 1, column, add_product(load(table, k, column), factor, above))
        store(table, k, column, above)
    table[low, low], table[low, high], table[high, low], table[high, high] = 1.0, 0.0, new_mu, 1.0
    for i in range(k + 1, size):
        keep_rolled()
        mix_pair(table, i, k - 1, (new_mu, 1.0, rest, -mu))
    for column in range(padded(size), width, LANES):  # the same for the waiting rows
        keep_rolled()
        second = load(table, k, column)
        first = add_product(load(table, k - 1, column), splat(-mu), second)
        store(table, k - 1, column, add_product(second, splat(new_mu), first))
        store(table, k, column, first)
    for column in range(width, width + size, LANES):
        keep_rolled()
        above = load(table, k - 1, column)
        below = add_product(load(table, k, column), factor, above)
        store(table, k - 1, column, below)
        store(table, k, column, above)
        peak = track(peak, below)
    return _health(peak)


@subroutine
def size_reduce_row(table: Floats, k: int) -> int:
    """Bring every coefficient of row k to at most one half. O(size^2).

    It goes a vector of coefficients at a time, whose multiples are kept in the row's spare columns.
    """
    width, peak = _width(table), splat(0.0)
    own, spare = np.uintp(k), np.uintp(2 * width)
    for start in range((k - 1) & -LANES, -1, -LANES):
        row = load(table, k, start)
        if not exceeds(track(splat(0.0), row), 0.5):
            continue
        for j in range(LANES - 1, -1, -1):
            multiple = np.rint(-lane(row, j)) if start + j < k else 0.0
            row = add_product(row, splat(multiple), load(table, min(start + j, k - 1), start))
            table[own, spare + np.uintp(j)] = multiple
        store(table, k, start, row)
        multiples = load(table, k, 2 * width)
        for first, stop in ((0, start), (width, width + len(table))):
            for column in range(first, stop, LANES):
                keep_rolled()
                row, largest = load(table, k, column), splat(0.0)
                for j in range(LANES):
                    other = load(table, min(start + j, k - 1), column)
                    row = add_product(row, splat(lane(multiples, j)), other)
                    largest = track(largest, row)
                store(table, k, column, row)
                peak = track(peak, largest) if first else peak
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
                keep_rolled()
                largest = track(largest, load(table, k, column))
            if exceeds(largest, _LAZY_MU):
                health = size_reduce_row(table, k)
            k += 1
    return swaps, health


@subroutine
def _slope(lengths: Floats) -> float:
    """The bits per row by which the profile falls, in a least-squares fit."""
    size, moment = len(lengths), 0.0
    for k in range(size):
        moment += ((size - 1) / 2 - k) * math.log2(lengths[k])
    return 6 * moment / size**3


@subroutine
def _shorten_waiting(table: Floats, known: int) -> int:
    """Size-reduce those waiting rows that are long along the known ones.

    New digits lengthen all rows in a few directions. Taken off now, against few rows, that length
    is not multiplied by the condition of many.
    """
    health = SOUND
    for i in range(known, len(table)):
        largest = 0.0
        for j in range(known):
            largest = max(largest, abs(table[j, i]))
        if largest > _WAITING_MU:
            for j in range(known):
                table[i, j] = table[j, i]
            health = max(health, size_reduce_row(table[: i + 1], i))
            for j in range(known):
                table[j, i], table[i, j] = table[i, j], 0.0
    return health


@subroutine
def _first_sweep(table: Floats, lengths: Floats, delta: float) -> tuple[int, int]:
    """LLL on a block whose rows are all waiting."""
    size, swaps, health = len(lengths), 0, SOUND
    for first in range(0, size, LANES):
        known = min(first + LANES, size)
        _admit(table, first, known)
        if health == SOUND:
            more, health = sweep(table[:known], lengths[:known], first, known, delta)
            swaps += more
            health = max(health, STRAINED * (swaps * size > _MAX_SWAPPED_ROWS))
        if health == SOUND and known & (known - 1) == 0 and 3 * known < size:
            health = _shorten_waiting(table, known)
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
    size, slope = len(lengths), _slope(lengths)
    stages = [stage for least, stage in _STAGES if slope > least and stage < delta] + [delta]
    swaps, health = _first_sweep(table, lengths, stages[0])
    for stage in stages[1:]:
        if health == SOUND:
            more, health = sweep(table, lengths, np.int64(1), size, stage)
            swaps += more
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
