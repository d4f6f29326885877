"""The way back from the problem that was searched to the one that the user asked."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from exactfit.evidence.agreement import Agreement, agreement
from exactfit.evidence.findings import Findings
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.matrix import Floats
from exactfit.results.notes import Note

_LEAST_EXPONENT = -1000


class Rewrite:
    """`asked`, put as `problem`. This one changes nothing; each subclass overrides what differs."""

    def __init__(self, problem: Problem, asked: Problem | None = None) -> None:
        self.problem, self.asked = problem, asked or problem

    def restore(self, found: Findings) -> Findings:
        """What holds of the problem as it was asked. Rows are renumbered, and vectors are not."""
        return found

    def columns(self, candidates: Sequence[Vector]) -> tuple[str, ...]:
        return self.asked.columns

    def values(self, vector: Vector) -> tuple[Any, ...]:
        """The coefficients that a vector stands for."""
        return vector.fractions()

    def agreement(self, vector: Vector) -> Agreement:
        return agreement(self.problem, vector)

    def resolution(self, logarithms: Floats | None) -> tuple[float, ...]:
        """For each coefficient, from log2 of that of each unknown. Rounded up to a double."""
        if logarithms is None:
            return ()
        sizes = np.exp2(np.maximum(logarithms, _LEAST_EXPONENT)) * (logarithms > -np.inf)
        return tuple(sizes.tolist())

    def settled(self, values: Mapping[int, Fraction]) -> tuple[Any, ...]:
        """For each coefficient its value or None, from the unknowns that are settled."""
        count = self.problem.equations.unknowns if self.problem.targets else 0
        return tuple(map(values.get, range(count)))

    def relations(self, relations: Sequence[Vector]) -> tuple[tuple[int, ...], ...]:
        """Relations among the user's columns, from those among the problem's."""
        return tuple(vector.numerators for vector in relations)

    def notes(self, notes: list[Note], candidates: Sequence[Vector]) -> list[Note]:
        """The notes on the verdict, with any that are particular to this kind of problem."""
        return notes


class Encoding(Rewrite):
    """A rewrite whose unknowns only encode the coefficients, so that their sizes mean nothing."""

    def restore(self, found: Findings) -> Findings:
        return found._replace(height=None)

    def resolution(self, logarithms: Floats | None) -> tuple[float, ...]:
        return ()

    def settled(self, values: Mapping[int, Fraction]) -> tuple[Any, ...]:
        return (None,) * len(self.asked.columns)

    def notes(self, notes: list[Note], candidates: Sequence[Vector]) -> list[Note]:
        return [each for each in notes if each.kind not in ("reach", "off_grid", "unresolved")]
