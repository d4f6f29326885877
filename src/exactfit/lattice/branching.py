"""The lattice points in a box of few dimensions and wide sides, by branching along the basis.

A ball around such a box holds far too many points. Here exact linear programs give each coordinate
its range, the last first (Lenstra; Aardal, Hurkens and Lenstra). Nothing is rounded.
"""

from collections.abc import Iterator
from copy import deepcopy
from fractions import Fraction

import numpy as np

from exactfit.lattice.integers import longest, python_work
from exactfit.numbers.matrix import Integers
from exactfit.runtime.effort import Effort

_STEP_WORK, _ENTRY_SHARE = 1e-5, 0.3  # nominal seconds, and of `python_work`; measured


class _Program:
    """Maximise the last coordinate of x, with ``low <= x @ rows <= high``, by the dual simplex.

    Each column of `table` is a slot for one `tight` entry of ``x @ rows``. Over `scale`, its rows
    give every entry in terms of those, and then the objective. Any such choice is dual feasible
    for any bounds, so one program starts where the last one ended.
    """

    def __init__(self, rows: Integers, effort: Effort) -> None:
        size, width = rows.shape
        self.table = np.vstack([rows.T, np.eye(size, dtype=int).astype(object)[-1]])
        self.scale, self.tight = 1, [0] * size
        bits = size * longest(rows) / 2
        self._pivot_work = _STEP_WORK + _ENTRY_SHARE * rows.size * python_work(bits, bits)
        for slot in range(size):
            self._pivot(next(j for j in range(width) if self.table[j, slot]), slot, effort)

    def mirrored(self) -> "_Program":
        """The program that maximises minus the last coordinate."""
        twin = deepcopy(self)
        twin.table[-1] *= -1
        return twin

    def _pivot(self, entry: int, slot: int, effort: Effort) -> None:
        """Every division is exact, as in Bareiss's elimination."""
        effort.spend(self._pivot_work)
        row, column = self.table[entry], self.table[:, slot]
        table = (self.table * row[slot] - np.outer(column, row)) // self.scale
        table[:, slot] = column
        table[entry] = 0
        table[entry, slot] = row[slot]
        self.table = table if row[slot] > 0 else -table
        self.scale, self.tight[slot] = abs(row[slot]), entry

    def maximum(self, low: Integers, high: Integers, effort: Effort) -> int | None:
        """Rounded down; None if no real x is within the bounds. Bland's rule prevents cycles."""
        is_high = self.table[-1] > 0
        while True:
            effort.spend(self._pivot_work)
            values = self.table @ np.where(is_high, high[self.tight], low[self.tight])
            is_over = values[:-1] > self.scale * high
            outside = np.flatnonzero(is_over | (values[:-1] < self.scale * low))
            if not len(outside):
                return int(values[-1] // self.scale)
            entry = int(outside[0])
            row, costs = self.table[entry], self.table[-1]
            is_helpful = (row != 0) & ((row > 0) == (is_high == is_over[entry]))
            if not (helpful := np.flatnonzero(is_helpful).tolist()):
                return None
            slot = min(helpful, key=lambda s: (abs(Fraction(costs[s], row[s])), self.tight[s]))
            self._pivot(entry, slot, effort)
            is_high[slot] = is_over[entry]


def points_in_box(
    rows: Integers, origin: Integers, reach: Integers, effort: Effort
) -> Iterator[Integers | None]:
    """Every ``v = origin + x @ rows`` with ``|v| <= reach``, and a None for each branch.

    The rows must be independent. Each range is walked from its middle outwards.
    """
    programs: dict[int, tuple[_Program, _Program]] = {}

    def below(size: int, point: Integers) -> Iterator[Integers | None]:
        yield None if size else point
        if not size:
            return
        if size not in programs:
            programs[size] = (program := _Program(rows[:size], effort)), program.mirrored()
        most, least = (
            each.maximum(-reach - point, reach - point, effort) for each in programs[size]
        )
        if most is None or least is None:
            return
        middle = (most - least) // 2
        for turn in range(most + least + 1):
            value = middle + ((turn + 1) // 2 if turn % 2 else -turn // 2)
            yield from below(size - 1, point + value * rows[size - 1])

    return below(len(rows), origin)
