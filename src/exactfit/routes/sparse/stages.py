"""The routes for a sparse answer: when each applies, what it costs, and what it proposes."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from exactfit.evidence.findings import Findings
from exactfit.evidence.judge import SIGNIFICANT
from exactfit.model import bits_needed
from exactfit.model.design import is_dense
from exactfit.model.float_table import FloatTable
from exactfit.model.linear import spread_rows
from exactfit.model.vector import Vector
from exactfit.numbers.matrix import Floats
from exactfit.results.notes import Note
from exactfit.routes.few_values import FewValues
from exactfit.routes.inquiry import Inquiry
from exactfit.routes.sparse import beam, linear_program, pursuit, subsets, whitening
from exactfit.routes.sparse.supports import Support, best_support
from exactfit.runtime.effort import Effort

LEAST_COLUMNS = 6
_BEAM_ROWS, _WHITENED_ENTRIES = 300, 4_000_000  # the most that are whitened, with no time limit
_SUBSET_ROWS, _SUBSET_SHARE = 12, 3  # with more rows, a subset must be such a part of the columns
_FIRST_WIDTH, _GROWTH = 4, 3  # of the beam
_USUAL_TERMS = 64  # for the cost of a pursuit, and the most supports that a beam could hold
# The default search: nominal seconds at least and at most, and its share of the dense search.
_LEAST_WORK, _MOST_WORK, _WORK_SHARE = 0.001, 1.0, 0.3
_TIME_SHARE = 0.85  # of a time limit, where only a sparse answer can be found
_WORK_A_SECOND = 2  # nominal seconds, on two threads
_UNEVEN = 1.5  # a ratio of the columns' lengths at which it matters how they are weighed
_CERTAIN = 200  # bits of score, with which a support is the right one whatever its coefficients
_SHARP = -30  # log2 of the share of y that a support leaves, once nothing more is to be found


class Sparse:
    """`dense_work` is what the routes for a dense answer would take."""

    def __init__(self, few: FewValues, dense_work: float) -> None:
        self._few, self._problem, self._effort = few, few.problem, few.effort
        self._rows, self._p, self._dense_work = few.rows, few.unknowns, dense_work
        self._completed: set[frozenset[int]] = set()
        # A greedy choice may need room for columns that later turn out to be idle.
        declared = self._problem.prior.max_terms
        self._most = min(
            self._rows - 1, self._p // 2, self._p if declared is None else 2 * declared + 2
        )
        # Whitening as many rows as there are columns would only be least squares.
        self._beam_rows = min(self._rows if self._rows < self._p else self._p // 2, _BEAM_ROWS)

    @cached_property
    def _allows_zeros(self) -> bool:
        low, high = self._few.box
        return bool(low.max() <= 0 <= high.min())

    def suits_pursuit(self, _: Inquiry) -> bool:
        return bool(self._problem.targets) and self._most > 0 and self._allows_zeros

    def pursuit_work(self, _: Inquiry) -> float:
        return pursuit.work(self._few.table.X, min(self._most, _USUAL_TERMS))

    def pursue(self, _: Inquiry) -> Iterator[Findings]:
        self._effort.report("matching pursuit", 0.0)
        return self._complete(pursuit.pursue(self._few.table, self._most, self._effort))

    def suits_program(self, _: Inquiry) -> bool:
        return bool(self._problem.targets) and 1 < self._rows < self._p

    def program_work(self, _: Inquiry) -> float:
        return linear_program.work(self._few.table.X)

    def minimize(self, _: Inquiry) -> Iterator[Findings]:
        """The linear programs: the centre of what the box allows, and the least sum of sizes."""
        self._effort.report("basis pursuit", 0.0)
        raw, (low, high) = self._few.table, self._few.box
        table = self._whitened if self._rows <= _BEAM_ROWS and self._can_whiten else raw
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
            self._few.doubts = np.abs(b - held) / units
            order = np.argsort(-np.abs(b - held) * table.lengths).tolist()
            support = best_support(table, order, table.y - table.X @ held)
            yield from self._complete(support, self._corner(nearest) if held.any() else None)

    def _corner(self, nearest: np.ndarray) -> Vector:
        """For each unknown, the allowed value nearest to zero, or its lower or its upper bound."""
        values = []
        for side, low, high in zip(nearest.tolist(), *self._problem.prior.bounds, strict=True):
            inner = low if (low or 0) > 0 else high if (high or 0) < 0 else None
            values.append((inner, low, high)[side] or Fraction(0))
        return Vector.from_fractions(values)

    @cached_property
    def _can_whiten(self) -> bool:
        is_small = self._beam_rows * self._p <= _WHITENED_ENTRIES
        is_affordable = is_small or self._effort.deadline is not None
        return is_dense(self._few.table.X) and self._beam_rows > 1 and is_affordable

    @cached_property
    def _whitened(self) -> FloatTable:
        problem = self._problem
        if self._beam_rows < self._rows:
            problem = problem.on_rows(spread_rows(problem.equations, self._beam_rows))
        return whitening.whiten(problem, self._effort)

    def suits_search(self, inquiry: Inquiry) -> bool:
        """Where the data can name every point of a box, the lattice finds the sparse ones too."""
        prior = self._problem.prior
        is_boxed = (
            self._problem.is_finite and prior.max_terms is None and self._dense_work < math.inf
        )
        is_wanted = inquiry.depth != 0 and (self._few.lacks_dense_bits or not is_boxed)
        has_evidence = self._few.bits > math.log2(self._p) - SIGNIFICANT
        is_moot = inquiry.found.shows_several(self._problem)
        return is_wanted and self._allows_zeros and has_evidence and not is_moot

    def search_work(self, inquiry: Inquiry) -> float:
        """Most of a time limit or a depth if it is the only hope; else a share of the rest."""
        is_declared, deadline = self._problem.prior.max_terms is not None, self._effort.deadline
        is_only_hope = is_declared or self._few.lacks_dense_bits or self._dense_work == math.inf
        if is_only_hope and inquiry.is_endless and deadline is not None:
            share = _GROWTH if self._dense_work == math.inf else _TIME_SHARE  # more outlasts it
            return max(share * _WORK_A_SECOND * (deadline - time.monotonic()), _LEAST_WORK)
        if is_only_hope and inquiry.depth is not None:
            return _TIME_SHARE * inquiry.depth
        rest = max(self._dense_work, self._effort.work) * (1 if is_only_hope else _WORK_SHARE)
        return _MOST_WORK if is_declared else min(max(rest, _LEAST_WORK), _MOST_WORK)

    def search(self, inquiry: Inquiry) -> Iterator[Findings]:
        """Wider and wider beams, and between them lattices on subsets of the columns."""
        problem, effort, p = self._problem, self._effort, self._p
        work = self.search_work(inquiry)
        size = bits_needed.subset_size(self._few.bits, subsets.USUAL_LENGTH, p)
        is_few = self._rows <= _SUBSET_ROWS or _SUBSET_SHARE * size > p
        has_subsets = is_few and size > self._rows + 1
        width, turn, end = _FIRST_WIDTH if problem.targets else p, _LEAST_WORK, effort.work + work
        has_beam = self._can_whiten
        while effort.work < end and (has_beam or has_subsets):
            effort.report("searching supports", effort.share_used(end - work, end))
            if has_beam:
                meter = effort.part(max(end - effort.work, _LEAST_WORK))
                support = self._beam(width, meter)
                effort.spend(meter.work)
                yield from self._complete(support)
                if (
                    support.score > _CERTAIN
                    and support.angle < _SHARP
                    and len(problem.columns) == p
                ):
                    names = tuple(problem.columns[j] for j in sorted(support.columns))
                    yield Findings(hint=Note("few_columns", columns=names))
                    return
                has_beam = width < math.comb(p + 1, min(self._most, _USUAL_TERMS))
                turn, width = max(turn, meter.work), width * _GROWTH
            if has_subsets:
                meter = effort.part(min(turn, max(end - effort.work, _LEAST_WORK)))
                problem = replace(problem, seed=problem.seed + 1)
                yield from self._few.propose(
                    subsets.search(problem, self._few.bits, self._odds, meter)
                )
                effort.spend(meter.work)
                turn = turn if has_beam else _GROWTH * turn

    @cached_property
    def _odds(self) -> Floats:
        """For each column, the log odds that it is in the support, from its angle with y."""
        if not (self._can_whiten and self._problem.targets):
            return np.zeros(self._p)
        return self._beam_rows * (self._whitened.y @ self._whitened.X) ** 2 / 2

    def _beam(self, width: int, meter: Effort) -> Support:
        table, p, best = self._whitened, self._p, Support()
        columns = np.column_stack([table.X, table.y])
        roots = range(p, p + 1) if self._problem.targets else range(p)
        for root, *chosen in beam.search(columns, roots, width, self._most, meter):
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
            yield from self._few.propose([held or Vector((0,) * self._p, 1)])
        elif not problem.targets:
            rows = problem.on_rows(spread_rows(problem.equations, 2 * len(columns) + 8))
            yield from self._few.propose(
                subsets.striking_vectors(rows, columns, self._few.bits, self._effort)
            )
        else:
            yield from self._few.complete(columns, held)
