"""Walks against brute force and counting."""

import itertools
import math
from random import Random

import numpy as np
import pytest

from exactfit.lattice import enumeration, limbs
from exactfit.lattice.ball import Ball, proved_ball, proved_box
from exactfit.lattice.certificate import certificate
from exactfit.runtime.effort import Effort
from tests.lattice.bases import fed_basis, integers


@pytest.mark.parametrize("has_target", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_a_proved_ball_holds_what_brute_force_finds(seed, has_target):
    data = integers(Random(seed), 4 + has_target, 1, 5)
    basis, target = fed_basis(data, rank=4), 0 if has_target else None
    region = proved_ball(certificate(basis, target), 4, np.log2(5))
    points = np.vstack(list(region.points(Effort(), 1e6)))
    found = {tuple(row[:4]) for row in limbs.to_integers(basis.combine(points, target))}
    found |= set() if has_target else {(0,) * 4} | {tuple(-v for v in row) for row in found}
    grid = np.array(list(itertools.product(range(-5, 6), repeat=4)))
    squares = (grid**2).sum(axis=1) + (grid @ data[:4, 0] + has_target * data[-1, 0]) ** 2
    assert region.complete
    assert found == set(map(tuple, grid[squares <= 25]))


@pytest.mark.parametrize("has_target", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_walls_keep_the_whole_box_and_save_nodes(seed, has_target):
    rng = Random(seed)
    data, ends = integers(rng, 8 + has_target, 1, 5), [rng.randint(0, 2) for _ in range(8)] + [3]
    basis, target = fed_basis(data, rank=8), 0 if has_target else None
    radius, checked = np.log2(np.linalg.norm(ends)), certificate(basis, target)
    extents = np.array([math.log2(end) if end else -math.inf for end in ends])
    in_box, in_ball = Effort(), Effort()
    points = np.vstack(list(proved_box(checked, 8, radius, extents).points(in_box, 1e7)))
    list(proved_ball(checked, 8, radius).points(in_ball, 1e7))
    found = {tuple(row[:8]) for row in limbs.to_integers(basis.combine(points, target))}
    found |= set() if has_target else {(0,) * 8} | {tuple(-v for v in row) for row in found}
    grid = np.array(list(itertools.product(*(range(-end, end + 1) for end in ends[:8]))))
    fits = abs(grid @ data[:8, 0] + has_target * data[-1, 0]) <= 3
    assert set(map(tuple, grid[fits])) <= found
    assert all(abs(v) <= end for row in found for v, end in zip(row, ends, strict=False) if end)
    assert in_box.work < in_ball.work / 2


def test_the_shares_of_a_walk_cover_the_tree_once():
    size = 32
    region = Ball(np.zeros((size, size)), np.ones(size), np.empty(0), 3.1, size)
    region.expected_nodes = lambda: 1e9
    with Effort(n_jobs=2) as effort:
        points = np.vstack(list(region.points(effort, 1e9)))
    # The ways to write 1, 2 and 3 as sums of 32 squares, up to sign.
    assert len(points) == len(np.unique(points, axis=0)) == (64 + 1984 + 39680) // 2


def test_ball_volumes():
    volumes = [2 ** enumeration.log2_ball(dimension) for dimension in range(4)]
    assert volumes == pytest.approx([1, 2, math.pi, 4 * math.pi / 3])
