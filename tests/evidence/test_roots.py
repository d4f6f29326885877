"""The Newton step of a polynomial, against fractions."""

from fractions import Fraction
from random import Random

import pytest
from flint import fmpz_poly

from exactfit.evidence.roots import Disc, nearest_root
from exactfit.numbers.logarithms import log2


def squared_size(coef, real, imaginary):
    a = b = Fraction(0)
    for value in reversed(coef):
        a, b = a * real - b * imaginary + value, a * imaginary + b * real
    return a * a + b * b


@pytest.mark.parametrize("seed", range(40))
def test_the_step_is_measured_and_compared_rightly(seed):
    rng = Random(seed)
    real = Fraction(rng.getrandbits(200), 10 ** rng.randint(55, 65))
    imaginary = seed % 2 * Fraction(rng.getrandbits(100), 3**63)
    near = (real + Fraction(1, 7 ** rng.randint(5, 300))).as_integer_ratio()
    other = fmpz_poly([rng.randint(1, 10**20) for _ in range(rng.randint(1, 12))])
    polynomial = fmpz_poly([-near[0], near[1]]) * other
    value, slope = (
        squared_size([*map(int, of.coeffs())], real, imaginary)
        for of in (polynomial, polynomial.derivative())
    )
    step = log2(value / slope) / 2
    for slack in (-200, -1e-3, -1e-9, 1e-9, 1e-3, 40):
        radius = Fraction(2 ** (step % 1 + slack)) * Fraction(2) ** int(step // 1)
        root = nearest_root(polynomial, Disc(real, imaginary, radius))
        assert root.fits == (value <= slope * radius**2)
        assert (root.distance, root.residual) == pytest.approx((step, log2(value) / 2), abs=1e-9)


def test_a_step_of_just_the_radius_fits():
    disc = Disc(Fraction(1, 3) + Fraction(1, 10**30), Fraction(0), Fraction(1, 10**30))
    assert nearest_root(fmpz_poly([-1, 3]), disc).fits
