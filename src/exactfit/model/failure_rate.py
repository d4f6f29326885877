"""The ratio test at a fixed failure rate (Verhagen and Teunissen), by importance sampling.

A failure is an estimate x, Gaussian about 0, whose nearest point z is not 0 and passes the test.
Plain simulation needs 100 / rate searches to count those. Here z is drawn first and x near it, with
odds ``exp(-(a |x|^2 + b |x - z|^2) / 2)``, so that a good share of the draws are failures at any
rate, and each is weighted by its true density. Every a and b give an unbiased estimate.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactfit.lattice.enumeration import FOUND, NODES, POINT, advance, start_walk
from exactfit.lattice.sampling import decay, draw_levels, draw_steps
from exactfit.model.decorrelation import decorrelate
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Counts, Cube, Grid, Line, kernel, subroutine
from exactfit.runtime.effort import Effort

Flags: TypeAlias = NDArray[np.bool_]
# For each problem: mu, the lengths, the ratio, and the least a + b to draw with.
Tests: TypeAlias = tuple[Cube, Grid, Line, Line]

LEAST_RATE = 1e-12  # below it, doubles cannot tell a success rate from 1
_DRAWS, _FAILURES, _WEIGHTS, _SQUARES, _NODES = range(5)  # the columns of a tally
_LARGEST_RATIO = 1e30
_MOST_NODES, _SEARCH_NODES = 2e8, 1_000_000  # for one problem (a few seconds), and for one draw
_BATCH_NODES = 2e7  # between looks at the clock
_TILTS = np.geomspace(1, 0.02, 12)  # the values of a that are tried
# The rest were set by comparing with plain simulation, as benchmarks/fixing.py does.
_PILOT, _PILOT_FAILURES, _MOST_PILOTS = 32, 5, 12
_FIRST_DRAWS, _MOST_DRAWS = 64, 2**16
# An estimate is final once it is so many errors below or above the rate, or else so accurate.
_BELOW, _ABOVE = 5.0, 3.0
_ACCURACY, _SHARED_ACCURACY = 0.1, 0.03  # for one ratio, and for a threshold that many share


def passes(ratios: Floats, covs: Floats, rate: float, effort: Effort) -> Flags:
    """Whether a test that just accepts each ratio fails no more often than `rate`."""
    reduced = decorrelate(covs, effort)
    mu, lengths = reduced.mu, reduced.lengths
    is_strong = 1 - reduced.success_rates()[:, -1] <= rate
    ratios = np.minimum(ratios, _LARGEST_RATIO)
    if len(mu) < len(ratios) and not is_strong[0]:
        return ratios >= _threshold(mu, lengths, np.sort(ratios), rate, effort)
    passed, weak = np.broadcast_to(is_strong, ratios.shape).copy(), np.flatnonzero(~is_strong)
    if len(weak):
        rates = failure_rates(mu[weak], lengths[weak], ratios[weak], rate, _ACCURACY, effort)
        passed[weak] = rates <= rate
    return passed


def _threshold(mu: Floats, lengths: Floats, ratios: Floats, rate: float, effort: Effort) -> float:
    """The least of these sorted ratios that passes with one covariance, by bisection."""
    low, high = 0, len(ratios)
    while low < high:
        middle = (low + high) // 2
        (found,) = failure_rates(mu, lengths, ratios[[middle]], rate, _SHARED_ACCURACY, effort)
        if abs(found / rate - 1) < _SHARED_ACCURACY:
            return float(ratios[middle])
        low, high = (low, middle) if found <= rate else (middle + 1, high)
    return float(ratios[low]) if low < len(ratios) else math.inf


def failure_rates(
    mu: Floats, lengths: Floats, ratios: Floats, rate: float, accuracy: float, effort: Effort
) -> Floats:
    """The failure rate at each ratio, only as accurately as comparing it to `rate` needs.

    Its standard error is added, since skewed weights more often fall short than not.
    """
    total, size = lengths.shape
    # The second point is at most a step away, so x - z is within length / (ratio - 1) of 0.
    precisions = np.maximum(size * (ratios - 1) / lengths[:, 0], 1.0)
    simulate = partial(_draw, (mu, lengths, ratios, precisions), np.random.default_rng(0), effort)
    _tune(simulate, precisions, size)

    tally, bounds = np.zeros((total, 5)), np.full(total, np.inf)
    left, count = np.arange(total), _FIRST_DRAWS
    while len(left) and count <= _MOST_DRAWS:
        tally[left] += simulate(left, count)
        draws, failures, weights, squares, nodes = tally[left].T
        mean, error = weights / draws, np.sqrt(squares) / draws
        bounds[left] = np.where(failures >= _PILOT_FAILURES, mean + error, np.inf)
        # Weights are skewed, so the error is taken in the logarithm.
        spread = np.where(weights > 0, error / mean, 1.0)
        excess = np.log(mean / rate) / spread
        is_clear = (excess < -_BELOW) | (excess > _ABOVE) | (spread < accuracy)
        is_final = (is_clear & (failures >= _PILOT_FAILURES)) | (nodes > _MOST_NODES)
        left, count = left[~is_final], int(draws[0])
    return bounds


def _tune(simulate: Callable[[Counts, int], Floats], precisions: Floats, size: int) -> None:
    """Draw x closer to z, by a deviation of their distance at a time, until enough draws fail."""
    left = np.arange(len(precisions))
    for _ in range(_MOST_PILOTS):
        left = left[simulate(left, _PILOT)[:, _FAILURES] < _PILOT_FAILURES]
        precisions[left] *= math.exp(math.sqrt(2 / size))
        if not len(left):
            return


def _draw(
    tests: Tests, rng: np.random.Generator, effort: Effort, chosen: Counts, count: int
) -> Floats:
    """A tally of `count` draws for each chosen problem. All get the same random numbers."""
    size = tests[1].shape[1]
    normals, uniforms = rng.standard_normal((count, size)), rng.random((count, 2 * size + 1))
    tally = np.zeros((len(chosen), 5))
    batch = 1 + int(_BATCH_NODES / (count * size**2))

    def run(start: int) -> None:
        part = slice(start, start + batch)
        while not _simulate(tests, chosen[part], normals, uniforms, tally[part]):
            effort.check()

    effort.map(run, range(0, len(chosen), batch))
    return tally


@subroutine
def _level_odds(lengths: Floats, scale: float, odds: Floats) -> None:
    """The total odds of the points z other than 0 whose last non-zero level is at most each."""
    total = 0.0
    for k in range(len(lengths)):
        precision = scale * lengths[k]
        total += (1 + total) * 2 * math.exp(-precision / 2) / -math.expm1(-decay(precision, 1.0))
        odds[k] = total


@subroutine
def _best_tilt(lengths: Floats, ratio: float, least: float, odds: Floats) -> tuple[float, float]:
    """The a and a + b with the least Chernoff bound on the weights of failures."""
    size, best, chosen = len(lengths), np.inf, (1.0, least + 1)
    for a in _TILTS:
        slack = max(least - a - (1 - a) * ratio, 0.0)
        precision = a + (1 - a) * ratio + slack
        if precision > a:
            _level_odds(lengths, a * (1 - a / precision), odds)
            bound = size / 2 * (slack / least - math.log(precision)) + math.log(odds[-1])
            if -np.inf < bound < best:
                best, chosen = bound, (a, precision)
    return chosen


@subroutine
def _draw_point(
    mu: Floats, lengths: Floats, scale: float, odds: Floats, uniforms: Floats, offsets: Floats
) -> float:
    """Draw one of z and -z, not 0, as `draw_levels` does. Returns its log probability."""
    top = 0
    while top < len(odds) - 1 and odds[top] <= uniforms[-1] * odds[-1]:
        top += 1
    share = (odds[top] - (odds[top - 1] if top else 0.0)) / odds[-1]
    steps, probability = draw_steps(decay(scale * lengths[top], 1.0), uniforms[2 * top])
    for k in range(len(odds)):
        offsets[k] = (1 + steps) * mu[top, k]
    rest = draw_levels(mu, lengths, top, scale, uniforms, offsets)
    return rest + math.log(share * probability / 2)  # each stands for its mirror image too


@subroutine
def _is_alone(mu: Floats, lengths: Floats, target: Floats, radius: float) -> tuple[bool, int]:
    """Whether no point but 0 is found so near, and the nodes. Giving up errs on the safe side."""
    size = len(lengths)
    walk, bounds = start_walk(mu, lengths, 0, size, target), np.full(size, radius)
    while advance(walk, bounds, np.int64(_SEARCH_NODES)) == FOUND:
        for k in range(size):
            if walk[2][POINT, k] != 0:
                return False, walk[3][NODES]
    return True, walk[3][NODES]


@kernel
def _simulate(tests: Tests, chosen: Counts, normals: Grid, uniforms: Grid, tally: Grid) -> bool:
    """Go on with the tally of each chosen problem for a while. Returns whether all are done."""
    count, size = normals.shape
    odds, offsets, target, work = np.empty(size), np.empty(size), np.empty(size), 0
    for row, index in enumerate(chosen):
        mu, lengths, ratio = tests[0][index], tests[1][index], tests[2][index]
        a, precision = _best_tilt(lengths, ratio, tests[3][index], odds)
        lag, spread, roots = a / precision, 1 / math.sqrt(precision), np.sqrt(lengths)
        _level_odds(lengths, a * (1 - lag), odds)
        for draw in range(int(tally[row, _DRAWS]), count):
            if work > _BATCH_NODES:
                return False
            tally[row, _DRAWS] += 1
            log_weight = size * math.log(spread)
            log_weight -= _draw_point(mu, lengths, a * (1 - lag), odds, uniforms[draw], offsets)
            from_truth, from_point = 0.0, 0.0
            for k in range(size):
                point = offsets[k] * roots[k]
                residual = spread * normals[draw, k] - lag * point
                from_truth, from_point = (
                    from_truth + (point + residual) ** 2,
                    from_point + residual**2,
                )
                log_weight += normals[draw, k] ** 2 / 2
                target[k] = -residual / roots[k]
            if from_truth >= ratio * from_point:
                fails, nodes = _is_alone(mu, lengths, target, ratio * from_point)
                work, tally[row, _NODES] = work + nodes, tally[row, _NODES] + nodes
                if fails:
                    weight = math.exp(log_weight - from_truth / 2)
                    tally[row, _FAILURES] += 1
                    tally[row, _WEIGHTS] += weight
                    tally[row, _SQUARES] += weight**2
    return True
