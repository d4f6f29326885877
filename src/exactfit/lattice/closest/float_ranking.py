"""The nearest integers in float64, with error bounds that tell when floats cannot rank them.

The exact search of `strategies` gives the same answers, but was measured to take over 500 times
as long on the 10 unknowns of benchmarks/ambiguities.py.
"""

import math
from typing import Annotated, TypeAlias

import numpy as np
from numba import types
from numpy.typing import NDArray

from exactfit.lattice import enumeration, lll
from exactfit.lattice.certificate import factor_form, margin
from exactfit.lattice.closest.form import ASYMMETRY, WHOLE_LIMIT
from exactfit.lattice.enumeration import DISTANCE, FOUND, NODES, POINT, Walk, advance, start_walk
from exactfit.lattice.lll import reduce, transform
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Counts, Cube, Grid, Line, kernel, subroutine
from exactfit.runtime.simd import LANES, add_product, aligned_zeros, load, padded, splat, store

IntegerCube: TypeAlias = Annotated[NDArray[np.int64], types.int64[:, :, ::1]]
# The walk; the whitening rows; the reduced steps, then the origin; the notes; the best points.
State: TypeAlias = tuple[Walk, Grid, Grid, Grid, Grid]
# For each problem: its points, their costs, its outcome and its success rate.
Results: TypeAlias = tuple[IntegerCube, Grid, Counts, Line]

PROVED, UNFINISHED, DOUBTFUL = range(3)
_BOUNDS, _SLACKS, _SCALARS = range(3)  # the rows of the notes
_FLOOR, _STRETCH, _RATE = range(3)
_LOWER, _UPPER = -2, -1  # after each of the best points come bounds on its cost
_ROUGHEST = 1e-4  # the largest bound on a cost's relative error that is accepted
_RANGE, LARGEST = 1e80, 2.0**62  # of variances, whose products must be finite; of int64 points
BLAS_FROM = 128  # unknowns, from which a matrix no longer fits the cache
_STRONG_FROM = 16  # unknowns, from which strong LLL pays; empirical


@subroutine
def _multiply(left: Floats, right: Floats, inner: int, product: Floats) -> None:
    if inner > BLAS_FROM:
        whole = np.dot(left[: len(product), :inner].copy(), right[:inner])
        for i in range(len(product)):
            for column in range(0, right.shape[1], LANES):
                store(product, i, column, load(whole, i, column))
        return
    for i in range(len(product)):
        for column in range(0, right.shape[1], LANES):
            total = splat(0.0)
            for j in range(inner):
                factor = splat(left[np.uintp(i), np.uintp(j)])
                total = add_product(total, factor, load(right, j, column))
            store(product, i, column, total)


@kernel
def whiten(cov: Grid) -> tuple[Floats, float]:
    """A triangular W with ``W W' = cov^-1``, above a row of its rows' lengths.

    Also a bound on the relative error of ``|v W|^2``; inf if `cov` is unfit for floats.
    """
    size, last = len(cov), len(cov) - 1
    memory = aligned_zeros(2 * size + 1, padded(size + 1))
    white, turned = memory[: size + 1], memory[size + 1 :]
    usable = True
    for i in range(size):
        usable &= 1 / _RANGE < cov[i, i] < _RANGE
        for j in range(i + 1):
            usable &= (cov[i, j] - cov[j, i]) ** 2 <= 0.99 * ASYMMETRY**2 * cov[i, i] * cov[j, j]
            turned[np.uintp(last - i), np.uintp(last - j)] = (cov[i, j] + cov[j, i]) / 2
    mu, variances, _, definite = factor_form(turned, size, 0.0)
    if not (usable and definite):
        return white, np.inf
    condition = 0.0
    for i in range(size):
        white[i, i] = 1 / math.sqrt(variances[last - i])
        for column in range(0, i, LANES):
            total = load(white, i, column)
            for j in range(column, i):
                factor = splat(-mu[np.uintp(last - j), np.uintp(last - i)])
                total = add_product(total, factor, load(white, j, column))
            store(white, i, column, total)
    for i in range(size):
        square = 0.0
        for j in range(i + 1):
            square += white[i, j] ** 2
        white[size, i], condition = math.sqrt(square), condition + square * cov[i, i]
    return white, margin(size) / 2 * condition


@kernel
def prepare(
    estimate: Line, white: Grid, error: float, change: Grid, count: int
) -> tuple[State, bool]:
    """A search for the `count` best in the basis ``change @ white``, and whether floats will do."""
    size = len(estimate)
    memory = aligned_zeros(4 * size + 6, padded(size + 1))
    steps, basis = memory[: size + 1], memory[size + 1 : 2 * size + 2]
    columns, gram = memory[2 * size + 2 : 3 * size + 2], memory[3 * size + 2 : 4 * size + 3]
    notes, norms, usable = memory[4 * size + 3 :], white[size], True
    for j in range(size):
        for i in range(size):
            steps[j, i] = change[j, i]
        usable &= abs(estimate[j]) < LARGEST
        steps[size, j] = np.rint(estimate[j]) - estimate[j]
    # LLL's own factor has drifted by an unknown amount, so the reduced basis is factored afresh.
    _multiply(steps, white, size, basis)
    for i in range(size + 1):
        for j in range(size):
            columns[np.uintp(j), np.uintp(i)] = basis[np.uintp(i), np.uintp(j)]
    _multiply(basis, columns, size, gram)
    cancellation = 1.0
    for i in range(size + 1):
        terms = 0.0
        for j in range(size):
            terms += abs(steps[i, j]) * norms[j]
        cancellation = max(cancellation, terms / (math.sqrt(gram[i, i]) + 1e-140))
    shift, start = margin(size) * cancellation, gram[size, size]
    for i in range(size):
        notes[_BOUNDS, i], notes[_SLACKS, i] = np.inf, 3 * shift * gram[i, i]
    mu, lengths, target, definite = factor_form(gram, size, -shift)
    reach, rate, shortest = 0.0, 1.0, np.inf
    for i in range(size if definite else 0):
        reach += lengths[i] * target[i] ** 2
        shortest = min(shortest, lengths[i])
        rate *= math.erf(math.sqrt(lengths[i] / 8))
    slack = shift * (start + reach) + 1e-250
    notes[_SCALARS, _FLOOR], notes[_SLACKS, size] = start - reach - slack, 3 * slack
    notes[_SCALARS, _STRETCH], notes[_SCALARS, _RATE] = 1 + 3 * error, rate
    walk = start_walk(mu, lengths, 0, size, target)
    best = np.full((count + 1, size + 2), np.inf)
    # A step that costs less than the rounding of the rest would give ties without end.
    is_sharp = shift < _ROUGHEST and slack < shortest and error * start < 100 * shortest
    return (walk, white, steps, notes, best), usable and definite and is_sharp


@kernel
def pursue(state: State, node_limit: int) -> int:
    """Walk on, keeping the best points and one more, whose cost must stand clear of theirs."""
    walk, _, _, notes, best = state
    size, count, levels = len(walk[0]), len(best) - 1, walk[2]
    floor, stretch = notes[_SCALARS, _FLOOR], notes[_SCALARS, _STRETCH]
    bounds = notes[_BOUNDS]
    while True:
        outcome = advance(walk, bounds, node_limit)
        if outcome != FOUND:
            break
        lower, place = levels[DISTANCE, 0] + floor, count
        if not lower < best[count, _LOWER]:
            continue
        while place > 0 and lower < best[place - 1, _LOWER]:
            for j in range(size + 2):
                best[place, j] = best[place - 1, j]
            place -= 1
        upper = lower + notes[_SLACKS, size]
        for j in range(size):
            best[place, j] = levels[POINT, j]
            upper += notes[_SLACKS, j] * levels[POINT, j] ** 2
        best[place, _LOWER], best[place, _UPPER] = lower, upper * stretch
        walk[3][NODES] += count
        bar = 0.0
        for place in range(count):
            bar = max(bar, best[place, _UPPER] - floor)
        for j in range(size):
            bounds[j] = bar
    if outcome == enumeration.PAUSED:
        return UNFINISHED
    for place in range(count):
        if not best[place, _UPPER] < best[place + 1, _LOWER]:
            return DOUBTFUL
    return PROVED


@kernel
def conclude(state: State, outcome: int, estimate: Line, index: int, results: Results) -> None:
    """Write one problem's results. It is doubtful if floats do not hold its points exactly."""
    _, white, steps, notes, best = state
    points, costs = results[0][index], results[1][index]
    results[2][index], results[3][index] = DOUBTFUL, notes[_SCALARS, _RATE]
    size, count = len(estimate), len(costs)
    scratch = aligned_zeros(2 * count, white.shape[1])
    offsets, residuals = scratch[:count], scratch[count:]
    largest = 0.0
    for i in range(size):
        for j in range(size):
            largest = max(largest, abs(steps[i, j]))
    _multiply(best, steps, size, offsets)
    for place in range(count):
        for j in range(size):
            if not abs(best[place, j]) * largest * size < WHOLE_LIMIT:
                costs[0] = np.inf
                return
            points[place, j] = np.int64(np.rint(estimate[j])) + np.int64(offsets[place, j])
            offsets[place, j] += steps[size, j]
    _multiply(offsets, white, size, residuals)
    for place in range(count):
        costs[place] = 0.0
        for j in range(size):
            costs[place] += residuals[place, j] ** 2
    results[2][index] = outcome


@kernel
def rank_stack(
    estimates: Grid, covs: Cube, start: int, stop: int, node_limit: int, results: Results
) -> int:
    """Fill in the results of these problems, after LLL alone. Returns the nodes visited."""
    size, count, nodes = estimates.shape[1], results[1].shape[1], 0
    delta, exponents = lll.WEAK if size < _STRONG_FROM else lll.STRONG, np.zeros(size, np.int64)
    for index in range(start, stop):
        if index == start or len(covs) > 1:
            white, error = whiten(covs[index % len(covs)])
            table, _, _, health = reduce(white, exponents, 0, size * (error < _ROUGHEST), delta, 0)
            change, health = transform(table, health)
        if error < _ROUGHEST and health != lll.BROKEN:
            state, usable = prepare(estimates[index], white, error, change, count)
            if usable:
                conclude(state, pursue(state, node_limit), estimates[index], index, results)
                nodes += state[0][3][NODES]
    return nodes
