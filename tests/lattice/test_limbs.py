"""Exact products against Python integers."""

from random import Random

import numpy as np
import pytest

from exactfit.lattice import limbs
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
