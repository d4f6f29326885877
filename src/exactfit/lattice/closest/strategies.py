"""The k least values of an exact form: several ways to search it, each given more and more work.

No one way suits all bounds. Reduction makes a ball quick to walk but hides the box, while an
unknown that is held out of the reduction can be kept within its range at every node.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from exactfit.lattice.closest.budget import Budget
from exactfit.lattice.closest.form import Form, factored, is_regular
from exactfit.lattice.closest.kernels import margin
from exactfit.lattice.closest.leaders import Entry, Leaders, Range
from exactfit.lattice.closest.narrowing import narrow
from exactfit.lattice.closest.relaxation import Rebate, real_minimum, rebates, relaxed
from exactfit.lattice.closest.walking import Attempt
from exactfit.numbers.matrix import Integers

_FINENESS = 40  # spare bits, so that whole rebates can be as small as they should
_FIRST_WORK, _GROWTH = 5e-4, 20
_NARROW = 8  # a range of up to this width is worth holding
_SPAN, _BKZ_FROM = 20, 30


def least_values(
    gram: Integers, ranges: Sequence[Range], count: int, budget: Budget
) -> tuple[list[Entry], bool]:
    """The `count` best points, and whether that is proved.

    The form must never be negative, and be definite in the unknowns that lack a bound.
    """
    if not ranges:
        return [Entry(gram[0, 0], 0, ())], True
    leaders = Leaders(Form.of(gram << _FINENESS), ranges, count)
    leaders.offer_around([0] * len(ranges))
    proved = False
    for proved in (_bounded if leaders.bounded else _unbounded)(leaders, budget):
        if proved or leaders.is_final or budget.is_spent:
            break
    entries = [entry._replace(cost=entry.cost >> _FINENESS) for entry in leaders.entries]
    return entries, proved or leaders.is_final


def _works(leaders: Leaders) -> Iterator[float]:
    work = _FIRST_WORK + leaders.count * leaders.offer_work + leaders.form.step_work / 4
    while True:
        yield work
        work *= _GROWTH


def _unbounded(leaders: Leaders, budget: Budget) -> Iterator[bool]:
    """Whether each attempt in turn has proved the ranking."""
    form, size = leaders.form, leaders.form.size
    for turn, work in enumerate(_works(leaders)):
        if turn == 0 or size >= _BKZ_FROM:
            form = form.reduced(size, budget, _SPAN * (turn > 0))
            leaders.offer_around(form.origin)
        attempt = Attempt(leaders, budget, [], work, partial(_search_rest, leaders, budget))
        yield attempt.explore(form, [])
        is_futile = attempt.hopeless or attempt.work > 0
        if is_futile and work > budget.work / _GROWTH**2:
            return
        budget.spend(form.step_work)


def _bounded(leaders: Leaders, budget: Budget) -> Iterator[bool]:
    form, size = leaders.form, leaders.form.size
    is_flat = not factored(form.scaled[0], -100 * margin(size))[3]
    if not is_flat or is_regular(form.entries[:-1, :-1]):
        yield _try(leaders, budget, [Rebate()] * size, set(), next(_works(leaders)))
    for turn, work in enumerate(_works(leaders)):
        slopes, least = real_minimum(leaders)
        budget.spend(2 * form.step_work)
        if turn:
            slopes, least = narrow(leaders, slopes, budget) or (slopes, least)
            if _search_face(leaders, budget, slopes, work):
                slopes, least = narrow(leaders, slopes, budget) or (slopes, least)
        ends = enumerate(leaders.ranges)
        if fixed := {j: low for j, (low, high) in ends if low is not None and low == high}:
            yield _search_rest(leaders, budget, fixed)
            return
        pressing = {
            j
            for j, (low, high) in enumerate(leaders.ranges)
            if slopes[j] or (low is not None and high is not None and high - low <= _NARROW)
        }
        for held in dict.fromkeys(map(frozenset, (leaders.bounded, pressing, ()))):
            excess = max(0, leaders.entries[-1].cost - least) if is_flat else None
            given = rebates(leaders, slopes, excess, set(held))
            # Where most bounds press, a walk that ignores them seldom wins.
            share = 0.1 if not held and 2 * len(pressing) > size else 1.0
            yield _try(leaders, budget, given, set(held), work * share)


def _try(
    leaders: Leaders, budget: Budget, given: list[Rebate], held: set[int], work: float
) -> bool:
    form = relaxed(leaders.form.entries, given)
    free = [j for j in range(form.size) if j not in held]
    last = _weakest_first(form, free, held)
    form = form.arranged(free + last, leaders.entries[0].point).reduced(len(free), budget)
    budget.spend(3 * form.step_work)
    leaders.offer_around(form.origin)
    attempt = Attempt(leaders, budget, given, work, partial(_search_rest, leaders, budget))
    return attempt.explore(form, last)


def _search_rest(leaders: Leaders, budget: Budget, fixed: dict[int, int]) -> bool:
    """Offer the best points that have the `fixed` values, and say whether that is proved."""
    size = leaders.form.size
    others = [j for j in range(size) if j not in fixed]
    form = leaders.form.arranged(others, [fixed.get(j, 0) for j in range(size)])
    ranges = [leaders.ranges[j] for j in others]
    entries, proved = least_values(form.entries, ranges, leaders.count, budget)
    for entry in entries:
        values = fixed | dict(zip(others, entry.point, strict=True))
        leaders.offer([[values[j] for j in range(size)]])
    return proved


def _search_face(leaders: Leaders, budget: Budget, slopes: list[int], work: float) -> bool:
    """Look where the bounds that are in the way hold with equality; say whether that gained."""
    ends = {j: leaders.ranges[j][slope < 0] for j, slope in enumerate(slopes) if slope}
    before, short = leaders.bar, Budget(budget.effort, min(work, budget.work - budget.used) / 2)
    if fixed := {j: end for j, end in ends.items() if end is not None}:
        _search_rest(leaders, short, fixed)
    budget.spend(short.used)
    return leaders.bar < before


def _weakest_first(form: Form, free: list[int], held: set[int]) -> list[int]:
    """The held unknowns in the order of a sorted QR, so that the walk starts with the surest."""
    if not held:
        return []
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
