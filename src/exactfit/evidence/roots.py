"""How well a polynomial explains one inexact number, and how surprising that is."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpz, fmpz_poly

from exactfit.lattice.enumeration import log2_ball
from exactfit.numbers.logarithms import log2


class Disc(NamedTuple):
    """A real or complex number within `radius` of the truth."""

    real: Fraction
    imaginary: Fraction
    radius: Fraction

    @property
    def log2_size(self) -> float:
        return float(np.logaddexp2(2 * log2(abs(self.real)), 2 * log2(abs(self.imaginary)))) / 2

    @property
    def bits(self) -> float:
        """The significant ones."""
        return max(0.0, self.log2_size - log2(self.radius))

    def inverse(self) -> "Disc":
        """For a disc that stays well clear of zero."""
        square = self.real**2 + self.imaginary**2
        nearest = square - self.radius * (abs(self.real) + abs(self.imaginary))
        return Disc(self.real / square, -self.imaginary / square, self.radius / nearest)


class Root(NamedTuple):
    """A polynomial's root beside x. The last three are base-2 logarithms."""

    polynomial: fmpz_poly
    fits: bool
    residual: float
    distance: float
    chance: float


def nearest_root(polynomial: fmpz_poly, x: Disc) -> Root:
    """One exact Newton step from x, which fits if it stays within the disc.

    All powers of x err together, so this is far stricter than a sum of their errors.
    """
    unit = math.lcm(x.real.denominator, x.imaginary.denominator)
    a, b = fmpz(int(x.real * unit)), fmpz(int(x.imaginary * unit))

    def squared_size(of: fmpz_poly) -> fmpz:
        """``|of(x)|^2`` times ``unit^(2 degree)``."""
        real, imaginary, scale = fmpz(0), fmpz(0), fmpz(1)
        for coefficient in reversed(of.coeffs()):
            real, imaginary = (
                real * a - imaginary * b + coefficient * scale,
                real * b + imaginary * a,
            )
            scale *= unit
        return real**2 + imaginary**2

    value, slope = squared_size(polynomial), squared_size(polynomial.derivative()) * unit**2
    fits = value * x.radius.denominator**2 <= slope * x.radius.numerator**2
    log2_value = log2(int(value)) / 2
    distance = log2_value - log2(int(slope)) / 2 if slope else math.inf
    chance = _log2_chance(polynomial, x, log2(x.radius) if fits else distance)
    if not fits:  # each bit that the data might have lost is another chance of an accident
        chance += math.log2(2 + x.bits)
    residual = log2_value - polynomial.degree() * math.log2(unit)
    return Root(polynomial, fits, residual, distance, chance)


def _log2_chance(polynomial: fmpz_poly, x: Disc, distance: float) -> float:
    """The expected number of polynomials as short as this one with a root so near to x.

    Their roots lie no denser than ``degree / max(1, |x|)^2`` along a line (Kac's formula). Each
    degree d, and each stride of a polynomial in x^stride, gets a share 1 / (d (d + 1)) of the risk,
    so that the result does not depend on how many were tried.
    """
    degree, (deflated, stride) = polynomial.degree(), polynomial.deflation()
    terms, square = deflated.degree() + 1, int(sum(c * c for c in deflated.coeffs()))

    def count(dimension: int) -> float:
        return log2_ball(dimension) + dimension * log2(square + Fraction(dimension, 12)) / 2 - 1

    size = x.log2_size if distance < x.log2_size - 1 else 0.0  # a disc that reaches the origin
    nearness = distance + math.log2(degree) - 2 * max(0.0, size)
    expected = count(terms) + nearness
    if x.imaginary:
        # A number on the unit circle, or on a line such as Re x = 1/2, is the root of many
        # symmetric polynomials by one accident, not two. The same goes if x^stride is real.
        symmetric = terms if stride > 1 else (terms + 1) // 2
        expected = max(expected + nearness, count(symmetric) + nearness) + 1
    return expected + math.log2(terms * (terms - 1) * int(stride) * (int(stride) + 1))
