"""The way back from the problem that was searched to the one that the user asked."""

from collections.abc import Sequence
from typing import Any

from exactfit.evidence.agreement import Agreement, agreement
from exactfit.evidence.findings import Findings
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.results.notes import Note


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

    def notes(self, notes: list[Note], candidates: Sequence[Vector]) -> list[Note]:
        return [
            Note(each.kind, numbers=(*each.numbers[:2], None)) if each.kind == "more_data" else each
            for each in notes
        ]
