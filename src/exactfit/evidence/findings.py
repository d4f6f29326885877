"""What a route hands in about one target. It decides nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.results.notes import Note

TIMEOUT = Note("timeout")


class Proof(NamedTuple):
    """Every allowed vector that fits is among `vectors`. docs/verdicts.md has the arguments."""

    vectors: frozenset[Vector] = frozenset()


class Findings(NamedTuple):
    """Proposals, proofs and measurements. Whatever a route has nothing to say on stays empty.

    Attributes:
        solution: A significant vector that fits all rows, allowed or not.
        near: The most significant vector that misses some of the digits.
        near_family: `near` and the allowed vectors that differ from it by dependencies.
        witnesses: Vectors that fit, significant or not. `including` keeps the allowed ones.
        dependencies: Significant relations among the columns.
        kernel: Relations that only say that exact data have too few rows.
        start: The solution that the kernel is added to.
        partial: Some combinations of the unknowns look rational, and others do not.
        chances: log2 of the chance of an accident, for the vectors that have been judged.
        height: Proved: no vector up to this height fits, the solution apart.
        bits: The independent bits that all rows together hold.
        scatter: log2 of the least-squares residual over the size of y, if there are spare rows.
        obstacle: Why the search could not be carried through.
    """

    target: int = 0
    solution: Vector | None = None
    near: Vector | None = None
    near_family: tuple[Vector, ...] = ()
    witnesses: frozenset[Vector] = frozenset()
    dependencies: tuple[Vector, ...] = ()
    kernel: tuple[Vector, ...] = ()
    start: Vector | None = None
    partial: bool = False
    chances: Mapping[Vector, float] = {}
    proof: Proof | None = None
    height: int | None = None
    bits: float = 0.0
    scatter: float | None = None
    held_out_rows: int | None = None
    suspect_rows: tuple[int, ...] = ()
    trace: tuple[tuple[float, float, float], ...] = ()
    obstacle: Note | None = None

    @property
    def has_answer(self) -> bool:
        """Whether something significant has been found."""
        return self.solution is not None or self.near is not None

    @property
    def timed_out(self) -> bool:
        return self.obstacle == TIMEOUT

    def shows_several(self, problem: Problem) -> bool:
        """Whether two vectors within the user's bounds fit, so that no search singles one out."""
        return len(self.witnesses) > 1 and problem.box.is_closed

    def including(self, later: Findings, problem: Problem) -> Findings:
        """These findings, brought up to date by what a later route has found."""
        offered = {*later.witnesses, *(later.proof.vectors if later.proof else ())}
        offered.update([later.solution] if later.solution else [])
        witnesses = filter(problem.is_solved_by, offered - self.witnesses)
        merged = (
            old if new == unset else new
            for old, new, unset in zip(self, later, _NOTHING, strict=True)
        )
        return Findings._make(merged)._replace(
            witnesses=self.witnesses.union(witnesses),
            chances={**self.chances, **later.chances},
            height=max(self.height or 0, later.height) if later.height is not None else self.height,
        )


_NOTHING = Findings()
