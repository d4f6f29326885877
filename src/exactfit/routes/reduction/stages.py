"""The stages of the lattice route. Each takes the basis on from where the last one left it."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from exactfit.evidence.findings import Findings
from exactfit.model.equations import Equations
from exactfit.model.linear import best_rows
from exactfit.routes.inquiry import Inquiry
from exactfit.routes.reduction import deepening, restarts
from exactfit.routes.reduction.frames import declared_frame, other_frames
from exactfit.routes.reduction.height import prove_heights
from exactfit.routes.reduction.listing import list_allowed
from exactfit.routes.reduction.search import FINE_BITS, Search

MAX_RANK = 800  # beyond it the profile of a reduced basis falls by more than float64 resolves
_MAX_FLAT_RANK = 1500  # with a row for each unknown the profile is flat, and only time limits
# Nominal seconds, and multiples of the plain search's work; tuned on benchmarks/reach.py.
_BOUNDED_WORK, _PROOF_WORK, _OPEN_WORK, _LEAST_WORK = 0.6, 0.02, 0.5, 0.002
_DEPTH_FACTOR = 7
_FIRST_SOLUTION_WORK = 12.0  # with `any_solution`, since success ends the search


def largest_rank(equations: Equations) -> int:
    return MAX_RANK if equations.rows < equations.unknowns else _MAX_FLAT_RANK


def _reporting(search: Search, work: Callable[[], object]) -> Iterator[Findings]:
    """What the search has found by the end of the work, even if the time runs out."""
    bits = search.bits
    try:
        work()
    finally:
        for found in search.report():  # a stage that feeds nothing must not undo another's count
            yield found._replace(bits=0.0) if search.bits == bits else found


class Reduction:
    """One problem's lattice, on its best rows."""

    def __init__(self) -> None:
        self.has_begun = False
        self._proof_work: float | None = None

    def feed(self, inquiry: Inquiry) -> Iterator[Findings]:
        """The plain search: LLL, while the digits last."""
        problem, equations, effort = inquiry.problem, inquiry.equations, inquiry.effort
        rows, self._start = best_rows(equations, effort), effort.work
        if len(rows) < equations.rows:
            equations = equations.take(rows)
            yield Findings(held_out_rows=problem.samples - len(np.unique(rows % problem.samples)))
        search = self._search = Search(inquiry.problems, equations, effort, declared_frame(problem))
        self.has_begun = True
        yield from _reporting(search, search.run)
        self._plain_work = effort.work - self._start

    def reframe(self, inquiry: Inquiry) -> Iterator[Findings]:
        """Search again where the bounds may have misled: off their centre, or on an open side."""
        for frame in other_frames(inquiry.problem, inquiry.found.bits):
            again = Search(inquiry.problems, self._search.equations, inquiry.effort, frame)
            yield from _reporting(again, again.run)
            if again.found.has_lead or frame is not None:
                self._search = again

    def feed_finely(self, inquiry: Inquiry) -> Iterator[Findings]:
        """Search again in small steps, for a fit that undeclared noise has hidden."""
        search = self._search
        if search.coarsest > FINE_BITS:
            again = Search(inquiry.problems, search.equations, inquiry.effort, search.frame)
            again.run(fine=True)
            yield again.news(inquiry.found)

    def find_witnesses(self, _: Inquiry) -> Iterator[Findings]:
        for search in filter(None, (self._search.at_errors, self._search)):
            deepening.find_witnesses(search)
            found = search.report()[0]
            yield Findings(witnesses=found.witnesses, others=found.others, shortest=found.shortest)

    def deepen(self, inquiry: Inquiry) -> Iterator[Findings]:
        found, effort, plain, work = inquiry.found, inquiry.effort, self._plain_work, inquiry.depth
        if inquiry.is_endless and not (found.shows_several(inquiry.problem) or found.suspect_rows):
            work = math.inf
        elif work is None:
            floor = min(_OPEN_WORK, (_DEPTH_FACTOR + 1) * plain + _LEAST_WORK)
            left = self._start + _DEPTH_FACTOR * plain - effort.work
            work = max(left, plain / 2, _BOUNDED_WORK if inquiry.problem.is_finite else floor)
            if inquiry.problem.any_solution and inquiry.problem.is_finite:
                work = max(work, _FIRST_SOLUTION_WORK)
        search, budget = self._search, effort.work + work
        search.record(inquiry.problem, witnesses=search.found.witnesses | found.witnesses)

        def look() -> None:
            leads, is_boxed = (search.found.solution, search.found.near), restarts.applies(search)
            if not (found.is_explained or (is_boxed and restarts.is_tight(search))):
                deepening.deepen(search, work)
            if is_boxed and (search.found.solution, search.found.near) == leads:
                restarts.search_box(search, budget - effort.work)

        yield from _reporting(search, look)
        if found.dependencies or not (found.is_explained or search.found.solution):
            self._proof_work = max(budget - effort.work, _PROOF_WORK)

    def prove(self, inquiry: Inquiry) -> Iterator[Findings]:
        """List all that fits where the allowed set is finite, and else prove a height."""
        pairs, work = list(zip(inquiry.problems, inquiry.findings, strict=True)), self._proof_work
        if len(pairs) > 1:
            pairs, work = [pair for pair in pairs if pair[1].solution], _PROOF_WORK
        elif work is None:
            work = _BOUNDED_WORK if inquiry.found.dependencies else self._plain_work
        elif inquiry.found.answer:  # an answer does not wait for a long proof
            work = min(work, _BOUNDED_WORK)
        work, proved = min(work, inquiry.effort.spare), set()
        for problem, found in pairs if inquiry.problem.is_finite else ():
            for listed in list_allowed(self._search, problem, found, max(work, _PROOF_WORK)):
                proved |= {problem.target} if listed.proof else set()
                yield listed
        for search in filter(None, (self._search, self._search.at_errors)):
            yield from prove_heights(
                search, [pair for pair in pairs if pair[0].target not in proved]
            )
