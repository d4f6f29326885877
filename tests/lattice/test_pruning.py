"""The cost model against random vectors and real walks."""

import numpy as np
import pytest

from exactfit.lattice.ball import Ball
from exactfit.lattice.enumeration import NODE_WORK
from exactfit.lattice.pruning import best_pruning
from exactfit.runtime.effort import Effort

SIZE = 60


def region(seed):
    """The profile of a reduced basis, and a radius near the Gaussian heuristic."""
    rng = np.random.default_rng(seed)
    mu = np.tril(rng.uniform(-0.5, 0.5, (SIZE, SIZE)), -1)
    lengths = 0.26 * 1.045 ** (SIZE / 2 - np.arange(SIZE))
    return Ball(mu, lengths, rng.uniform(-0.5, 0.5, SIZE), 1.0, SIZE)


def survival(bounds):
    squares = np.random.default_rng(0).standard_normal((40_000, SIZE)) ** 2
    distances = np.cumsum(squares, axis=1) / squares.sum(axis=1, keepdims=True)
    return (distances <= bounds[::-1] + 1e-9).all(axis=1).mean()


def nodes_of(ball, bounds):
    effort = Effort(n_jobs=1)
    list(ball.points(effort, 1e7, bounds))
    return effort.work / NODE_WORK


@pytest.mark.parametrize("nodes", [3e4, 1e6])
def test_the_chance_and_the_nodes_are_as_predicted(nodes):
    plan = best_pruning(ball := region(0), 1.0, 0.0, nodes)
    assert 0.5 < survival(plan.bounds) / plan.chance < 2
    assert 0.4 < nodes_of(ball, plan.bounds) / nodes < 2.5


def test_linear_pruning_keeps_less_for_the_same_nodes():
    ball, linear = region(1), np.arange(SIZE, 0, -1) / SIZE
    plan = best_pruning(ball, 1.0, 0.0, nodes_of(ball, linear))
    assert survival(plan.bounds) > 1.5 * survival(linear)
