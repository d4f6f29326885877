"""Many unknowns with few levels: pass messages between the rows and the levels until they agree.

The quick form gives all unknowns one variance (Rangan, Schniter and Fletcher's VAMP), so one
Cholesky factor serves every round. Expectation propagation gives each its own, at a factor a round,
and copes with any design. Both learn the share of each level as they go.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from exactfit.model.design import TERM_WORK, Design, dense, gram, gram_work, pass_work
from exactfit.model.float_table import FloatTable
from exactfit.model.row_space import RowSpace
from exactfit.numbers.matrix import Floats
from exactfit.routes.levels.levels import LEAST_SHARE, Levels
from exactfit.runtime.compiling import Counts, Line, kernel
from exactfit.runtime.effort import Effort

# Tuned on benchmarks/images.py: the weight of a new message, in the quick form and the careful one;
# the rounds in which the doubt must fall by a hundredth; and the most rounds.
_QUICK_STEP, _CAREFUL_STEP, _PATIENCE, _MOST_ROUNDS = 0.9, 0.5, 25, 400
_USUAL_ROUNDS = 40
_SURE = 0.02  # the wrong unknowns to expect, below which the beliefs are worth a test
_STEEPEST = 0.9  # slope of the beliefs in their messages; at 1, they would tell nothing new
_RIDGE = 1e-10  # of a row's square, for rows that are dependent
_ROUND_WORK, _BELIEF_WORK = 4e-5, 8e-9  # nominal seconds: of Python; for an unknown and a level


class Beliefs(NamedTuple):
    """For each unknown: the likeliest level, the chance that it is wrong, and its doubt so far."""

    choices: Counts
    risks: Floats
    doubts: Floats

    @property
    def are_sure(self) -> bool:
        return bool(self.risks.sum() < _SURE)


def quick_work(X: Design) -> float:
    return gram_work(X) / 2 + _USUAL_ROUNDS * (_ROUND_WORK + 1.5 * pass_work(X))


def careful_work(X: Design) -> float:
    n, p = X.shape
    return _USUAL_ROUNDS * (_ROUND_WORK + gram_work(X) + (TERM_WORK * n + 2e-9) * n * p)


def quickly(space: RowSpace, y: Floats, levels: Levels, effort: Effort) -> Beliefs | None:
    p = len(levels.first)
    run, share = _Run(levels, effort, space.step_work), space.rank / p
    means = np.full(p, run.mean)
    for _ in run if 0 < share < 1 else ():
        change = space.correction(means, y)
        # The correction measures the error of the means, so no variance can drift from the truth.
        spread = float(change @ change) / space.rank * (1 / share - 1) + 1e-30
        centres = means + change / share
        mean, variances = run.believe(centres, np.full(p, spread))
        slope = min(float(variances.mean()) / spread, _STEEPEST)
        means += _QUICK_STEP * ((mean - slope * centres) / (1 - slope) - means)
    return run.beliefs


def carefully(table: FloatTable, levels: Levels, effort: Effort) -> Beliefs | None:
    X, y = dense(table.X), table.y
    run = _Run(levels, effort, careful_work(X) / _USUAL_ROUNDS)
    means, variances = np.full(X.shape[1], run.mean), np.full(X.shape[1], run.variance)
    for _ in run:
        square = gram(X, np.sqrt(variances), effort)
        square[np.diag_indices(len(y))] += _RIDGE * square.diagonal() + table.noise**2 + 1e-300
        lower, failed = lapack.dpotrf(square, lower=1, clean=0, overwrite_a=1)
        if failed:
            break
        white = blas.dtrsm(1.0, lower, X.T, side=1, lower=1, trans_a=1)
        leverages = np.einsum("ij,ij->i", white, white) + 1e-30
        pulls = white @ blas.dtrsv(lower, y - X @ means, lower=1)
        # What the rows and all the other unknowns say of each one.
        centres = means + pulls / leverages
        spreads = np.maximum(1 / leverages - variances, 1e-12 * run.variance)
        mean, variance = run.believe(centres, spreads)
        new = 1 / np.maximum(
            1 / (variance + 1e-9 * run.variance) - 1 / spreads, 1e-3 / run.variance
        )
        means += _CAREFUL_STEP * (mean + new * (mean - centres) / spreads - means)
        variances += _CAREFUL_STEP * (new - variances)
    return run.beliefs


class _Run:
    """The side of the levels, and the rounds, which end once the beliefs are sure or stall."""

    def __init__(self, levels: Levels, effort: Effort, work: float) -> None:
        self._levels, self._values = levels, np.array(levels.values, float)
        self._shares, self._effort = levels.shares, effort
        self._work = work + _ROUND_WORK + _BELIEF_WORK * len(levels.first) * len(self._values)
        self.mean = float(self._shares @ self._values)
        self.variance = float(self._shares @ (self._values - self.mean) ** 2)
        self.beliefs: Beliefs | None = None

    def __iter__(self) -> Iterator[None]:
        best, since = math.inf, 0
        for turn in range(_MOST_ROUNDS):
            self._effort.spend(self._work)
            self._effort.report("passing messages", turn / _MOST_ROUNDS)
            yield
            assert self.beliefs is not None
            risk = float(self.beliefs.risks.sum())
            best, since = (risk, 0) if risk < 0.99 * best else (best, since + 1)
            if self.beliefs.are_sure or since > _PATIENCE or math.isnan(risk):
                return

    def believe(self, centres: Floats, spreads: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of each unknown, given a Gaussian message on it."""
        levels = self._levels
        means, variances, choices, risks, counts = _believe(
            centres, spreads, self._values, np.log(self._shares), levels.first, levels.stop
        )
        self._shares = (counts + LEAST_SHARE) / (counts + LEAST_SHARE).sum()
        doubts = np.sqrt(risks / (risks.max() or 1))
        self.beliefs = Beliefs(
            choices, risks, doubts + (self.beliefs.doubts if self.beliefs else 0)
        )
        return means, variances


@kernel
def _believe(
    centres: Line, spreads: Line, values: Line, log_shares: Line, first: Counts, stop: Counts
) -> tuple[Floats, Floats, Counts, Floats, Floats]:
    p = len(centres)
    means, variances, risks = np.empty(p), np.empty(p), np.empty(p)
    choices, counts, odds = np.empty(p, np.int64), np.zeros(len(values)), np.empty(len(values))
    for j in range(p):
        best, others, mean, square = first[j], 0.0, 0.0, 0.0
        for k in range(first[j], stop[j]):
            odds[k] = log_shares[k] - (centres[j] - values[k]) ** 2 / (2 * spreads[j])
            best = k if odds[k] > odds[best] else best
        top = odds[best]
        for k in range(first[j], stop[j]):  # about the best level, so that tiny doubts survive
            odds[k], step = math.exp(odds[k] - top) if k != best else 0.0, values[k] - values[best]
            others, mean, square = (
                others + odds[k],
                mean + odds[k] * step,
                square + odds[k] * step**2,
            )
        odds[best], total = 1.0, 1 + others
        for k in range(first[j], stop[j]):
            counts[k] += odds[k] / total
        means[j], variances[j] = values[best] + mean / total, square / total - (mean / total) ** 2
        choices[j], risks[j] = best, others / total
    return means, variances, choices, risks, counts
