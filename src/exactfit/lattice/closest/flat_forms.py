"""Forms that are flat along some direction which no bound closes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exactfit.lattice.closest.budget import Budget
from exactfit.lattice.closest.form import Form, is_regular, to_array
from exactfit.lattice.closest.leaders import Entry, Leaders, Point, Range
from exactfit.lattice.closest.strategies import least_values
from exactfit.numbers.matrix import Integers

_PENALTY_BITS, _ROUNDING_BITS = 30, 70
_PENALISED_WORK = 0.3


class Outcome(NamedTuple):
    """`penalised`: the points were chosen under a penalty on their size."""

    entries: list[Entry]
    proved: bool
    relations: tuple[Point, ...] = ()
    penalised: bool = False


def open_columns(ranges: Sequence[Range]) -> list[int]:
    return [j for j, ends in enumerate(ranges) if None in ends]


def best_points(
    gram: Integers,
    ranges: Sequence[Range],
    count: int,
    budget: Budget,
    squares: Integers,
    nullity: int,
) -> Outcome:
    """The best points of any form that is never negative.

    `squares` are the squared lengths of the columns as they were given, and `nullity` counts the
    open directions that are flat but for the rounding of the data.
    """
    loose = open_columns(ranges)
    if not nullity and is_regular(gram[np.ix_(loose, loose)]):
        return Outcome(*least_values(gram, ranges, count, budget))
    penalised = gram << _ROUNDING_BITS
    for j in loose:
        penalised[j, j] += (penalised[j, j] >> _PENALTY_BITS) + squares[j] + 1
    leaders = Leaders(Form.of(gram), ranges, count)
    relations, rest, rest_ranges = _without_relations(leaders, penalised, budget)
    loose = open_columns(rest_ranges)
    if len(relations) >= max(nullity, 1) and is_regular(rest.entries[np.ix_(loose, loose)]):
        entries, proved = least_values(rest.entries, rest_ranges, 1, budget)
        best = np.array([*entries[0].point, 1], object) @ to_array(rest.frame)[:, :-1]
        multiples = np.array([(n + 1) // 2 * (-1) ** n for n in range(count)], object)
        leaders.offer((best + np.outer(multiples, np.array(relations[0], object))).tolist())
        return Outcome(leaders.entries, proved, relations)
    entries, _ = least_values(penalised, ranges, count, Budget(budget.effort, _PENALISED_WORK))
    leaders.offer(entry.point for entry in entries)
    return Outcome(leaders.entries, leaders.is_final, relations, penalised=True)


def _without_relations(
    leaders: Leaders, penalised: Integers, budget: Budget
) -> tuple[tuple[Point, ...], Form, list[Range]]:
    """Short exact relations among the unbounded columns, and the problem that is left."""
    ranges, held = leaders.ranges, leaders.bounded
    free = [j for j, ends in enumerate(ranges) if ends == (None, None)]
    short = Budget(budget.effort, _PENALISED_WORK)
    frame = to_array(Form.of(penalised).arranged(free + held).reduced(len(free), short).frame)
    form = leaders.form.moved(frame)
    flat = {i for i in range(len(free)) if form.gram[i, i] == 0}
    relations = tuple(
        tuple(frame[i, :-1] * (1 if next(filter(None, frame[i])) > 0 else -1)) for i in sorted(flat)
    )
    kept = [i for i in range(form.size) if i not in flat]
    unbounded: list[Range] = [(None, None)] * (len(free) - len(flat))
    return relations, form.arranged(kept), unbounded + [ranges[j] for j in held]
