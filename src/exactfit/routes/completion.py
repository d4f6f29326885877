"""Solve for some columns with the others held, and put what is found back among all of them."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from exactfit.evidence.findings import Findings
from exactfit.model.float_equations import equations_for
from exactfit.model.prior import simplest_first
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.matrix import FloatMatrix
from exactfit.numbers.scalars import DOUBLE_BITS
from exactfit.numbers.stacking import exact_floats
from exactfit.runtime.effort import Effort

# The other routes, on a smaller problem, with so many nominal seconds of deep search.
Attempt: TypeAlias = Callable[[Problem, Effort, float], Findings]


class Part:
    """The `problem` of the free columns, with the others at `held`, or else at zero."""

    def __init__(self, whole: Problem, free: list[int], held: Vector | None = None) -> None:
        self._free, self._count = free, whole.equations.unknowns
        self.problem, self._held = whole.on_columns(free), Vector((0,) * self._count, 1)
        if held is not None:
            others = sorted(set(held.support).difference(free))
            self._held = held.on(others).placed(others, self._count)
        if self._held.terms:
            equations = equations_for(self.problem.equations.X, _rest_of_y(whole, self._held), None)
            self.problem = replace(self.problem, equations=equations)

    def lifted(self, vector: Vector) -> Vector:
        placed = vector.placed(self._free, self._count)
        if not (vector.denominator and self._held.terms):
            return placed
        (own, q), (held, other) = placed, self._held
        return Vector.of([a * other + b * q for a, b in zip(own, held, strict=True)], q * other)

    def proposals(self, found: Findings) -> list[Vector]:
        """The vectors that the findings on the part stand behind."""
        listed = simplest_first(found.witnesses)[:1] if found.proof or found.dependencies else ()
        vectors = found.answer, *listed, found.solution, found.near
        return [*map(self.lifted, dict.fromkeys(filter(None, vectors)))]


def _rest_of_y(problem: Problem, held: Vector) -> FloatMatrix:
    """What the vector leaves of y, in doubles: enough for a proposal."""
    misfit, q = problem.misfit(held), held.denominator
    values = -np.ldexp(misfit.mantissas, misfit.exponents)[:, None] / q
    is_whole = (values == np.rint(values)).all() and np.abs(values).max() < 2**DOUBLE_BITS
    if problem.equations.is_exact and is_whole:
        return exact_floats(values)
    radii = np.exp2(misfit.tolerances)[:, None] / q
    return FloatMatrix(values, np.array([2.0 ** (1 - DOUBLE_BITS)]), radii, np.zeros(1))
