"""Teunissen's best integer-equivariant estimate: the mean of all integer vectors, by likelihood."""

import math
from typing import TypeAlias

import numpy as np
from scipy.special import chdtri

from exactfit.lattice.enumeration import (
    DISTANCE,
    FOUND,
    NODES,
    POINT,
    advance,
    log2_ball,
    start_walk,
)
from exactfit.lattice.sampling import draw_levels
from exactfit.model.decorrelation import decorrelate, times
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Counts, Cube, Grid, kernel, subroutine
from exactfit.runtime.effort import Effort

Forms: TypeAlias = tuple[Cube, Grid]  # mu and the lengths, for each problem or for all

_LEFT_OUT = 1e-6  # about this share of the weight lies beyond the points that are summed
_FLAT = 1.0  # a level this short sums as an integral does, to within 2 exp(-2 pi^2) = 5e-9
_MOST_NODES, _DRAWS = 1_000_000, 16_384  # each takes some tens of milliseconds
_BATCH_NODES, _BATCH = 10_000_000, 512  # between looks at the clock; problems for a thread


def weighted_offsets(residuals: Floats, covs: Floats, effort: Effort) -> Floats:
    """The estimates less the best vectors, from the residuals of those."""
    reduced = decorrelate(covs, effort)
    forms, (total, size) = (reduced.mu, reduced.lengths), residuals.shape
    targets = np.ascontiguousarray(-times(reduced.coordinates(residuals), forms[0]))
    means, reach = np.zeros((total, size)), float(chdtri(size, _LEFT_OUT))

    def sum_batch(start: int) -> None:
        indices = np.arange(start, min(start + _BATCH, total))
        while len(indices):
            effort.check()
            indices = indices[_sum_points(forms, targets, indices, reach, means) :]

    effort.map(sum_batch, range(0, total, _BATCH))
    if len(left := np.flatnonzero(np.isnan(means[:, 0]))):
        uniforms = np.random.default_rng(0).random((_DRAWS, 2 * size))
        effort.map(lambda index: _sample(forms, targets, index, uniforms, means), left.tolist())
    return times(means, reduced.steps)


@subroutine
def _distance(lengths: Floats, offsets: Floats, first: int) -> float:
    total = 0.0
    for k in range(first, len(lengths)):
        total += lengths[k] * offsets[k] ** 2
    return total


@subroutine
def _to_point(mu: Floats, target: Floats, stop: int, vector: Floats) -> None:
    """Turn the entries before `stop` from offsets from their levels' centres into coordinates."""
    for k in range(stop - 1, -1, -1):
        vector[k] -= target[k]
        for j in range(k + 1, len(vector)):
            vector[k] -= vector[j] * mu[j, k]


@kernel
def _sum_points(forms: Forms, targets: Grid, indices: Counts, reach: float, means: Grid) -> int:
    """The means of as many problems as a while allows, and their number. NaN: too many points."""
    size, nodes = targets.shape[1], 0
    for done, index in enumerate(indices):
        if nodes > _BATCH_NODES:
            return done
        mu, lengths = forms[0][index % len(forms[0])], forms[1][index % len(forms[0])]
        target, mean, first = targets[index], means[index], np.int64(0)
        while first < size and lengths[first] < _FLAT:
            first += 1
        best, total = _distance(lengths, target, first), 0.0
        radius = max(reach, best - 2 * math.log(_LEFT_OUT))
        log2_points = log2_ball(float(size - first))
        for k in range(first, size):
            log2_points += math.log2(radius / lengths[k]) / 2
        if log2_points > math.log2(_MOST_NODES / 2):
            mean[first] = np.nan
        elif first < size:
            bounds = np.full(size, radius)
            walk = start_walk(mu, lengths, first, size, target[first:].copy())
            while advance(walk, bounds, np.int64(_MOST_NODES)) == FOUND:
                weight = math.exp((best - walk[2][DISTANCE, 0]) / 2)
                total += weight
                for k in range(first, size):
                    mean[k] += weight * walk[2][POINT, k - first]
            nodes += walk[3][NODES]
            for k in range(first, size):
                mean[k] = mean[k] / total if walk[3][NODES] < _MOST_NODES else np.nan
        _to_point(mu, target, first, mean)
    return len(indices)


@kernel
def _sample(forms: Forms, targets: Grid, index: int, uniforms: Grid, means: Grid) -> None:
    """One mean by importance sampling. The best point, 0, counts exactly and is not drawn."""
    mu, lengths = forms[0][index % len(forms[0])], forms[1][index % len(forms[0])]
    target, mean, size = targets[index], means[index], targets.shape[1]
    best, offsets = _distance(lengths, target, 0), np.empty(size)
    total, peak = 1.0, math.log(len(uniforms))  # the weights are in units of exp(peak)
    for k in range(size):
        mean[k] = target[k]
    for draw in range(len(uniforms)):
        for k in range(size):
            offsets[k] = target[k]
        log_weight = -draw_levels(mu, lengths, size, 1.0, uniforms[draw], offsets)
        log_weight += (best - _distance(lengths, offsets, 0)) / 2
        if (offsets != target).any():
            if log_weight > peak:
                total, peak = total * math.exp(peak - log_weight), log_weight
            weight = math.exp(log_weight - peak)
            total += weight
            for k in range(size):
                mean[k] += weight / total * (offsets[k] - mean[k])
    _to_point(mu, target, size, mean)
