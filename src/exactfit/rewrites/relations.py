"""Relations and polynomials as answers: a vector with no denominator, up to its multiples."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from exactfit.evidence.agreement import Agreement
from exactfit.evidence.findings import Findings
from exactfit.evidence.judge import Ruling
from exactfit.evidence.rewrite import Rewrite
from exactfit.evidence.roots import Disc, Root
from exactfit.model import bits_needed
from exactfit.model.prior import simplest_first
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.results.formulas import Power
from exactfit.results.notes import Note, note
from exactfit.routes.reduction.stages import MAX_RANK

_SMALL_BITS = 2  # of the coefficients for which a higher degree is worth a mention
_ON_POLYNOMIALS = {"only_relation": "only_polynomial", "no_relation": "no_polynomial"}


class Relations(Rewrite):
    """What a search calls dependencies are here the candidates."""

    def restore(self, found: Findings) -> Findings:
        relations = tuple(simplest_first(found.dependencies))
        if not relations:
            return found._replace(solution=None)
        first, are_several = relations[0], len(relations) > 1
        return found._replace(
            solution=first,
            answer=first,
            witnesses=frozenset(relations if are_several or self._holds(first) else ()),
            dependencies=relations if are_several else (),
            kernel=(),
        )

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
        is_clear = found.solution is None and not found.timed_out
        found = found._replace(
            solution=None, dependencies=(), kernel=(), height=found.height if is_clear else None
        )
        if self._root is None:
            return found
        vector = Vector(tuple(map(int, self._root.polynomial.coeffs())), 0)
        ruling = Ruling(self._root.fits, self._root.chance)
        if not ruling.accepts:
            return found._replace(witnesses=frozenset([vector]), rulings={vector: ruling})
        rulings = {} if found.proof else {vector: ruling}
        return super().restore(
            Findings(dependencies=(vector,), rulings=rulings, proof=found.proof, trace=found.trace)
        )

    def _holds(self, relation: Vector) -> bool:
        return self._root is not None and self._root.fits

    def columns(self, candidates: Sequence[Vector]) -> tuple[str, ...]:
        degree = len(candidates[0].numerators) - 1 if candidates else self._degree
        return ("1", "x", *(Power(f"x^{k}") for k in range(2, degree + 1)))

    def agreement(self, vector: Vector) -> Agreement:
        """The digits on which x and the root agree."""
        assert self._root is not None
        return Agreement.at(self._root.residual, self._x.log2_size - self._root.distance)

    def relations(self, relations: Sequence[Vector]) -> tuple[tuple[int, ...], ...]:
        return ()

    def notes(self, notes: list[Note], candidates: Sequence[Vector]) -> list[Note]:
        first = notes[0]
        if first.kind in ("holds", "nearly_holds", "no_relation_found"):
            first = note(first.kind, self._degree, *first.numbers[1:])
        notes = [note(_ON_POLYNOMIALS.get(first.kind, first.kind), *first.numbers), *notes[1:]]
        if first.kind == "no_relation_found":
            bits, degree = self._x.bits * (1 + bool(self._x.imaginary)), self._degree
            while (
                degree < min(4 * self._degree, MAX_RANK - 1)
                and bits_needed.practical_bits(degree + 1, _SMALL_BITS) < bits
            ):
                degree += 1
            notes += [note("higher_degree", degree)] * (degree > self._degree)
        return notes
