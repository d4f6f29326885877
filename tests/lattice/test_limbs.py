"""Exact products against Python integers."""

from random import Random

import numpy as np
import pytest

from exactfit.lattice import bit_planes, limbs
from tests.lattice.bases import fed_basis, integers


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


@pytest.mark.parametrize("bits", [1, 20, 21, 62, 63, 64, 168, 1000])
def test_integers_survive_the_way_through_limbs(bits):
    values = integers(Random(bits), 4, 11, bits)
    values[0, :4] = 2**bits, -(2**bits), 2**bits - 1, 0
    rows = limbs.from_bytes(bit_planes.from_integers(values)[0])
    assert np.abs(rows).max() <= 2**20 and (limbs.to_integers(rows)[:, :11] == values).all()


def test_the_largest_sums_are_exact():
    rows = np.full((2900, 4, 8), 2.0**20)
    factors = np.full(
        (1, 2900), float(sum(2 ** (21 * t + 20) - 2 ** (21 * t) for t in range(2)) << 30)
    )
    expected = np.frompyfunc(int, 1, 1)(factors) @ limbs.to_integers(rows)
    assert (limbs.to_integers(limbs.multiply(factors, rows)) == expected).all()
