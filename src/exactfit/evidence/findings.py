"""What a route hands in about one target. It decides nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from exactfit.evidence.judge import SIGNIFICANT, Ruling, judge, may_be_noisy
from exactfit.evidence.settled import PartialFit
from exactfit.model.design import count_directions
from exactfit.model.prior import simplest_first
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.results.notes import Note

TIMEOUT = Note("timeout")
_JUDGED = 2  # of the witnesses, the simplest; no other could beat these
_PROMISING = -5  # log2 of a chance that is worth a hint


class Proof(NamedTuple):
    """Every allowed vector that fits is among `vectors`. docs/verdicts.md has the arguments."""

    vectors: frozenset[Vector] = frozenset()


class Findings(NamedTuple):
    """Proposals, proofs and measurements. Whatever a route has nothing to say on stays empty.

    Attributes:
        solution: A proposed vector that fits all rows, allowed or not.
        near: A proposed vector that misses some of the digits.
        witnesses: Any other vectors that fit. `including` keeps the allowed ones.
        others: For some of these, the vectors nearby that the judge should weigh against them.
        near_family: `near` and the allowed vectors that differ from it by dependencies.
        partial_fit: Exact values for some of the coefficients.
        dependencies: Relations among the columns that are far shorter than chance would have it.
        kernel: Relations that only say that exact data have too few rows.
        start: The solution that the kernel is added to.
        shortest: The shortest relation that fits, however unremarkable.
        partial: Some combinations of the unknowns look rational, and others do not.
        height: Proved: no vector up to this height fits, the solution apart.
        bits: The independent bits that all rows together hold.
        scatter: log2 of the least-squares residual over the size of the fit, given spare rows.
        consensus: The vector that all but the `suspect_rows` agree on.
        obstacle: Why the search could not be carried through.
        remarks: What else the user should know of how this was found.
        hint: What to say if nothing comes of it.
        rulings, answer: The judge's, and the allowed vector that it accepts. No route sets these.
    """

    target: int = 0
    solution: Vector | None = None
    near: Vector | None = None
    witnesses: frozenset[Vector] = frozenset()
    others: Mapping[Vector, tuple[Vector, ...]] = {}
    near_family: tuple[Vector, ...] = ()
    partial_fit: PartialFit | None = None
    dependencies: tuple[Vector, ...] = ()
    kernel: tuple[Vector, ...] = ()
    start: Vector | None = None
    shortest: Vector | None = None
    partial: bool = False
    proof: Proof | None = None
    height: int | None = None
    bits: float = 0.0
    scatter: float | None = None
    held_out_rows: int | None = None
    suspect_rows: tuple[int, ...] = ()
    consensus: Vector | None = None
    trace: tuple[tuple[float, float, float], ...] = ()
    obstacle: Note | None = None
    remarks: tuple[Note, ...] = ()
    hint: Note | None = None
    rulings: Mapping[Vector, Ruling] = {}
    answer: Vector | None = None

    @property
    def has_lead(self) -> bool:
        return self.solution is not None or self.near is not None

    @property
    def is_explained(self) -> bool:
        """Whether something significant accounts for the data, be it allowed or the only one."""
        ruling = self.solution and self.rulings.get(self.solution)
        is_significant = ruling and ruling.accepts
        return bool(self.answer or is_significant or (self.dependencies and self.has_lead))

    @property
    def promising_denominator(self) -> int | None:
        """The least among the vectors that lack nothing but some evidence."""
        denominators = (
            vector.denominator
            for vector, ruling in self.rulings.items()
            if SIGNIFICANT <= ruling.chance < _PROMISING
            and not (ruling.shifted or ruling.unresolved)
        )
        return min(denominators, default=None)

    @property
    def timed_out(self) -> bool:
        return self.obstacle == TIMEOUT

    def lacks_rows(self, problem: Problem) -> bool:
        """Whether the only relations are those that so few rows of an exact X must leave."""
        equations = problem.equations
        is_kernel = not self.dependencies or (equations.X.is_exact and not equations.is_exact)
        rank = equations.unknowns - len(self.dependencies or self.kernel)
        if not is_kernel or rank == equations.unknowns:
            return is_kernel and rank == equations.rows
        return rank in (equations.rows, count_directions(equations.design()[0]))

    def shows_several(self, problem: Problem) -> bool:
        """Whether two vectors within the user's bounds fit, so that no search singles one out."""
        return len(self.witnesses) > 1 and problem.box.is_closed

    def including(self, later: Findings, problem: Problem) -> Findings:
        """These findings, with those of a later route and the judge's rulings on its proposals."""
        offered = {*later.witnesses, *(later.proof.vectors if later.proof else ())}
        offered.update([later.solution] if later.solution else [])
        fresh = [*filter(problem.is_solved_by, offered - self.witnesses)]
        merged = (
            old if new is unset or new == unset else new
            for old, new, unset in zip(self, later, _NOTHING, strict=True)
        )
        found = Findings._make(merged)._replace(
            witnesses=self.witnesses.union(fresh),
            height=max(self.height or 0, later.height) if later.height is not None else self.height,
        )
        if not problem.targets or found.dependencies:
            return found
        if fresh and self.answer and self.answer in self.witnesses:  # it has new rivals
            found = found._replace(answer=None)._judged(problem, self.answer, (self.near,))
        proposals = [later.solution, *simplest_first(fresh)[:_JUDGED], later.near]
        for vector in proposals:
            if vector and vector not in found.rulings and found.answer not in found.witnesses:
                found = found._judged(problem, vector, (self.near, later.near))
        return found

    def _judged(
        self, problem: Problem, vector: Vector, near: tuple[Vector | None, ...]
    ) -> Findings:
        met = [*self.others.get(vector, ()), *simplest_first(self.witnesses)[:_JUDGED], *near]
        ruling = judge(problem, vector, [*dict.fromkeys(filter(None, met))])
        is_allowed = vector in self.witnesses if ruling.fits else may_be_noisy(problem, vector)
        is_best = ruling.fits or self.answer is None
        answer = vector if ruling.accepts and is_allowed and is_best else self.answer
        return self._replace(rulings={**self.rulings, vector: ruling}, answer=answer)


_NOTHING = Findings()
