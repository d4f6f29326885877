"""The routes for answers of few values, sparse ones and images, with what they share."""

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from exactfit.evidence.agreement import agreement
from exactfit.evidence.findings import Findings
from exactfit.evidence.judge import judge
from exactfit.model import bits_needed
from exactfit.model.design import is_dense
from exactfit.model.float_table import FloatTable, available_bits
from exactfit.model.grids import is_sparse
from exactfit.model.linear import spread_rows
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.matrix import Floats
from exactfit.results.notes import Note
from exactfit.routes import message_passing, twins
from exactfit.routes.completion import Attempt, Part
from exactfit.routes.inquiry import Inquiry, proposal
from exactfit.routes.sparse import beam, linear_program, pursuit, subsets, whitening
from exactfit.routes.sparse.supports import Support, best_support
from exactfit.runtime.effort import Effort

_LEAST_COLUMNS, _LEAST_UNKNOWNS = (
    6,
    48,
)  # for a sparse answer; for messages, which average over many
_LEAST_ROW_SHARE = 0.12  # of the unknowns; with fewer rows, only a sparse answer has a chance
_BEAM_ROWS, _WHITENED_ENTRIES = 300, 4_000_000  # the most that are whitened
_SUBSET_ROWS, _SUBSET_SHARE = 12, 3  # with more rows, a subset must be such a part of the columns
_FIRST_WIDTH, _GROWTH = 4, 3  # of the beam
# The default search: nominal seconds at least and at most, and its share of the dense search.
_LEAST_WORK, _MOST_WORK, _WORK_SHARE = 0.002, 1.0, 0.3
# Of the time up to a limit, its share if the data may suffice for a dense answer, and if not.
_TIME_SHARES, _THREADS = (0.15, 0.85), 2
_DOUBTFUL_SHARE = 0.8  # of the rows: so many columns are independent, unless they have a reason
_RISK, _MOST_FREE = 1.5, 160  # wrong unknowns to expect among those fixed; left beyond the rows
_LEAST_DIGITS = 6  # that a noisy relation matches
_UNEVEN = 1.5  # a ratio of the columns' lengths at which it matters how they are weighed
_SHARP = -30  # log2 of the share of y that a support leaves, once nothing more is to be found


class FewValues:
    """For one problem. `attempt` runs the other routes on a part of it."""

    def __init__(self, inquiry: Inquiry, attempt: Attempt) -> None:
        self._problem, self._effort, self._attempt = inquiry.problem, inquiry.effort, attempt
        self._rows, self._p = inquiry.equations.rows, inquiry.equations.unknowns
        self._proposed: set[Vector] = set()
        self._completed: set[frozenset[int]] = set()
        self._beliefs: message_passing.Beliefs | None = None
        self._doubts: Floats | None = None

    @cached_property
    def table(self) -> FloatTable:
        return FloatTable.of(self._problem)

    @cached_property
    def _box(self) -> tuple[Floats, Floats]:
        return self._problem.prior.bounds.floats(self._p)

    @cached_property
    def may_be_sparse(self) -> bool:
        low, high = self._box
        return self._p >= _LEAST_COLUMNS and bool(low.max() <= 0 <= high.min())

    @cached_property
    def levels(self) -> message_passing.Levels | None:
        is_long = self._p >= _LEAST_UNKNOWNS and _LEAST_ROW_SHARE * self._p <= self._rows < self._p
        if not (is_long and self._problem.targets):
            return None
        return message_passing.levels_of(self._problem, self.table)

    @cached_property
    def most_terms(self) -> int:
        declared = self._problem.prior.max_terms
        # A greedy choice may need room for columns that later turn out to be idle.
        most = min(self._rows - 1, self._p // 2)
        return most if declared is None else min(most, 2 * declared + 2)

    @cached_property
    def bits(self) -> float:
        return available_bits(self._problem.equations)

    @cached_property
    def lacks_dense_bits(self) -> bool:
        """Whether the data are too few for any but a sparse answer."""
        problem = self._problem
        if problem.is_finite and problem.prior.max_terms is None:
            widths = np.maximum(self._box[1] - self._box[0], 0) * (problem.prior.denominator or 1)
            return 2 * self.bits < np.log2(widths + 1).sum()
        return self.bits < bits_needed.counting_bits(self._p, 1)

    def pursue(self, _: Inquiry) -> Iterator[Findings]:
        self._effort.report("matching pursuit", 0.0)
        yield from self._complete(pursuit.pursue(self.table, self.most_terms, self._effort))

    def pass_quickly(self, _: Inquiry) -> Iterator[Findings]:
        assert self.levels is not None
        yield from self._believed(message_passing.quickly(self.table, self.levels, self._effort))

    def pass_carefully(self, _: Inquiry) -> Iterator[Findings]:
        assert self.levels is not None
        yield from self._believed(message_passing.carefully(self.table, self.levels, self._effort))

    def _believed(self, beliefs: message_passing.Beliefs | None) -> Iterator[Findings]:
        if beliefs is not None and self.levels is not None and np.isfinite(beliefs.risks).all():
            self._beliefs, self._doubts = beliefs, beliefs.doubts
            if beliefs.are_sure:
                yield from self._propose([self.levels.vector(beliefs.choices)])

    @property
    def unsure(self) -> list[int]:
        """The unknowns that are left once the surest are fixed; none if too many for a lattice."""
        if self._beliefs is None or self._beliefs.are_sure:
            return []
        order = np.argsort(self._beliefs.risks)
        fixed = int(np.searchsorted(np.cumsum(self._beliefs.risks[order]), _RISK))
        return sorted(order[fixed:].tolist()) if self._p - fixed <= self._rows + _MOST_FREE else []

    def hand_over(self, _: Inquiry) -> Iterator[Findings]:
        """Where the messages have stalled, fix the surest unknowns and solve for the rest."""
        assert self.levels is not None and self._beliefs is not None
        part = Part(self._problem, self.unsure, self.levels.vector(self._beliefs.choices))
        yield from self._propose(part.proposals(self._attempt(part.problem, self._effort)))

    def minimize(self, _: Inquiry) -> Iterator[Findings]:
        """The linear programs: the centre of what the box allows, and the least sum of sizes."""
        self._effort.report("basis pursuit", 0.0)
        raw, (low, high) = self.table, self._box
        table = self._whitened if self._rows <= _BEAM_ROWS and self.can_whiten else raw
        units = np.exp2(table.scales)
        origin, lengths = np.clip(0.0, low, high), raw.lengths * np.exp2(raw.scales) + 1e-300
        costs = [np.zeros(self._p)] if self._problem.prior.bounds.is_closed else []
        costs += [1 / units] + [lengths / units] * bool(lengths.max() > _UNEVEN * lengths.min())
        for cost in costs:
            b = linear_program.least_sum(
                table.X, table.y, cost, low * units, high * units, self._effort
            )
            sides = np.array([origin, low, high]) * units
            nearest = np.abs(sides - b).argmin(axis=0)
            held = np.choose(nearest, sides)
            self._doubts = np.abs(b - held) * table.lengths
            order = np.argsort(-self._doubts)[: self._rows - 1].tolist()
            support = best_support(table, order, table.y - table.X @ held)
            yield from self._complete(support, self._corner(nearest) if held.any() else None)

    def _corner(self, nearest: np.ndarray) -> Vector:
        """For each unknown, the allowed value nearest to zero, or its lower or its upper bound."""
        values = []
        for side, low, high in zip(nearest.tolist(), *self._problem.prior.bounds, strict=True):
            inner = low if (low or 0) > 0 else high if (high or 0) < 0 else None
            values.append((inner, low, high)[side] or Fraction(0))
        return Vector.from_fractions(values)

    @property
    def beam_rows(self) -> int:
        """Whitening as many rows as there are columns would only be least squares."""
        return min(self._rows, _BEAM_ROWS, self._p if self._rows < self._p else self._p // 2)

    @property
    def can_whiten(self) -> bool:
        fits = self.beam_rows * self._p <= _WHITENED_ENTRIES or self._effort.deadline is not None
        return is_dense(self.table.X) and self.beam_rows > 1 and fits

    @cached_property
    def _whitened(self) -> FloatTable:
        problem = self._problem
        if self.beam_rows < self._rows:
            problem = problem.on_rows(spread_rows(problem.equations, self.beam_rows))
        return whitening.whiten(problem, self._effort)

    def search_work(self, inquiry: Inquiry, dense_work: float) -> float:
        """The nominal seconds for `search`, beside those that the dense routes take."""
        deadline = self._effort.deadline
        if inquiry.is_endless and deadline is not None and dense_work == math.inf:
            return math.inf
        if inquiry.is_endless and deadline is not None:
            is_wanted = self.lacks_dense_bits or self._problem.prior.max_terms is not None
            return _TIME_SHARES[is_wanted] * _THREADS * (deadline - time.monotonic())
        if inquiry.depth is not None:
            return inquiry.depth * _TIME_SHARES[self.lacks_dense_bits]
        share = 1.0 if self.lacks_dense_bits else _WORK_SHARE
        return min(max(share * max(dense_work, self._effort.work), _LEAST_WORK), _MOST_WORK)

    def search(self, work: float) -> Iterator[Findings]:
        """Wider and wider beams, and between them lattices on subsets of the columns."""
        problem, effort, p = self._problem, self._effort, self._p
        size = subsets.size_for(self.bits, subsets.USUAL_LENGTH, p)
        is_few = self._rows <= _SUBSET_ROWS or _SUBSET_SHARE * size > p
        has_subsets = is_few and size > self._rows + 1
        width, turn, end = _FIRST_WIDTH if problem.targets else p, _LEAST_WORK, effort.work + work
        has_beam = self.can_whiten
        while effort.work < end and (has_beam or has_subsets):
            effort.report("searching supports", effort.share_used(end - work, end))
            if has_beam:
                meter = effort.part(max(end - effort.work, _LEAST_WORK))
                support = self._beam(width, meter)
                effort.spend(meter.work)
                yield from self._complete(support)
                has_beam = width < math.comb(p + 1, min(self.most_terms, 8))
                turn, width = max(turn, meter.work), width * _GROWTH
            if has_subsets:
                meter = effort.part(min(turn, max(end - effort.work, _LEAST_WORK)))
                problem = replace(problem, seed=problem.seed + 1)
                yield from self._propose(subsets.search(problem, self.bits, self._odds, meter))
                effort.spend(meter.work)
                turn = turn if has_beam else _GROWTH * turn

    @cached_property
    def _odds(self) -> Floats:
        """For each column, the log odds that it is in the support, from its angle with y."""
        if not (self.can_whiten and self._problem.targets):
            return np.zeros(self._p)
        return self.beam_rows * (self._whitened.y @ self._whitened.X) ** 2 / 2

    def _beam(self, width: int, meter: Effort) -> Support:
        table, p, best = self._whitened, self._p, Support()
        columns = np.column_stack([table.X, table.y])
        roots = range(p, p + 1) if self._problem.targets else range(p)
        for root, *chosen in beam.search(columns, roots, width, self.most_terms, meter):
            support = best_support(table, chosen, columns[:, root])
            if support.score > best.score:
                best = support._replace(columns=(*support.columns, *[root] * (root < p)))
            if best.is_striking and best.angle < _SHARP:
                break
        return best

    def _complete(self, support: Support, held: Vector | None = None) -> Iterator[Findings]:
        """The exact coefficients on a support, with the other unknowns `held` or at zero."""
        problem, columns = self._problem, sorted(support.columns)
        if not support.is_striking or (held is None and frozenset(columns) in self._completed):
            return
        self._completed.add(frozenset(columns))
        if not columns:
            yield from self._propose([held or Vector((0,) * self._p, 1)])
        elif not problem.targets:
            rows = problem.on_rows(spread_rows(problem.equations, 2 * len(columns) + 8))
            yield from self._propose(
                subsets.striking_vectors(rows, columns, self.bits, self._effort)
            )
        else:
            part = Part(problem, columns, held)
            vectors = part.proposals(self._attempt(part.problem, self._effort))
            yield from self._propose(vectors)
            if held is None and support.angle < _SHARP and len(problem.columns) == self._p:
                names = tuple(problem.columns[j] for j in columns)
                yield Findings(hint=Note("few_columns", columns=names))

    def _propose(self, vectors: Iterable[Vector]) -> Iterator[Findings]:
        problem = self._problem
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
        problem, answer, effort = self._problem, inquiry.found.answer, Effort(n_jobs=1)
        assert answer is not None
        support, spare = answer.support, self._rows - answer.terms
        groups: Iterable[list[int]] = []
        if self._doubts is not None and not (is_sparse(answer.terms, self._p) and spare > 0):
            doubtful = np.argsort(-self._doubts)[: math.ceil(_DOUBTFUL_SHARE * self._rows)]
            groups = [twins.among(self.table.X, np.sort(doubtful).tolist())]
        elif support and spare >= twins.LEAST_SPARE_ROWS:
            groups = [twins.beside_support(self.table, support)]
        elif support:
            size = subsets.size_for(self.bits, twins.LOG2_LENGTH, self._p)
            groups = twins.in_groups(support, self._p, size)
        for group in filter(None, groups):
            relations = twins.dependencies(problem, group, self._attempt, effort)
            if self._doubts is None:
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
