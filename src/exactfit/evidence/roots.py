"""How well a polynomial explains one inexact number, and how surprising that is."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpz, fmpz_poly

from exactfit.lattice.enumeration import log2_ball
from exactfit.numbers.logarithms import log2

# A rounded value counts if it is so many bits above its error, and so many bits from a tie.
_CLEAR_BITS, _CLEAR_MARGIN = 64, 1e-6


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
    """One Newton step from x, which fits if it stays within the disc.

    All powers of x err together, so this is far stricter than a sum of their errors.
    """
    residual, slope, fits = _in_fixed_point(polynomial, x) or _exactly(polynomial, x)
    distance = residual - slope if slope > -math.inf else math.inf
    chance = _log2_chance(polynomial, x, log2(x.radius) if fits else distance)
    if not fits:  # each bit that the data might have lost is another chance of an accident
        chance += math.log2(2 + x.bits)
    return Root(polynomial, fits, residual, distance, chance)


def _squared_size(of: fmpz_poly, a: fmpz, b: fmpz, unit: int, cut: int) -> fmpz:
    """Horner's rule at ``(a + b i) / unit``, with each product cut by so many bits."""
    real, imaginary, scale = fmpz(0), fmpz(0), fmpz(1) << cut
    for coefficient in reversed(of.coeffs()):
        real, imaginary = (
            ((real * a - imaginary * b) >> cut) + coefficient * scale,
            (real * b + imaginary * a) >> cut,
        )
        scale *= 1 if cut else unit
    return real**2 + imaginary**2


def _exactly(polynomial: fmpz_poly, x: Disc) -> tuple[float, float, bool]:
    """log2 of the sizes of the value and of the slope at x, and whether the step fits."""
    unit = math.lcm(x.real.denominator, x.imaginary.denominator)
    a, b = fmpz(int(x.real * unit)), fmpz(int(x.imaginary * unit))
    value = _squared_size(polynomial, a, b, unit, 0)
    slope = _squared_size(polynomial.derivative(), a, b, unit, 0) * unit**2
    fits = value * x.radius.denominator**2 <= slope * x.radius.numerator**2
    scale = polynomial.degree() * math.log2(unit)
    return log2(int(value)) / 2 - scale, log2(int(slope)) / 2 - scale, fits


def _in_fixed_point(polynomial: fmpz_poly, x: Disc) -> tuple[float, float, bool] | None:
    """As `_exactly`, whose numbers grow with each degree; None if rounding leaves a doubt."""
    if not x.radius:
        return None
    # Cutting x and each product errs by under two last places, and either error is multiplied by
    # at most terms^3 height max(1, |x|)^degree. `error` is log2 of a bound, in last places.
    terms, radius = polynomial.length(), log2(x.radius)
    error = polynomial.height_bits() + terms * max(0.0, x.log2_size) + 3 * math.log2(terms) + 4
    places = math.ceil(error + max(0.0, -radius)) + 2 * _CLEAR_BITS
    a, b = ((fmpz(part.numerator) << places) // part.denominator for part in x[:2])
    value, slope = (
        log2(int(_squared_size(of, a, b, 1 << places, places))) / 2
        for of in (polynomial, polynomial.derivative())
    )
    if min(value, slope) < error + _CLEAR_BITS or abs(value - slope - radius) < _CLEAR_MARGIN:
        return None
    return value - places, slope - places, value - slope < radius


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
