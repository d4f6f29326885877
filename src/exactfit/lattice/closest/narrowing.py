"""The exact least cost over real unknowns within the bounds, and the ranges that it narrows.

At that minimum, a bound that is in the way has a slope, and each step away from the bound costs at
least the slope. So a point that is to beat the shortlist cannot lie many steps away.
"""

import numpy as np

from exactfit.lattice.closest.shortlist import Shortlist
from exactfit.lattice.integers import longest, python_work, schur_complement
from exactfit.numbers.matrix import Integers
from exactfit.runtime.effort import Effort, OutOfTime

_LARGEST = 100  # unknowns; beyond, the exact solves cost more than they save
_TURNS, _BOLD_TURNS = 40, 8  # pivots in all, and those that change many bounds; empirical


def narrow(shortlist: Shortlist, guess: list[int], effort: Effort) -> tuple[list[int], int] | None:
    """As `real_minimum`, from its slopes as a guess, by block pivoting. None if that fails."""
    form, ranges = shortlist.form, shortlist.ranges
    pinned = shortlist.in_the_way(guess)
    for turn in range(_TURNS if form.size <= _LARGEST else 0):
        effort.spend(form.step_work * (1 + form.size / 8))
        point = _minimum(form.entries, pinned, effort)
        if point is None or effort.is_spent:
            return None
        halves, scale = form.entries @ point, point[-1]
        changes: dict[int, int | None] = {}
        for j, (low, high) in enumerate(ranges):
            if j in pinned:
                if halves[j] and pinned[j] != (low if halves[j] > 0 else high):
                    changes[j] = None
            elif low is not None and point[j] < low * scale:
                changes[j] = low
            elif high is not None and point[j] > high * scale:
                changes[j] = high
        if not changes:
            return _apply(shortlist, point, halves)
        # One change at a time is slower, but does not go round in circles.
        for j in changes if turn < _BOLD_TURNS else [max(changes)]:
            end = changes[j]
            if end is None:
                del pinned[j]
            else:
                pinned[j] = end
    return None


def _minimum(gram: Integers, pinned: dict[int, int], effort: Effort) -> Integers | None:
    """The minimum ``(z, 1)`` times a positive scale, with some unknowns given."""
    size = len(gram) - 1
    point = np.array([*(pinned.get(j, 0) for j in range(size)), 1], object)
    if free := [j for j in range(size) if j not in pinned]:
        system = np.column_stack([gram[np.ix_(free, free)], -gram[free] @ point])
        try:
            _, solution, scale = schur_complement(system, len(free), effort)
        except (ZeroDivisionError, OutOfTime):  # the search can do without
            return None
        point *= scale
        point[free] = solution[:, 0]
    return point


def _apply(shortlist: Shortlist, point: Integers, halves: Integers) -> tuple[list[int], int]:
    scale = point[-1]
    shortlist.offer_around(((2 * point[:-1] + scale) // (2 * scale)).tolist())
    bits = longest(halves)
    shortlist.form.effort.afford(len(halves) * python_work(bits, bits))
    least = halves @ point // scale**2
    room, ranges = shortlist.entries[-1].cost - least, list(shortlist.ranges)
    for j in np.flatnonzero(halves[:-1]).tolist():
        (low, high), end = ranges[j], point[j] // scale
        steps = room * scale // abs(2 * halves[j])
        if halves[j] > 0:
            ranges[j] = low, end + steps if high is None else min(high, end + steps)
        else:
            ranges[j] = end - steps if low is None else max(low, end - steps), high
    shortlist.ranges = ranges
    return (2 * halves[:-1] // scale).tolist(), least
