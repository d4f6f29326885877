"""What a route is given: the problem, the effort, and what the routes before it have found."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from exactfit.evidence.findings import Findings
from exactfit.model.equations import Equations
from exactfit.model.float_equations import FloatEquations
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.runtime.effort import Effort

# Nominal seconds to test a vector and make a candidate of it, and more for each entry; measured.
_CANDIDATE_WORK, _COEFFICIENT_WORK = 6e-5, 3e-6
_FLOAT_WORK, _INTEGER_WORK = 5e-9, 2e-7  # for each entry of the table that it is tested on


class Inquiry(NamedTuple):
    """`problems` has an entry for each target, and `findings` likewise.

    The deep search may take `depth` nominal seconds; None leaves it a few times the work of the
    plain search. If it `is_endless`, it goes on until the time limit instead.
    """

    problems: tuple[Problem, ...]
    findings: tuple[Findings, ...]
    effort: Effort
    depth: float | None = None
    is_endless: bool = False

    @property
    def problem(self) -> Problem:
        return self.problems[0]

    @property
    def found(self) -> Findings:
        return self.findings[0]

    @property
    def equations(self) -> Equations:
        return self.problems[0].equations


Proposer: TypeAlias = Callable[[Inquiry], Iterable[Findings]]


def can_report(count: int, problem: Problem, effort: Effort) -> bool:
    """Whether there is room for a verdict on so many vectors, which cannot be interrupted."""
    equations = problem.equations
    entry = _FLOAT_WORK if isinstance(equations, FloatEquations) else _INTEGER_WORK
    each = _CANDIDATE_WORK + equations.unknowns * (_COEFFICIENT_WORK + entry * equations.rows)
    return effort.has_room(count * each)


def proposal(problem: Problem, vector: Vector) -> Findings:
    """A vector for the judge. Exact data that it misses are left to the proofs."""
    if problem.fits(vector):
        return Findings(problem.target, solution=vector)
    return Findings(problem.target, near=None if problem.equations.is_exact else vector)
