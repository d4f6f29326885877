"""What the routes for answers of few values share: those for sparse answers, and for images."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from exactfit.evidence.agreement import agreement
from exactfit.evidence.findings import Findings
from exactfit.evidence.judge import judge
from exactfit.model import bits_needed
from exactfit.model.float_table import FloatTable, available_bits
from exactfit.model.grids import is_sparse
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.matrix import Floats
from exactfit.routes import twins
from exactfit.routes.completion import Attempt, Part
from exactfit.routes.inquiry import Inquiry, proposal
from exactfit.routes.sparse import subsets
from exactfit.runtime.effort import Effort

_DOUBTFUL_SHARE = 0.8  # of the rows: so many columns are independent, unless they have a reason
_LEAST_DIGITS = 6  # that a noisy relation matches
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

    @cached_property
    def table(self) -> FloatTable:
        return FloatTable.of(self.problem)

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
        return self.bits < bits_needed.counting_bits(self.unknowns, 1)

    def complete(self, free: list[int], held: Vector | None = None) -> Iterator[Findings]:
        """Solve for these unknowns, with the others `held` or at zero."""
        part = Part(self.problem, free, held)
        return self.propose(part.proposals(self._attempt(part.problem, self.effort)))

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
        return found.answer in self._proposed and not (found.dependencies or found.proof)

    def find_twins(self, inquiry: Inquiry) -> Iterator[Findings]:
        """It has a meter of its own: an answer must not stand because the time ran out here."""
        problem, answer, effort = self.problem, inquiry.found.answer, Effort(n_jobs=1)
        assert answer is not None
        support, spare = answer.support, self.rows - answer.terms
        groups: Iterable[list[int]] = []
        if self.doubts is not None and not (is_sparse(answer.terms, self.unknowns) and spare > 0):
            doubtful = np.argsort(-self.doubts)[: math.ceil(_DOUBTFUL_SHARE * self.rows)]
            groups = [twins.among(self.table.X, np.sort(doubtful).tolist())]
        elif support and spare >= twins.LEAST_SPARE_ROWS:
            groups = [twins.beside_support(self.table, support)]
        elif support:
            size = subsets.size_for(self.bits, twins.LOG2_LENGTH, self.unknowns)
            groups = twins.in_groups(support, self.unknowns, size)
        for group in filter(None, groups):
            relations = twins.dependencies(problem, group, self._attempt, effort)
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
