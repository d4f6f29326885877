"""Bounds on each unknown."""

from fractions import Fraction
from typing import NamedTuple, TypeAlias

from exactfit.model.vector import Vector

Side: TypeAlias = tuple[Fraction | None, ...]
Ranges: TypeAlias = list[tuple[int | None, int | None]]


class Box(NamedTuple):
    """None is an open side. `low` and `high` are empty if all sides are open."""

    low: Side = ()
    high: Side = ()

    @property
    def is_closed(self) -> bool:
        return bool(self.low) and not any(side is None for side in self.low + self.high)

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
