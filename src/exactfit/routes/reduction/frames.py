"""Where to expect the unknowns. The lattice centres and scales each by its range."""

from typing import TypeAlias

from exactfit.model.box import Ranges
from exactfit.model.problem import Problem
from exactfit.numbers.logarithms import power_of_two

Frame: TypeAlias = list[tuple[int, int]]  # per column, the ends of a range in whole units

# What the deep search needs beyond the counting limit, in bits; fitted to benchmarks/reach.py.
_EXCESS, _EXCESS_EACH, _EXCESS_SLOPE = 15, 0.3, 0.008


def _closed(ranges: Ranges) -> Frame:
    return [(low or 0, high or 0) for low, high in ranges]


def declared_frame(problem: Problem) -> Frame | None:
    """The frame of the user's bounds, if no side is open."""
    return _closed(problem.ranges) if problem.prior.bounds.is_closed else None


def proof_frame(problem: Problem) -> Frame | None:
    return _closed(problem.ranges) if problem.box.is_closed else None


def other_frames(problem: Problem, bits: float) -> list[Frame | None]:
    """What to try when a search with `declared_frame` has used up these bits in vain."""
    first, declared = (
        declared_frame(problem),
        problem.prior.bounds.ranges(problem.prior.denominator),
    )
    if first is not None:  # loose bounds may be far off centre
        return [] if len(set(first)) == 1 and sum(first[0]) == 0 else [None]
    if not declared:
        return []
    # Open sides close a little short of where even the deep search would run out of digits.
    p = len(declared)
    reach = power_of_two(max((bits - _EXCESS) / p - _EXCESS_SLOPE * p - _EXCESS_EACH, 1))
    frame = []
    for (low, high), (least, most) in zip(declared, problem.ranges, strict=True):
        if low is not None and high is None:
            high = low + reach if most is None else min(most, low + reach)
        elif low is None and high is not None:
            low = high - reach if least is None else max(least, high - reach)
        frame.append((-reach // 2, reach // 2) if low is None or high is None else (low, high))
    return [frame]
