"""Rational vectors, and the set of them that the user allows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from exactfit.model.vector import Vector

Side: TypeAlias = tuple[Fraction | None, ...]


@dataclass(frozen=True)
class Allowed:
    """What the user knows of the answer. `low` and `high` are empty if there are no bounds.

    `accept` narrows the set further, for the problems that are built on this one.
    """

    denominator: int | None = None
    max_denominator: int | None = None
    low: Side = ()
    high: Side = ()
    accept: Callable[[Vector], bool] | None = None

    @property
    def is_boxed(self) -> bool:
        """Whether every unknown is bounded on both sides."""
        return bool(self.low) and not any(side is None for side in self.low + self.high)

    @property
    def is_finite(self) -> bool:
        return self.is_boxed and (self.denominator or self.max_denominator) is not None

    @property
    def is_empty(self) -> bool:
        """Whether the bounds of some unknown hold no point of the grid."""
        return any(
            low is not None and high is not None and low > high for low, high in self.ranges()
        )

    def admits(self, vector: Vector) -> bool:
        q = vector.denominator
        if q == 0 or (self.denominator or q) % q or q > (self.max_denominator or q):
            return False
        for value, low, high in zip(vector.numerators, self.low, self.high, strict=False):
            if low is not None and value * low.denominator < low.numerator * q:
                return False
            if high is not None and value * high.denominator > high.numerator * q:
                return False
        return self.accept is None or self.accept(vector)

    def ranges(self) -> list[tuple[int | None, int | None]]:
        """The bounds in whole units: of 1 / denominator, inwards, or with none known, outwards."""

        def whole(side: Fraction | None, sign: int) -> int | None:
            if side is None:
                return None
            if self.denominator is None:
                return -sign * (-sign * side.numerator // side.denominator)
            return sign * (sign * side.numerator * self.denominator // side.denominator)

        return [
            (whole(low, -1), whole(high, 1)) for low, high in zip(self.low, self.high, strict=True)
        ]
