"""Bounds for a walk that cannot be complete: where to spend so many nodes, and to what effect.

Bounds are on squared distances, and ordered as in `enumeration`. The vector that is sought points
in a random direction, and all others are spread as the Gaussian heuristic has it.
"""

import math
from typing import NamedTuple

import numpy as np

from exactfit.lattice.ball import Ball
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Grid, Line, kernel, subroutine

_BINS = 2  # of squared distance, for each variance of a coordinate
_REACH = 16 * _BINS  # no level adds more than four deviations
_LEAST_PRICE, _HALVINGS = -128.0, 9  # the logarithm of the price is found to within a quarter
_SAMPLES, _BIAS = 64, 0.45  # so many uniform phases have a longer mean once in 400,000 times
_GREED = 0.5  # of the usual deviation, by which the paths of a pruned walk stray; empirical


class Pruning(NamedTuple):
    """`chance` is about that of meeting one given vector. No verdict rests on it."""

    bounds: Floats
    chance: float
    nodes: float


def best_pruning(region: Ball, mean: float, spread: float, nodes: float) -> Pruning:
    """The bounds that are likeliest to keep a vector, among those that cost about so many nodes.

    It lies in the coset, and its squared distance has this mean and standard deviation.
    """
    size = len(region.lengths)
    count = math.ceil(_BINS * size * region.square / mean)
    width = region.square / count
    squares, variance = np.arange(1.0, count + 1), mean / size / width  # in bins from here on
    prior = np.exp(-0.5 * ((squares - mean / width) / max(spread / width, 0.5)) ** 2)
    # `_plan` draws Gaussian coordinates, so each length is weighed against its chi-squared odds.
    halves = squares / (2 * variance)
    log_odds = size / 2 * np.log(halves) - halves - math.lgamma(size / 2) - np.log(squares)
    worth = np.append(0.0, prior / prior.sum() * np.exp(np.minimum(-log_odds, 100)))
    normals = _GREED * np.random.default_rng(0).standard_normal((size, _SAMPLES))
    children = _children(region.mu, region.lengths / width, region.target, variance, normals)
    odds = children * np.exp(-np.arange(_REACH) / (2 * variance))
    totals = odds.sum(axis=1)
    levels = children, odds / totals[:, None], np.log(totals)
    bins, chance, cost = _plan_within(levels, variance, worth, nodes)
    return Pruning(np.minimum(bins * width, region.square), min(chance, 1.0), cost)


@kernel
def _children(mu: Grid, lengths: Line, target: Line, variance: float, normals: Grid) -> Floats:
    """For each level, how many children of a node add so many bins to its distance.

    The heuristic takes a level's centres to fall anywhere between the integers. They do not near
    the root, nor where the level is itself an unknown with two values, which lie either side of
    the centre. Random paths show which levels those are.
    """
    size, samples = normals.shape
    children, centres = np.zeros((size, _REACH)), np.zeros((size, samples))
    for k in range(size - 1, -1, -1):
        cosines, sines = 0.0, 0.0
        for i in range(samples):
            centres[k, i] -= target[k]
            cosines += math.cos(2 * math.pi * centres[k, i])
            sines += math.sin(2 * math.pi * centres[k, i])
        if math.hypot(cosines, sines) > _BIAS * samples and lengths[k] > variance:
            for centre in centres[k]:
                for step in range(-4, 5):
                    added = (np.rint(centre) + step - centre) ** 2 * lengths[k]
                    if added < _REACH - 1:
                        children[k, int(added)] += (1 - added % 1) / samples
                        children[k, int(added) + 1] += added % 1 / samples
        if not children[k].any():
            for m in range(_REACH):  # the length of the offsets t whose t^2 interpolates to bin m
                span = ((m + 1) ** 1.5 - 2 * m**1.5 + max(m - 1, 0) ** 1.5) * 4 / 3
                children[k, m] = span / math.sqrt(lengths[k])
        for i in range(samples):  # the paths take their step
            centres[k, i] = np.rint(centres[k, i] + normals[k, i] * (variance / lengths[k]) ** 0.5)
        for j in range(k):
            for i in range(samples):
                centres[j, i] -= mu[k, j] * centres[k, i]
    return children


@subroutine
def _plan(
    levels: tuple[Grid, Grid, Line], variance: float, worth: Line, price: float
) -> tuple[Floats, float, float]:
    """Bounds, chance and nodes, if each node has to add e^price to the chance.

    This is optimal stopping, solved from the leaves up. For a node in each bin, `kept` is the
    chance that a vector that passes through it survives, and `cost` counts the nodes below it.
    """
    children, odds, log_totals = levels
    kept, cost, bounds = worth.copy(), np.zeros(len(worth)), np.zeros(len(odds))
    kept_above, cost_above = np.empty(len(worth)), np.empty(len(worth))
    top, cell = len(worth) - 1, -log_totals.sum()  # a node in bin 0 is right with the chance e^cell
    for k in range(len(odds)):
        # A node that is followed counts twice, since a sibling fails after it.
        while top >= 0 and not (
            math.log(kept[top] / (cost[top] + 2)) + cell - top / (2 * variance) > price
        ):
            top -= 1
        if top < 0:
            return bounds, 0.0, 0.0
        bounds[k] = top + 0.5
        kept_above[:], cost_above[:] = 0.0, 0.0
        for m in range(min(_REACH, top + 1)):
            share, count, shift = odds[k, m], children[k, m], np.uintp(m)
            for i in range(np.uintp(top + 1 - m)):
                kept_above[i] += share * kept[i + shift]
                cost_above[i] += count * (cost[i + shift] + 2)
        kept, kept_above, cost, cost_above = kept_above, kept, cost_above, cost
        cell += log_totals[k]
    return bounds, kept[0], cost[0]


@kernel
def _plan_within(
    levels: tuple[Grid, Grid, Line], variance: float, worth: Line, nodes: float
) -> tuple[Floats, float, float]:
    """The plan at the highest price that buys this many nodes."""
    low, high = _LEAST_PRICE, 0.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if _plan(levels, variance, worth, middle)[2] < nodes:
            high = middle
        else:
            low = middle
    return _plan(levels, variance, worth, low)


def hopeful_bounds(region: Ball, nodes: float) -> Floats:
    """Bounds of about this many nodes for a vector of unknown length, in the hope that it is short.

    A branch is kept while its weight under a Gaussian of variance v is above ``1 / nodes``, as in
    sequential decoding. v is the largest for which a typical vector has a fair chance to survive.
    """
    lengths = region.lengths[::-1]
    depth = np.arange(1, len(lengths) + 1)

    def limits(variance: float) -> Floats:
        gains = np.minimum(np.log(lengths / (2 * math.pi * variance)) / 2, 1.0)
        return 2 * (math.log(nodes) - 2 + np.cumsum(gains))

    # A typical vector's squared length is chi-squared: mean `depth`, deviation sqrt(2 depth).
    variance = region.square / len(lengths)
    for _ in range(400):
        if (limits(variance) >= depth - np.sqrt(2 * depth)).all():
            break
        variance *= 0.97
    bounds = variance * np.minimum(limits(variance), depth + 3 * np.sqrt(2 * depth) + 3)
    return np.minimum(bounds, region.square)[::-1].copy()
