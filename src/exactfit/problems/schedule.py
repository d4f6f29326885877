"""How many points `solve_function` asks for next, and with how many bits."""

import math
import sys
from typing import Any

from exactfit.numbers.functions import GUARD_BITS, useful_bits
from exactfit.numbers.limits import BITS_PER_DIGIT, MAX_DIGITS
from exactfit.numbers.options import whole_number
from exactfit.problems.tabulation import Tabulation

# These were set with benchmarks/functions.py.
POINT_BITS = 70  # a shorter value would go mostly on its check and its guard bits
_USUAL_DIGITS, _DIGITS_PER_ITEM = 1000, 40  # in all the points together, without `max_digits`
_LEAST_POINTS = 8  # of `min_digits` each, for which there is room however large that is
_LEAST_GROWTH = 0.3  # of the digits so far, that a round adds
# A point costs some digits for its check and for conditioning, which grow with the points before
# it. So a round of b bits has sqrt(b / _SPLIT_BITS) points; and only the last p points count.
_SPLIT_BITS, _ITEMS_PER_POINT = 100, 8


def _as_bits(digits: Any, name: str) -> int:
    """As mpmath counts them."""
    return round((whole_number(digits, name, 10, MAX_DIGITS // 4) + 1) * BITS_PER_DIGIT)


class Schedule:
    """Geometric growth, within the user's limits."""

    def __init__(
        self, table: Tabulation, min_digits: Any, max_digits: Any, max_evaluations: Any
    ) -> None:
        self._table, self._items = table, len(table.basis)
        self.most_bits, self._most_calls, self._most_in_all = sys.maxsize, sys.maxsize, math.inf
        if max_evaluations is not None:
            self._most_calls = whole_number(max_evaluations, "max_evaluations", 3)
        self.least_bits = _as_bits(min_digits, "min_digits")
        if max_digits is None:
            usual = (_USUAL_DIGITS + _DIGITS_PER_ITEM * self._items) * BITS_PER_DIGIT
            self._most_in_all = max(usual, _LEAST_POINTS * self.least_bits)
        else:
            self.most_bits = _as_bits(max_digits, "max_digits")

    @property
    def calls_left(self) -> int:
        return self._most_calls - len(self._table.costs)

    @property
    def obstacle(self) -> str | None:
        """The option that rules out another round, which needs a value, a check and a fresh one."""
        if self.calls_left < 3:
            return "max_evaluations"
        precisions = self._table.precisions
        has_all_points = precisions.count(self.most_bits) > 2 * self._items
        return "max_digits" if has_all_points or sum(precisions) >= self._most_in_all else None

    def next_round(self) -> tuple[int, int]:
        """The number of points, and their precision."""
        p, lost, rows = self._items, self._table.lost, self._table.rows
        # Failures raise the precision only while there is nothing else, for it may be their cause.
        spent = sum(row.value.costs[0] for row in rows if not row.value.failure)
        spent = spent or sum(self._table.precisions)
        # Where only the last p points count, this growth has the least waste in the worst case.
        added = spent * max(_LEAST_GROWTH, (p + 1) ** (1 / p) - 1)
        count = max(1, min(math.isqrt(int(added / _SPLIT_BITS)), p // _ITEMS_PER_POINT))
        bits = int(min(max(added / count, self._floor(), useful_bits(lost)) + lost, self.most_bits))
        return max(1, min(round(added / bits), (self.calls_left - 1) // 2)), bits

    def fresh_bits(self) -> int:
        """For the point that confirms an answer, which need not determine it again."""
        lost = self._table.lost
        bits = max(self._shortest(), (max(self._table.precisions) - lost) // 2)
        return min(bits + lost, self.most_bits)

    def _shortest(self) -> int:
        values = (row.value for row in self._table.rows if row.value.error < math.inf)
        has_long = any(
            value.costs[0] - value.lost >= self.least_bits - GUARD_BITS for value in values
        )
        return min(POINT_BITS, self.least_bits) if has_long else self.least_bits

    def _floor(self) -> float:
        """With few calls, the precision reaches its limit by the time that half are used."""
        points = min(self._items, (self._most_calls + 3) // 4)
        top = max(min(self.most_bits, self._most_in_all / points), POINT_BITS)
        used = min(1.0, 2 * (self._most_calls - self.calls_left + 2) / self._most_calls)
        return max(self._shortest(), float(POINT_BITS * (top / POINT_BITS) ** used))
