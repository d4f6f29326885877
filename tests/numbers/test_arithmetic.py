"""Results must hold the exact result for every point of the operands."""

import random
from fractions import Fraction

import pytest
import sympy

from exactfit.numbers import arithmetic
from exactfit.numbers.arithmetic import exact_table, widened


def fraction(rng):
    return Fraction(rng.randint(-999, 999), rng.randint(1, 99))


def ball_and_corner(rng, is_complex):
    """Two rows of three balls, and a corner of each as a SymPy number."""
    parts = [[[fraction(rng) for _ in range(3)] for _ in range(2)] for _ in range(1 + is_complex)]
    radius = abs(fraction(rng)) / 100
    corners = [sympy.Matrix(p).applyfunc(lambda v: v + rng.choice([-1, 1]) * radius) for p in parts]
    return widened(exact_table(*parts), extra=radius), corners[0] + is_complex * sympy.I * corners[
        -1
    ]


def holds(data, truth):
    halves = truth.expand().as_real_imag()
    parts = arithmetic.parts(data)
    return (len(parts) == 2 or halves[1].is_zero_matrix) and all(
        (abs(part.denominators * half.tolist() - part.numerators) <= part.radii).all()
        for part, half in zip(parts, halves, strict=False)
    )


@pytest.mark.parametrize("seed", range(12))
def test_operations_hold_the_truth(seed):
    rng = random.Random(seed)
    (a, x), (b, y) = ball_and_corner(rng, seed % 2), ball_and_corner(rng, seed // 2 % 2)
    assert holds(arithmetic.product(a, b), x.multiply_elementwise(y))
    assert holds(arithmetic.difference(a, b), x - y)
    assert holds(arithmetic.row_sums(a), x * sympy.ones(3, 1))
    inner = x.multiply_elementwise(y.conjugate()).expand().as_real_imag()[0]
    assert holds(arithmetic.inner_product(a, b), inner)
    assert holds(arithmetic.as_row(arithmetic.take(a, columns=[1])), x[:, 1].T)


@pytest.mark.parametrize("bits", [40, 200])
@pytest.mark.parametrize("parts", [(7, 0), (-13, 0), (6, 8), (-1, 2)])
def test_powers_hold_the_truth_and_little_more(parts, bits):
    real, imaginary = (Fraction(part, 10) for part in parts)
    radius = Fraction(1, 2 ** (bits - 15))
    powers = arithmetic.powers(real, imaginary, radius, 20, bits)
    for step in (1, -1, sympy.I) if imaginary else (1, -1):
        x = real + sympy.I * imaginary + radius * sympy.S(step)
        assert holds(powers, sympy.Matrix([[x**k for k in range(21)]]))
    slope = 20 * abs(complex(real, imaginary)) ** 19
    assert arithmetic.radii(powers)[0, 20] < radius * (2.1 * slope + 0.01)
