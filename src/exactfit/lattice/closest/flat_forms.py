"""Forms that are flat along some direction which no bound closes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exactfit.lattice.closest.form import Form
from exactfit.lattice.closest.shortlist import Entry, Point, Range, Shortlist
from exactfit.lattice.closest.strategies import least_values
from exactfit.lattice.integers import is_regular, to_array
from exactfit.numbers.matrix import Integers
from exactfit.runtime.effort import Effort

# The penalty is 2^-30 of a column's square: far above `margin`, so that floats see it. It is at
# least 2^-70 of the square as given, in case the real columns have left only rounding errors.
PENALTY_BITS, _ROUNDING_BITS = 30, 70
_PENALISED_WORK = 0.3  # nominal seconds: a tenth of the usual, as no proof can come of it


class BestPoints(NamedTuple):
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
    effort: Effort,
    squares: Integers,
    nullity: int,
) -> BestPoints:
    """The best points of any form that is never negative.

    `squares` are the squared lengths of the columns as they were given, and `nullity` counts the
    open directions that are flat but for the rounding of the data.
    """
    loose = open_columns(ranges)
    if not nullity and is_regular(gram[np.ix_(loose, loose)], effort):
        return BestPoints(*least_values(gram, ranges, count, effort))
    penalised = gram << _ROUNDING_BITS
    for j in loose:
        penalised[j, j] += (penalised[j, j] >> PENALTY_BITS) + squares[j] + 1
    shortlist = Shortlist(Form.of(gram, effort), ranges, count)
    relations, rest, rest_ranges = _without_relations(shortlist, penalised, effort)
    loose = open_columns(rest_ranges)
    if len(relations) >= max(nullity, 1) and is_regular(rest.entries[np.ix_(loose, loose)], effort):
        entries, proved = least_values(rest.entries, rest_ranges, 1, effort)
        best = np.array([*entries[0].point, 1], object) @ to_array(rest.frame)[:, :-1]
        relation = np.array(relations[0], object)
        multiples = ((n + 1) // 2 * (-1) ** n for n in range(count))
        shortlist.offer(best + multiple * relation for multiple in multiples)
        return BestPoints(shortlist.entries, proved, relations)
    entries, _ = least_values(penalised, ranges, count, effort.part(_PENALISED_WORK))
    shortlist.offer(entry.point for entry in entries)
    return BestPoints(shortlist.entries, shortlist.is_final, relations, penalised=True)


def _without_relations(
    shortlist: Shortlist, penalised: Integers, effort: Effort
) -> tuple[tuple[Point, ...], Form, list[Range]]:
    """Short exact relations among the unbounded columns, and the problem that is left."""
    ranges, held = shortlist.ranges, shortlist.bounded
    free = [j for j, ends in enumerate(ranges) if ends == (None, None)]
    short = effort.part(_PENALISED_WORK)
    frame = to_array(
        Form.of(penalised, effort).arranged(free + held).reduced(len(free), short).frame
    )
    form = shortlist.form.moved(frame)
    flat = {i for i in range(len(free)) if form.gram[i, i] == 0}
    relations = tuple(
        tuple(frame[i, :-1] * (1 if next(filter(None, frame[i])) > 0 else -1)) for i in sorted(flat)
    )
    kept = [i for i in range(form.size) if i not in flat]
    unbounded: list[Range] = [(None, None)] * (len(free) - len(flat))
    return relations, form.arranged(kept), unbounded + [ranges[j] for j in held]
