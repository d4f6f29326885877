"""Exact branching against brute force."""

import itertools
from random import Random

import numpy as np
from flint import fmpz_mat

from exactfit.lattice.branching import points_in_box
from exactfit.runtime.effort import Effort


def test_every_point_of_the_box_is_met_once():
    counts = []
    for seed in range(150):
        rng = Random(seed)
        rank, spare = rng.randint(1, 3), rng.randint(0, 3)
        data = np.array([[rng.randint(-4, 4) for _ in range(spare)] for _ in range(rank + 1)], int)
        rows = np.hstack([np.eye(rank, dtype=int), data[:-1]])
        origin = np.concatenate([np.zeros(rank, int), data[-1]])
        reach = np.array([rng.randint(0, 5) for _ in origin])
        grid = origin + np.array(list(itertools.product(range(-5, 6), repeat=rank))) @ rows
        expected = sorted(grid[(abs(grid) <= reach).all(axis=1)].tolist())
        scale = rng.choice([1, 10**30])
        reduced = np.array([[*map(int, row)] for row in fmpz_mat(rows.tolist()).lll().tolist()])
        exact = (scale * each.astype(object) for each in (reduced, origin, reach))
        met = [(v // scale).tolist() for v in points_in_box(*exact, Effort()) if v is not None]
        assert sorted(met) == expected, seed
        counts.append(len(met))
    assert min(counts) == 0 and max(counts) > 100
