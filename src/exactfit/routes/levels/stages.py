"""The routes for few levels: when each applies, what it costs, and what it proposes."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from exactfit.evidence.findings import Findings
from exactfit.routes.few_values import FewValues
from exactfit.routes.inquiry import Inquiry
from exactfit.routes.levels import message_passing
from exactfit.routes.levels.levels import Levels, levels_of
from exactfit.routes.levels.message_passing import Beliefs

_LEAST_UNKNOWNS = 48  # messages rest on averages over many
_LEAST_ROW_SHARE = 0.12  # of the unknowns; with fewer rows, only a sparse answer has a chance
_FEW_LEVELS = 16  # with more, the rows must be so many that elimination does as well
# The wrong unknowns to expect among those that are fixed: freely, and at most. Stalled beliefs are
# too sure of themselves by a factor of about five. Then, the unknowns beyond the rows that a deep
# search should be left with, and its nominal seconds. All from benchmarks/images.py.
_SAFE_RISK, _MOST_RISK, _FREE, _DEPTH = 0.05, 1.5, 105, 1.5


class Messages:
    def __init__(self, few: FewValues) -> None:
        self._few = few
        self._beliefs: Beliefs | None = None
        self._unsure: list[int] = []

    @cached_property
    def _levels(self) -> Levels | None:
        few, p = self._few, self._few.unknowns
        is_long = p >= _LEAST_UNKNOWNS and _LEAST_ROW_SHARE * p <= few.rows < p
        return levels_of(few.problem, few.table) if is_long and few.problem.targets else None

    def has_levels(self, _: Inquiry) -> bool:
        return self._levels is not None

    def has_few_declared_levels(self, inquiry: Inquiry) -> bool:
        levels = self._levels if inquiry.problem.prior.bounds.is_closed else None
        return levels is not None and len(levels.values) <= _FEW_LEVELS

    def quick_work(self, _: Inquiry) -> float:
        return message_passing.quick_work(self._few.table.X)

    def careful_work(self, _: Inquiry) -> float:
        return message_passing.careful_work(self._few.table.X)

    def pass_quickly(self, _: Inquiry) -> Iterator[Findings]:
        assert self._levels is not None
        few = self._few
        return self._take(message_passing.quickly(few.space, few.table.y, self._levels, few.effort))

    def pass_carefully(self, _: Inquiry) -> Iterator[Findings]:
        assert self._levels is not None
        return self._take(
            message_passing.carefully(self._few.table, self._levels, self._few.effort)
        )

    def _take(self, beliefs: Beliefs | None) -> Iterator[Findings]:
        few = self._few
        if beliefs is None or self._levels is None or not np.isfinite(beliefs.risks).all():
            return
        self._beliefs, few.doubts, self._unsure = beliefs, beliefs.doubts, []
        order, p = np.argsort(beliefs.risks), few.unknowns
        safe, most = np.searchsorted(np.cumsum(beliefs.risks[order]), [_SAFE_RISK, _MOST_RISK])
        if most == p:
            yield from few.propose([self._levels.vector(beliefs.choices)])
            # Should that miss, the fault lies among those that were in doubt for longest.
            self._unsure = sorted(np.argsort(-beliefs.doubts)[: few.rows // 2].tolist())
        elif 0 < (needed := p - few.rows - _FREE) <= most:
            self._unsure = sorted(order[max(safe, needed) :].tolist())

    def has_stalled(self, _: Inquiry) -> bool:
        """Whether few enough unknowns are left for a lattice, once the surest are fixed."""
        return bool(self._unsure)

    def hand_over_work(self, inquiry: Inquiry) -> float:
        return _DEPTH if len(self._unsure) > self._few.rows else self.quick_work(inquiry)

    def hand_over(self, _: Inquiry) -> Iterator[Findings]:
        assert self._levels is not None and self._beliefs is not None
        depth = _DEPTH if len(self._unsure) > self._few.rows else 0
        return self._few.complete(self._unsure, self._levels.vector(self._beliefs.choices), depth)
