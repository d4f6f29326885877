"""The nearest integers in float64, with error bounds that tell when floats cannot rank them."""

import math
from typing import Annotated, TypeAlias

import numpy as np
from numba import types
from numpy.typing import NDArray

from exactfit.lattice import lll
from exactfit.lattice.bkz import improve_row
from exactfit.lattice.closest.kernels import ASYMMETRY, WHOLE_LIMIT, factor_form, margin
from exactfit.lattice.enumeration import (
    DISTANCE,
    FOUND,
    NODES,
    PAUSED,
    POINT,
    Walk,
    advance,
    start_walk,
)
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Counts, Cube, Grid, Line, kernel, subroutine
from exactfit.runtime.simd import LANES, add_product, aligned_zeros, load, padded, splat, store

IntegerCube: TypeAlias = Annotated[NDArray[np.int64], types.int64[:, :, ::1]]
# The walk; the whitening rows; the reduced steps, then the origin; the notes; the best points.
State: TypeAlias = tuple[Walk, Grid, Grid, Grid, Grid]

PROVED, UNFINISHED, DOUBTFUL = range(3)
_BOUNDS, _SLACKS, _SCALARS = range(3)  # the rows of the notes
_FLOOR, _STRETCH, _RATE = range(3)
_LOWER, _UPPER = -2, -1  # after each of the best points come bounds on its cost
_ROUGHEST = 1e-4  # the largest bound on a cost's relative error that is accepted
_RANGE, LARGEST = 1e80, 2.0**62


@subroutine
def _multiply(left: Floats, right: Floats, inner: int, product: Floats) -> None:
    for i in range(len(product)):
        for column in range(0, right.shape[1], LANES):
            total = splat(0.0)
            for j in range(inner):
                factor = splat(left[np.uintp(i), np.uintp(j)])
                total = add_product(total, factor, load(right, j, column))
            store(product, i, column, total)


@subroutine
def _whiten(cov: Floats, white: Floats, norms: Floats) -> float:
    """Fill in a triangular W with ``W W' = cov^-1``, and its rows' lengths.

    Returns a bound on the relative error of ``|v W|^2``; inf if `cov` is unfit for floats.
    """
    size, last = len(cov), len(cov) - 1
    turned = aligned_zeros(size, padded(size + 1))
    usable = True
    for i in range(size):
        usable &= 1 / _RANGE < cov[i, i] < _RANGE
        for j in range(i + 1):
            usable &= (cov[i, j] - cov[j, i]) ** 2 <= 0.99 * ASYMMETRY**2 * cov[i, i] * cov[j, j]
            turned[np.uintp(last - i), np.uintp(last - j)] = (cov[i, j] + cov[j, i]) / 2
    mu, variances, _, definite = factor_form(turned, size, 0.0)
    if not (usable and definite):
        return np.inf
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
        norms[i], condition = math.sqrt(square), condition + square * cov[i, i]
    return margin(size) / 2 * condition


@subroutine
def _reduce(white: Floats, steps: Floats, span: int) -> bool:
    """Fill in the steps of a reduced basis, and say whether they are exact."""
    size = len(white)
    table, lengths = lll.open_block(white, np.zeros(size, np.int64), 0, size)
    _, health = lll.reduce_block(table, lengths, 0.9 if size < 16 else 0.99, 2 * (span > 0))
    for turn in range(2 * (size - 1) if span else 0):
        if health == lll.SOUND:
            health = improve_row(table, lengths, turn % (size - 1), span)[2]
    transform, finite = lll.transform(table)
    for i in range(size):
        for j in range(size):
            steps[i, j] = transform[i, j]
    return finite and health == lll.SOUND


@kernel
def prepare(estimate: Line, cov: Grid, count: int, span: int) -> tuple[State, bool]:
    """A search for the `count` best, after BKZ if there is a `span`; and whether floats will do."""
    size = len(estimate)
    width = padded(size + 1)
    memory = aligned_zeros(5 * size + 8, width)
    white, steps = memory[:size], memory[size : 2 * size + 1]
    basis, columns = memory[2 * size + 1 : 3 * size + 2], memory[3 * size + 2 : 4 * size + 2]
    gram, notes = memory[4 * size + 2 : 5 * size + 3], memory[5 * size + 3 : 5 * size + 6]
    norms = memory[5 * size + 6]
    error = _whiten(cov, white, norms)
    usable = error < _ROUGHEST and _reduce(white, steps, span)
    for j in range(size):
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
    walk = start_walk(mu, lengths, 0, size, target, 0, 1)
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
    if outcome == PAUSED:
        return UNFINISHED
    for place in range(count):
        if not best[place, _UPPER] < best[place + 1, _LOWER]:
            return DOUBTFUL
    return PROVED


@subroutine
def _report(state: State, estimate: Floats, points: NDArray[np.int64], costs: Floats) -> bool:
    """Fill in the best points and their costs, and say whether the points are exact."""
    _, white, steps, _, best = state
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
                return False
            points[place, j] = np.int64(np.rint(estimate[j])) + np.int64(offsets[place, j])
            offsets[place, j] += steps[size, j]
    _multiply(offsets, white, size, residuals)
    for place in range(count):
        costs[place] = 0.0
        for j in range(size):
            costs[place] += residuals[place, j] ** 2
    return True


@kernel
def conclude(
    state: State, outcome: int, estimates: Grid, index: int, points: IntegerCube, costs: Grid
) -> tuple[int, float]:
    """Write one problem's points and costs. Returns its final outcome and its success rate."""
    is_exact = _report(state, estimates[index], points[index], costs[index])
    return outcome if is_exact else DOUBTFUL, state[3][_SCALARS, _RATE]


@kernel
def rank_stack(
    estimates: Grid,
    covs: Cube,
    span: tuple[int, int],
    node_limit: int,
    results: tuple[IntegerCube, Grid, Counts, Line],
) -> None:
    """Fill in the points, costs, outcomes and success rates of a span of the problems."""
    points, costs, outcomes, rates = results
    for index in range(span[0], span[1]):
        cov = covs[index if len(covs) > 1 else 0]
        state, usable = prepare(estimates[index], cov, costs.shape[1], 0)
        outcomes[index] = DOUBTFUL
        if usable:
            outcome = pursue(state, node_limit)
            outcomes[index], rates[index] = conclude(
                state, outcome, estimates, index, points, costs
            )
