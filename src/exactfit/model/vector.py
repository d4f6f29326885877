"""A rational vector, held as whole numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from operator import add, mul
from typing import NamedTuple


class Vector(NamedTuple):
    """Numerators over a common denominator, in lowest terms.

    A denominator of 0 makes it a relation among the columns, whose first entry is positive.
    """

    numerators: tuple[int, ...]
    denominator: int

    @staticmethod
    def of(numerators: Sequence[int], denominator: int) -> Vector:
        divisor = math.gcd(denominator, *numerators) or 1
        if (denominator or next(filter(None, numerators), 0)) < 0:
            divisor = -divisor
        if divisor != 1:
            numerators = [value // divisor for value in numerators]
        return Vector(tuple(numerators), denominator // divisor)

    @staticmethod
    def from_fractions(values: Sequence[Fraction]) -> Vector:
        denominator = math.lcm(*(value.denominator for value in values))
        return Vector(tuple(int(value * denominator) for value in values), denominator)

    def plus(self, relation: Vector) -> Vector:
        """The neighbour, over the same denominator, in the direction of a relation."""
        return Vector.of([*map(add, self.numerators, relation.numerators)], self.denominator)

    def fractions(self) -> tuple[Fraction, ...]:
        if self.denominator == 1:
            return tuple(map(Fraction, self.numerators))
        return tuple(Fraction(value, self.denominator) for value in self.numerators)

    @property
    def square(self) -> int:
        """The squared length of the numerators."""
        return sum(map(mul, self.numerators, self.numerators))
