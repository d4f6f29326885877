"""The kinds of closed form. Each is a regression on one row, and a way to read its answers."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import arb, fmpq, fmpz, fmpz_poly

from exactfit.model.posing import pose
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers import arithmetic
from exactfit.numbers.convert import as_vector
from exactfit.numbers.matrix import Data, Floats
from exactfit.numbers.stacking import hstack
from exactfit.problems.naming import library
from exactfit.results.constants import Constant, product, real_root

Sum: TypeAlias = dict[Constant, Fraction]  # a closed form, as a coefficient for each term

ONE = Constant.of("1", "1", "Integer(1)")
_SLIP = 8  # roundoffs, that a double may have gathered on its way
_ODDS_OF_FIRST, _ODDS_OF_COMMON = 3.0, 1.0  # logarithms, for being drawn into a subset
_SQUARE_FREE_BITS = 20  # primes up to here are taken out of a square root
_LONGEST_POWER = 4000  # bits of a whole power, that are written out


class Form(NamedTuple):
    """`odds` are each column's log odds of being needed."""

    problem: Problem
    read: Callable[[Vector], Sum]
    odds: Floats
    is_sum: bool = True


def forms(x: Data, constants: object, bits: int) -> list[Form]:
    """A fraction; sums and products of the common constants; then of all, the user's with both."""
    own, terms, factors = (
        library.read_constants(constants, bits),
        library.terms(bits),
        library.factors(bits),
    )
    found = [_sum(x, terms, [], 1, 1)]
    positive = [(name, log) for name, value in own if (log := _logarithm(value, bits, 1))]
    sign = 1 if arithmetic.parts(x)[0].numerators[0, 0] > 0 else -1
    for most_terms, most_factors in (
        (library.COMMON_TERMS + 1, library.COMMON_FACTORS),
        (None, None),
    ):
        found.append(_sum(x, terms, own, most_terms, library.COMMON_TERMS + 1))
        if log := _logarithm(x, bits, sign):
            found.append(_product(log, sign, factors, positive, most_factors))
    return found


def _table(
    shelf: library.Shelf, own: list[tuple[Constant, Data]], count: int | None, common: int
) -> tuple[list[Constant], Data, Floats]:
    names = [*shelf.names[:count], *(name for name, _ in own)]
    X = hstack(
        [arithmetic.take(shelf.values, columns=slice(count)), *(Data(d.real) for _, d in own)]
    )
    places = np.arange(len(names))
    is_common = (places < common) | (places >= len(names) - len(own))
    return names, X, np.where(is_common, _ODDS_OF_COMMON, 0.0)


def _sum(
    x: Data, shelf: library.Shelf, own: list[tuple[Constant, Data]], count: int | None, common: int
) -> Form:
    names, X, odds = _table(shelf, own, count, common)
    odds[0] = _ODDS_OF_FIRST

    def read(vector: Vector) -> Sum:
        values = vector.fractions()
        return {names[j]: values[j] for j in vector.support}

    return Form(pose(X, x), read, odds)


def _product(
    log: Data, sign: int, shelf: library.Shelf, own: list[tuple[Constant, Data]], count: int | None
) -> Form:
    names, X, odds = _table(shelf, own, count, library.COMMON_FACTORS)
    primes = {j: int(name) for j, name in enumerate(shelf.names[:count]) if name.isdigit()}
    odds[0] = _ODDS_OF_FIRST

    def read(vector: Vector) -> Sum:
        coefficient, powers = Fraction(sign), []
        for j, power in enumerate(vector.fractions()):
            if j in primes and abs(power) < _LONGEST_POWER:
                coefficient, power = (
                    coefficient * Fraction(primes[j]) ** math.floor(power),
                    power % 1,
                )
            powers += [(names[j], power)] * bool(power)
        return {product(powers) if powers else ONE: coefficient}

    return Form(pose(X, log), read, odds, is_sum=False)


def ball(x: Data) -> arb:
    """At the precision in force. A float is allowed the errors of a few operations."""
    (part,) = arithmetic.parts(x)
    middle, radius = part.midpoints()[0, 0], arithmetic.radii(x)[0, 0]
    if (roundoff := part.log2_roundoff[0]) > -math.inf:
        radius += abs(middle) * _SLIP * Fraction(2) ** math.ceil(roundoff)
    return arb(fmpq(*middle.as_integer_ratio()), fmpq(*radius.as_integer_ratio()))


def _logarithm(x: Data, bits: int, sign: int) -> Data | None:
    """Of the number times the sign, if that is surely positive."""
    with library.precision(bits):
        value = sign * ball(x)
        return as_vector(value.log()) if value > 0 else None


def algebraic(x: Data, coefficients: list[int], bits: int) -> Sum:
    """The root near x, of an irreducible polynomial whose constant comes first."""
    with library.precision(bits):
        found: Any = fmpz_poly(coefficients).complex_roots()
        roots = [root.real for root, _ in found if root.imag == 0]
        distances = [abs(root - ball(x)).mid() for root in sorted(roots)]
    if not distances:
        return {}
    index = distances.index(min(distances))
    if len(coefficients) > 3:
        return {real_root(coefficients, index): Fraction(1)}
    c, b, a = coefficients
    inside = b * b - 4 * a * c
    outside = math.prod(
        int(p) ** (k // 2) for p, k in fmpz(inside).factor_smooth(_SQUARE_FREE_BITS)
    )
    radicand = str(inside // outside**2)
    root = product([(Constant.of(radicand, radicand, f"Integer({radicand})"), Fraction(1, 2))])
    terms = {ONE: Fraction(-b, 2 * a), root: Fraction(outside if index else -outside, 2 * a)}
    return {name: value for name, value in terms.items() if value}
