"""The engine against Python integers, FLINT and brute force."""

import itertools
from random import Random

import numpy as np
import pytest
from flint import fmpz_mat

from exactfit.lattice import bit_planes, limbs, lll, triangular
from exactfit.lattice.ball import Ball, proved_ball
from exactfit.lattice.basis import Basis
from exactfit.lattice.certificate import certificate, certify
from exactfit.runtime.effort import Effort


def integers(rng, rows, columns, bits):
    values = [[rng.randint(-(2**bits), 2**bits) for _ in range(columns)] for _ in range(rows)]
    return np.array(values, object)


def fed_basis(data, rank=None, weight=1.0):
    """The reduced basis of [I | data], fed from its leading bits to its last."""
    rank = rank or len(data)
    digits, tops = bit_planes.from_integers(data)
    weights = np.r_[np.ones(rank), np.full(data.shape[1], weight)]
    basis = Basis(
        np.eye(len(data), rank), digits, np.full_like(tops, tops.max()), weights, Effort(n_jobs=1)
    )
    while basis.positions.any():
        basis.feed(np.zeros_like(tops), rank / 12)
    basis.reduce()
    return basis


def exact_rows(basis):
    return limbs.to_integers(basis.rows)[:, : len(basis.weights)]


@pytest.mark.parametrize("factor_bits", [3, 30, 52, 700])
@pytest.mark.parametrize("bits", [5, 60, 900])
def test_products_are_exact(factor_bits, bits):
    rng = Random(bits)
    rows = fed_basis(integers(rng, 9, 2, 4 * bits)).rows
    factors = integers(rng, 5, 9, factor_bits).astype(float)
    whole = np.frompyfunc(int, 1, 1)(factors)
    assert (
        limbs.to_integers(limbs.multiply(factors, rows)) == whole @ limbs.to_integers(rows)
    ).all()
    outer, inner = np.arange(5) * 1500 + 8, np.arange(9)
    scaled = limbs.add_multiples(rows[:5], factors, outer, inner, rows)
    expected = (whole << (outer[:, None] - inner).astype(object)) @ limbs.to_integers(rows)
    assert (limbs.to_integers(scaled) == expected + limbs.to_integers(rows[:5])).all()


def test_a_tape_of_floats_holds_their_exact_values():
    rng = np.random.default_rng(0)
    floats = rng.normal(size=(6, 3)) * 2.0 ** rng.integers(-200, 200, (6, 3))
    floats[0, 0] = 0
    digits, _, scales = bit_planes.from_floats(floats)
    for i, j in np.ndindex(floats.shape):
        top, bottom = floats[i, j].as_integer_ratio()
        assert int.from_bytes(digits[i, j], "little", signed=True) * bottom == top << int(scales[j])


@pytest.mark.parametrize(
    ("rank", "columns", "bits"), [(2, 1, 3000), (12, 1, 2500), (40, 3, 150), (140, 20, 60)]
)
def test_feeding_keeps_the_exact_lattice_and_reduces_it(rank, columns, bits):
    data = integers(Random(rank), rank, columns, bits)
    rows = exact_rows(fed_basis(data))
    assert abs(fmpz_mat(rows[:, :rank].tolist()).det()) == 1
    assert (rows[:, rank:] == rows[:, :rank] @ data).all()
    if rank <= 40:
        theirs = fmpz_mat(np.hstack([np.eye(rank, dtype=int), data]).tolist()).lll().tolist()
        assert min((rows * rows).sum(axis=1)) <= 4 * sum(int(value) ** 2 for value in theirs[0])


def test_rows_thousands_of_bits_apart():
    data = integers(Random(0), 6, 1, 9000)
    data[1], data[2] = 3 * data[0], data[2] >> 4000
    rows = exact_rows(fed_basis(data))
    assert abs(fmpz_mat(rows[:, :6].tolist()).det()) == 1
    assert sorted(map(abs, rows[0])) == [0, 0, 0, 0, 0, 1, 3]
    assert max(abs(value).bit_length() for value in rows.flat) < 9000 // 5 + 10


def test_a_target_row_ends_at_its_hidden_vector():
    rng = Random(1)
    data, hidden = integers(rng, 20, 1, 400), integers(rng, 1, 20, 5)
    basis = fed_basis(np.vstack([data, -hidden @ data]), rank=20)
    assert exact_rows(basis)[-1].tolist() == [*hidden[0], 0]


def test_stronger_reduction_flattens_the_profile_of_the_same_lattice():
    basis = fed_basis(integers(Random(2), 70, 1, 600))
    moments = []
    for options in ({}, {"deep_passes": 5}, {"block_size": 20}):
        for _ in range(4):
            basis.reduce(**options)
        moments.append(basis.profile @ np.linspace(1, -1, 70))
    assert moments[0] > moments[1] > moments[2]
    basis.scramble(1)
    assert abs(fmpz_mat(exact_rows(basis)[:, :70].tolist()).det()) == 1


def test_a_transform_too_large_for_floats_is_reported():
    table, lengths = lll.open_block(np.array([[1.0, 0], [2.0**60, 1]]), np.zeros(2, np.int64), 0, 2)
    assert lll.reduce_block(table, lengths, 0.99, 0)[1] == lll.BROKEN


def test_the_factor_agrees_with_lapack():
    rows = np.random.default_rng(0).normal(size=(37, 45))
    lower, _ = triangular.factor(rows[:33], np.zeros(33, np.int64), np.zeros(33), rows[33:])
    assert np.allclose(abs(lower), abs(np.linalg.qr(rows.T)[1].T[:, :33]))


def test_a_wrong_factor_gets_no_certificate():
    rows = np.random.default_rng(0).normal(size=(6, 9))
    lower = np.linalg.cholesky(rows @ rows.T)
    assert certify(rows, lower)[1] < 1e-10
    assert certify(rows, lower * 1.1) is None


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


def test_the_shares_of_a_walk_cover_the_tree_once():
    size = 32
    region = Ball(np.zeros((size, size)), np.ones(size), np.empty(0), 3.1, size)
    region.expected_nodes = lambda: 1e9
    with Effort(n_jobs=2) as effort:
        points = np.vstack(list(region.points(effort, 1e9)))
    # The ways to write 1, 2 and 3 as sums of 32 squares, up to sign.
    assert len(points) == len(np.unique(points, axis=0)) == (64 + 1984 + 39680) // 2
