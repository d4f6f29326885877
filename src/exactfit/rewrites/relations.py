"""Relations and polynomials as answers: a vector with no denominator, up to its multiples."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from exactfit.evidence.agreement import Agreement
from exactfit.evidence.findings import Findings
from exactfit.evidence.rewrite import Rewrite
from exactfit.evidence.roots import Disc, Root
from exactfit.model.prior import simplest_first
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import DIGITS_PER_BIT
from exactfit.numbers.printing import rough
from exactfit.results.formulas import Power
from exactfit.results.notes import Note, note

_ON_POLYNOMIALS = {"only_relation": "only_polynomial", "no_relation": "no_polynomial"}


class Relations(Rewrite):
    """What a search calls dependencies are here the candidates."""

    def restore(self, found: Findings) -> Findings:
        relations = tuple(simplest_first(found.dependencies or found.kernel))
        if not relations:
            return found._replace(solution=None)
        found = found._replace(dependencies=relations if len(relations) > 1 else (), kernel=())
        if len(relations) > 1 or self._holds(relations[0]):
            return found._replace(solution=relations[0], witnesses=frozenset(relations))
        return found._replace(solution=None, near=relations[0], obstacle=None)

    def _holds(self, relation: Vector) -> bool:
        return self.problem.fits(relation)

    def values(self, vector: Vector) -> tuple[Any, ...]:
        return tuple(map(Fraction, vector.numerators))


class Polynomial(Relations):
    """A relation among the powers of x up to `degree`, which its `root` has to bear out."""

    def __init__(self, problem: Problem, x: Disc, degree: int, root: Root | None = None) -> None:
        super().__init__(problem)
        self._x, self._degree, self._root = x, degree, root

    def restore(self, found: Findings) -> Findings:
        if self._root is None:
            is_clear = found.solution is None and not found.timed_out
            return found._replace(
                solution=None, dependencies=(), kernel=(), height=found.height if is_clear else None
            )
        vector = Vector(tuple(map(int, self._root.polynomial.coeffs())), 0)
        chances = {} if found.proof else {vector: self._root.chance}
        found = Findings(
            dependencies=(vector,), chances=chances, proof=found.proof, trace=found.trace
        )
        return super().restore(found)

    def _holds(self, relation: Vector) -> bool:
        return self._root is not None and self._root.fits

    def columns(self, candidates: Sequence[Vector]) -> tuple[str, ...]:
        degree = len(candidates[0].numerators) - 1 if candidates else self._degree
        return ("1", "x", *(Power(f"x^{k}") for k in range(2, degree + 1)))

    def agreement(self, vector: Vector) -> Agreement:
        """The digits on which x and the root agree."""
        assert self._root is not None
        size, distance = self._root.residual, self._root.distance
        if size == -math.inf:
            return Agreement(rough(0), (math.inf,))
        digits = round(max(0.0, self._x.log2_size - distance) * DIGITS_PER_BIT, 1)
        return Agreement(
            rough(Fraction(2 ** (size % 1)) * Fraction(2) ** math.floor(size)), (digits,)
        )

    def relations(self, relations: Sequence[Vector]) -> tuple[tuple[int, ...], ...]:
        return ()

    def notes(self, notes: list[Note], candidates: Sequence[Vector]) -> list[Note]:
        first = notes[0]
        if first.kind in ("holds", "nearly_holds", "no_relation_found"):
            first = note(first.kind, self._degree, *first.numbers[1:])
        return [note(_ON_POLYNOMIALS.get(first.kind, first.kind), *first.numbers), *notes[1:]]
