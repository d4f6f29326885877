"""What the routes for answers of few values share: those for sparse answers, and for images."""

import itertools
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from exactfit.evidence.agreement import agreement
from exactfit.evidence.few_values import is_coarse
from exactfit.evidence.findings import Findings
from exactfit.evidence.judge import SIGNIFICANT, judge
from exactfit.model import bits_needed
from exactfit.model.float_table import FloatTable, available_bits
from exactfit.model.grids import is_sparse
from exactfit.model.prior import simplest_first
from exactfit.model.problem import Problem
from exactfit.model.row_space import RowSpace
from exactfit.model.vector import Vector
from exactfit.numbers.matrix import Floats
from exactfit.routes import twins
from exactfit.routes.completion import Attempt, Part
from exactfit.routes.covering import covering
from exactfit.routes.inquiry import Inquiry, proposal
from exactfit.runtime.effort import Effort

_LEAST_DIGITS = 6  # that a noisy relation matches
# Columns of zeros leave a sparse answer open only if so many of its terms are expected among them.
_HIDDEN, _LISTED = 0.01, 8
_DEEP_SHARE = 0.75  # of the bits that plain reduction needs for -1, 0 and 1; as much for a deep one
_BOX_SHARE = 0.9  # of the bits that name a point of the box, with which a lattice may still find it


class FewValues:
    """For one problem. `attempt` runs the other routes on a part of it.

    Attributes:
        doubts: How unsure the last route was of each unknown, if it can tell.
    """

    def __init__(self, inquiry: Inquiry, attempt: Attempt) -> None:
        self.problem, self.effort, self._attempt = inquiry.problem, inquiry.effort, attempt
        self.rows, self.unknowns = inquiry.equations.rows, inquiry.equations.unknowns
        self.doubts: Floats | None = None
        self._proposed: set[Vector] = set()
        self._related: list[int] = []  # the columns that the last part showed to be dependent

    @cached_property
    def table(self) -> FloatTable:
        return FloatTable.of(self.problem)

    @cached_property
    def space(self) -> RowSpace:
        return RowSpace(self.table, self.effort)

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        return self.problem.prior.bounds.floats(self.unknowns)

    @cached_property
    def bits(self) -> float:
        return available_bits(self.problem.equations)

    @cached_property
    def lacks_dense_bits(self) -> bool:
        """Whether the data are too few for a lattice to find any but a sparse answer."""
        prior, (low, high) = self.problem.prior, self.box
        if prior.bounds.is_closed and prior.denominator:
            widths = np.maximum(high - low, 0) * min(prior.denominator, 2**200)
            return bool(self.bits < _BOX_SHARE * np.log2(widths + 1).sum())
        return self.bits < _DEEP_SHARE * bits_needed.practical_bits(self.unknowns, 0)

    @cached_property
    def has_idle_digits(self) -> bool:
        """Whether y has digits that the small whole numbers of a wide X cannot use."""
        equations = self.problem.equations
        is_wide = twins.LEAST_SPARE_ROWS < self.rows < self.unknowns and bool(equations.targets)
        return is_wide and not equations.is_exact and is_coarse(equations)

    def complete(
        self, free: list[int], held: Vector | None = None, depth: float = 0
    ) -> Iterator[Findings]:
        """Solve for these unknowns, with the others `held` or at zero."""
        part = Part(self.problem, free, held)
        found = self._attempt(part.problem, self.effort, depth)
        relations = () if found.lacks_rows(part.problem) else found.dependencies or found.kernel
        self._related = sorted({free[j] for each in relations for j in each.support})
        return self.propose(part.proposals(found))

    def propose(self, vectors: Iterable[Vector]) -> Iterator[Findings]:
        problem = self.problem
        for vector in vectors:
            if vector in self._proposed:
                continue
            self._proposed.add(vector)
            if problem.targets:
                yield proposal(problem, vector)
            elif _is_relation(problem, vector):
                yield Findings(solution=vector, dependencies=(vector,))

    def is_unchecked(self, inquiry: Inquiry) -> bool:
        found = inquiry.found
        vector = found.answer or found.solution
        if vector not in self._proposed or found.dependencies or found.proof:
            return False
        return vector in found.rulings and found.rulings[vector].chance < SIGNIFICANT

    def find_twins(self, inquiry: Inquiry) -> Iterator[Findings]:
        """It has a meter of its own: an answer must not stand because the time ran out here."""
        problem, effort = self.problem, Effort(n_jobs=1)
        answer = inquiry.found.answer or inquiry.found.solution
        assert answer is not None
        support, spare = answer.support, self.rows - answer.terms
        table, slack = self.table, twins.blur(self.table, answer)
        groups: Iterable[list[int]] = []
        empty = np.flatnonzero(table.lengths == 0).tolist()
        if len(empty) * answer.terms > _HIDDEN * self.unknowns and not problem.needs_dependencies:
            relations = [Vector((1,), 0).placed([j], self.unknowns) for j in empty[:_LISTED]]
            yield twins.confirm(problem, answer, relations, self._attempt, effort)
        if self.doubts is not None and not (is_sparse(answer.terms, self.unknowns) and spare > 0):
            self.effort = effort
            doubts = [twins.looseness(self.space, answer), self.doubts]
            if len(set(answer.numerators)) > 2:  # between the extremes, no side shows a move's way
                doubts.append(self.space.freedom())
            groups = [twins.among(table, doubts, slack)]
        elif support and spare >= twins.LEAST_SPARE_ROWS:
            leaning = twins.among(table, twins.nearness(table, support), slack)
            groups = [twins.beside_support(table, support, slack), leaning]
        elif support:
            size = bits_needed.subset_size(self.bits, twins.LOG2_LENGTH, self.unknowns)
            groups = covering(support, self.unknowns, size)
        for group in filter(None, itertools.chain([self._related], groups)):
            relations = simplest_first(
                {*twins.dependencies(problem, answer, group, self._attempt, effort)}
            )
            if self.doubts is None:
                relations = [each for each in relations if set(each.support).intersection(support)]
            found = twins.confirm(problem, answer, relations, self._attempt, effort)
            if found.dependencies:
                yield found
                return


def _is_relation(problem: Problem, vector: Vector) -> bool:
    if not problem.prior.is_short_enough(vector):
        return False
    if not problem.fits(vector) and (
        problem.errors_declared
        or problem.equations.is_exact
        or min(agreement(problem, vector).row_digits) < _LEAST_DIGITS
    ):
        return False
    return judge(problem, vector).accepts
