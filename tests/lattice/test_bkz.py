"""BKZ against brute force."""

import itertools
from random import Random

import numpy as np
from flint import fmpz_mat

from exactfit.lattice import bkz, lll
from exactfit.lattice.integers import whole
from exactfit.runtime.effort import Effort
from tests.lattice.bases import integers


def reduced(rows, strength, effort):
    lower = np.linalg.qr(rows.T.astype(float), mode="r").T.copy()
    done = bkz.reduce(lower, np.zeros(len(rows), np.int64), 0, len(rows), strength, effort)
    assert done.health == lll.SOUND and abs(fmpz_mat(whole(done.transform).tolist()).det()) == 1
    return (whole(done.transform) @ rows).astype(int)


def test_a_full_block_finds_the_shortest_vector_where_lll_does_not():
    box = np.array([z for z in itertools.product(range(-2, 3), repeat=6) if any(z)])
    gains = 0
    for seed in range(20):
        rows = np.hstack([np.eye(6, dtype=int), integers(Random(seed), 6, 1, 24)])
        weak = reduced(rows, bkz.Strength(0.3), Effort())
        strong = reduced(rows, bkz.Strength(0.3, block_size=6), Effort())
        assert 0.99 * (strong[0] @ strong[0]) <= ((box @ strong) ** 2).sum(axis=1).min()
        gains += strong[0] @ strong[0] < weak[0] @ weak[0]
    assert gains > 5


def test_a_spent_effort_gets_lll_alone():
    rows = np.hstack([np.eye(20, dtype=int), integers(Random(0), 20, 3, 16)])
    late = reduced(rows, bkz.Strength(0.75, block_size=10), Effort().part(0))
    assert (late == reduced(rows, bkz.Strength(0.75), Effort())).all()
