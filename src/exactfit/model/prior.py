"""What is known of the answer before the data: which vectors are allowed, and which are simple."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction

from exactfit.model.box import Box
from exactfit.model.vector import Vector


@dataclass(frozen=True)
class Prior:
    """The user's options. `accept` narrows them further, for a rewritten problem.

    `levels` are the only values that it lets pass, if these are known and the same for all columns.
    """

    denominator: int | None = None
    max_denominator: int | None = None
    bounds: Box = field(default_factory=Box)
    accept: Callable[[Vector], bool] | None = None
    max_terms: int | None = None
    levels: tuple[Fraction, ...] = ()

    @property
    def largest_denominator(self) -> int | None:
        return self.denominator or self.max_denominator

    def admits(self, vector: Vector) -> bool:
        q = vector.denominator
        if q == 0 or (self.denominator or q) % q or q > (self.max_denominator or q):
            return False
        is_within = self.is_short_enough(vector) and self.bounds.holds(vector)
        return is_within and (self.accept is None or self.accept(vector))

    def is_short_enough(self, vector: Vector) -> bool:
        return self.max_terms is None or vector.terms <= self.max_terms


def simplest_first(vectors: Iterable[Vector]) -> list[Vector]:
    """By denominator, then by length."""
    return sorted(vectors, key=lambda vector: (vector.denominator, vector.square, vector))
