"""Bounds on each unknown."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from exactfit.model.vector import Vector
from exactfit.numbers.matrix import Floats

Side: TypeAlias = tuple[Fraction | None, ...]
Ranges: TypeAlias = list[tuple[int | None, int | None]]

_HUGE = 2**200


class Box(NamedTuple):
    """None is an open side. `low` and `high` are empty if all sides are open."""

    low: Side = ()
    high: Side = ()

    @property
    def is_closed(self) -> bool:
        return bool(self.low) and not any(side is None for side in self.low + self.high)

    def on(self, columns: Sequence[int]) -> "Box":
        return Box(*(tuple(side[j] for j in columns) for side in self)) if self.low else self

    def floats(self, count: int) -> tuple[Floats, Floats]:
        """The sides of so many unknowns, rounded. Open and huge ones are infinite."""

        def rounded(side: Side, infinity: float) -> Floats:
            distinct = {
                key: infinity if end is None or abs(end) > _HUGE else float(end)
                for key, end in {id(end): end for end in side}.items()
            }
            return np.array([*map(distinct.get, map(id, side))] or [infinity] * count)

        return rounded(self.low, -np.inf), rounded(self.high, np.inf)

    def holds(self, vector: Vector) -> bool:
        q = vector.denominator
        for value, low, high in zip(vector.numerators, self.low, self.high, strict=False):
            if low is not None and value * low.denominator < low.numerator * q:
                return False
            if high is not None and value * high.denominator > high.numerator * q:
                return False
        return True

    def ranges(self, denominator: int | None) -> Ranges:
        """The bounds in whole units: of 1 / denominator, inwards, or with none known, outwards."""

        def whole(side: Fraction | None, sign: int) -> int | None:
            if side is None:
                return None
            if denominator is None:
                return -sign * (-sign * side.numerator // side.denominator)
            return sign * (sign * side.numerator * denominator // side.denominator)

        return [(whole(low, -1), whole(high, 1)) for low, high in zip(*self, strict=True)]
