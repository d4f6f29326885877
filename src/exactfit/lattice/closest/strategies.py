"""The k least values of an exact form: several ways to search it, each given more and more work.

No one way suits all bounds. Reduction makes a ball quick to walk but hides the box, while an
unknown that is held out of the reduction can be kept within its range at every node.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from exactfit.lattice.certificate import factored, margin
from exactfit.lattice.closest.form import Form
from exactfit.lattice.closest.narrowing import narrow
from exactfit.lattice.closest.relaxation import Rebate, real_minimum, rebates, relaxed
from exactfit.lattice.closest.shortlist import Entry, Range, Shortlist
from exactfit.lattice.closest.walking import FormSearch
from exactfit.lattice.integers import is_regular
from exactfit.numbers.matrix import Integers
from exactfit.runtime.effort import Effort, OutOfTime

_FINENESS = 40  # spare bits, so that whole rebates can be as small as they should
_DEFAULT_WORK = 3.0  # nominal seconds
# The rest are empirical.
_FIRST_WORK, _GROWTH = 5e-4, 20  # of the first search, and from one to the next
_NARROW = 8  # a range of up to this width is worth holding
BLOCK_SIZE, _BKZ_FROM = 20, 30  # fewer unknowns than the second do without BKZ


def ranking_effort(effort: Effort) -> Effort:
    """For one ranking: a fixed amount of work, or all the time until the deadline."""
    return effort.part(_DEFAULT_WORK if effort.deadline is None else np.inf)


def least_values(
    gram: Integers, ranges: Sequence[Range], count: int, effort: Effort
) -> tuple[list[Entry], bool]:
    """The `count` best points, and whether that is proved.

    The form must never be negative, and be definite in the unknowns that lack a bound.
    Raises OutOfTime if it is stopped with nothing better than the points around 0.
    """
    if not ranges:
        return [Entry(gram[0, 0], 0, ())], True
    shortlist = Shortlist(Form.of(gram << _FINENESS, effort), ranges, count)
    shortlist.offer_around([0] * len(ranges))
    proved, first = False, shortlist.entries[0]
    try:
        for proved in (_bounded if shortlist.bounded else _unbounded)(shortlist, effort):
            if proved or shortlist.is_final or effort.is_spent:
                break
    except OutOfTime:
        if shortlist.entries[0] == first:
            raise
    entries = [entry._replace(cost=entry.cost >> _FINENESS) for entry in shortlist.entries]
    return entries, proved or shortlist.is_final


def _works(shortlist: Shortlist) -> Iterator[float]:
    work = _FIRST_WORK + shortlist.count * shortlist.offer_work + shortlist.form.step_work / 4
    while True:
        yield work
        work *= _GROWTH


def _unbounded(shortlist: Shortlist, effort: Effort) -> Iterator[bool]:
    """Whether each search in turn has proved the ranking."""
    form, size = shortlist.form, shortlist.form.size
    for turn, work in enumerate(_works(shortlist)):
        if turn == 0 or size >= _BKZ_FROM:
            form = form.reduced(size, effort, BLOCK_SIZE * (turn > 0))
            shortlist.offer_around(form.origin)
        search = FormSearch(shortlist, effort, [], work, partial(_search_rest, shortlist, effort))
        yield search.explore(form, [])
        is_futile = search.hopeless or search.work > 0
        if is_futile and work > effort.budget / _GROWTH**2:
            return
        effort.spend(form.step_work)


def _bounded(shortlist: Shortlist, effort: Effort) -> Iterator[bool]:
    form, size = shortlist.form, shortlist.form.size
    is_flat = not factored(form.scaled[0], -100 * margin(size))[3]
    if not is_flat or is_regular(form.entries[:-1, :-1], effort):
        yield _try(shortlist, effort, [Rebate()] * size, set(), next(_works(shortlist)))
    for turn, work in enumerate(_works(shortlist)):
        slopes, least = real_minimum(shortlist)
        effort.spend(2 * form.step_work)
        if turn:
            slopes, least = narrow(shortlist, slopes, effort) or (slopes, least)
            if _search_face(shortlist, effort, slopes, work):
                slopes, least = narrow(shortlist, slopes, effort) or (slopes, least)
        ends = enumerate(shortlist.ranges)
        if fixed := {j: low for j, (low, high) in ends if low is not None and low == high}:
            yield _search_rest(shortlist, effort, fixed)
            return
        pressing = {
            j
            for j, (low, high) in enumerate(shortlist.ranges)
            if slopes[j] or (low is not None and high is not None and high - low <= _NARROW)
        }
        for held in dict.fromkeys(map(frozenset, (shortlist.bounded, pressing, ()))):
            excess = max(0, shortlist.entries[-1].cost - least) if is_flat else None
            given = rebates(shortlist, slopes, excess, set(held))
            # Where most bounds press, a walk that ignores them seldom wins.
            share = 0.1 if not held and 2 * len(pressing) > size else 1.0
            yield _try(shortlist, effort, given, set(held), work * share)


def _try(
    shortlist: Shortlist, effort: Effort, given: list[Rebate], held: set[int], work: float
) -> bool:
    form = relaxed(shortlist.form, given)
    free = [j for j in range(form.size) if j not in held]
    last = _weakest_first(form, free, held)
    form = form.arranged(free + last, shortlist.entries[0].point).reduced(len(free), effort)
    effort.spend(3 * form.step_work)
    shortlist.offer_around(form.origin)
    search = FormSearch(shortlist, effort, given, work, partial(_search_rest, shortlist, effort))
    return search.explore(form, last)


def _search_rest(shortlist: Shortlist, effort: Effort, fixed: dict[int, int]) -> bool:
    """Offer the best points that have the `fixed` values, and say whether that is proved."""
    size = shortlist.form.size
    others = [j for j in range(size) if j not in fixed]
    form = shortlist.form.arranged(others, [fixed.get(j, 0) for j in range(size)])
    ranges = [shortlist.ranges[j] for j in others]
    entries, proved = least_values(form.entries, ranges, shortlist.count, effort)
    for entry in entries:
        values = fixed | dict(zip(others, entry.point, strict=True))
        shortlist.offer([[values[j] for j in range(size)]])
    return proved


def _search_face(shortlist: Shortlist, effort: Effort, slopes: list[int], work: float) -> bool:
    """Look where the bounds that are in the way hold with equality; say whether that gained."""
    before, short = (
        shortlist.bar,
        effort.part(max(min(work, effort.budget - effort.work) / 2, 1e-6)),
    )
    if fixed := shortlist.in_the_way(slopes):
        _search_rest(shortlist, short, fixed)
    effort.spend(short.work)
    return shortlist.bar < before


def _weakest_first(form: Form, free: list[int], held: set[int]) -> list[int]:
    """The held unknowns in the order of a sorted QR, so that the walk starts with the surest."""
    if not held:
        return []
    form.effort.afford(2e-9 * form.size**3)
    unit, exponents = form.scaled
    rest = unit[:, :-1] + margin(form.size) * np.eye(form.size)
    order, left = [], sorted(held)
    for turn in range(form.size):
        if turn < len(free):
            pivot = free[turn]
        else:
            pivot = left.pop(int(np.argmin(np.log2(rest[left, left]) + 2 * exponents[left])))
            order.append(pivot)
        rest -= np.outer(rest[pivot], rest[pivot] / rest[pivot, pivot])
    return order
