"""A rational vector, held as whole numbers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import compress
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
        distinct = {value: Fraction(value, self.denominator) for value in set(self.numerators)}
        return tuple(map(distinct.__getitem__, self.numerators))

    def on(self, columns: Iterable[int]) -> Vector:
        """Only these entries."""
        return Vector.of([self.numerators[j] for j in columns], self.denominator)

    def placed(self, columns: Iterable[int], count: int) -> Vector:
        """Its entries in these of so many columns, and zeros in the others."""
        numerators = [0] * count
        for j, value in zip(columns, self.numerators, strict=True):
            numerators[j] = value
        return Vector.of(numerators, self.denominator)

    @property
    def support(self) -> list[int]:
        """The columns whose entry is not zero."""
        return [*compress(range(len(self.numerators)), self.numerators)]

    @property
    def terms(self) -> int:
        return len(self.numerators) - self.numerators.count(0)

    @property
    def square(self) -> int:
        """The squared length of the numerators."""
        return sum(map(mul, self.numerators, self.numerators))
