"""The totals of subsets that lie nearest to one that no subset has."""

import math
from fractions import Fraction
from itertools import accumulate
from operator import mul

from exactfit.model.problem import Problem
from exactfit.results.notes import Note, note
from exactfit.routes.greedy import search_subsets, sums_between
from exactfit.runtime.effort import Effort

_LISTED = 16  # subsets of a window; if it holds more, a narrower one is searched
_GROWTH = 4  # of the second window over the first; it is squared with each further empty one


def nearest_totals(problem: Problem, effort: Effort, work: float) -> Note:
    """For one row, by its midpoints. A side takes about `work`, and says whether it is proved."""
    rows = problem.equations.in_integers()
    *weights, total = rows.integers[0].tolist()
    unit = math.gcd(*weights) or 1
    weights, sides = [weight // unit for weight in weights], list[object]()
    for sign in (-1, 1):
        mirrored = [sign * weight for weight in weights]
        found, is_proved = _least_above(mirrored, sign * total // unit, effort, effort.work + work)
        value = None if found is None else Fraction(sign * found * unit, int(rows.scales[0]))
        sides += [value, is_proved]
    return note("nearest_totals", *sides)


def _least_above(
    weights: list[int], total: int, effort: Effort, budget: float
) -> tuple[int | None, bool]:
    """The least sum found above `total`, if there is any, and whether none can be less.

    Windows of sums widen while they are proved empty, and narrow while they are crowded.
    """
    lowest = sum(weight for weight in weights if weight < 0)
    sizes, total = sorted(map(abs, weights)), total - lowest  # each raises the lowest sum
    best = next((each for each in accumulate(sizes, initial=0) if each > total), None)
    if best is None:
        return None, True
    best = min([best, *(size for size in sizes if size > total)])
    width, growth = max(1, sum(sizes) >> len(sizes)), _GROWTH
    clear = max(total, -1)  # no sum lies above the total and up to here
    while clear + 1 < best and effort.work < budget:
        end = min(clear + width, best - 1)
        sums, is_all = _sums_in(sizes, clear + 1, end, effort, budget - effort.work)
        best = min([best, *sums])
        if is_all:
            clear, width, growth = end, width * growth, growth**2
        elif sums:
            width, growth = max(1, (best - clear) // _LISTED), _GROWTH
        else:
            break
    return lowest + best, clear + 1 >= best


def _sums_in(
    sizes: list[int], low: int, high: int, effort: Effort, work: float
) -> tuple[list[int], bool]:
    """Some sums from `low` to `high`, and whether there are no others."""
    whole = sum(sizes)
    if low + high > whole:  # the subsets that are left out are the smaller
        sums, is_all = _sums_in(sizes, whole - high, whole - low, effort, work)
        return [whole - each for each in sums], is_all
    usable = [size for size in sizes if size <= high] or [0]
    window = sums_between(usable, low, high, 1 if low == high else _LISTED)
    found = search_subsets(window, effort, work)
    return [sum(map(mul, usable, each.numerators)) for each in found.witnesses], bool(found.proof)
