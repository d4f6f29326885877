"""Where to expect the unknowns. The lattice centres and scales each by its range."""

from typing import TypeAlias

from exactfit.model.prior import Allowed
from exactfit.numbers.logarithms import power_of_two

Frame: TypeAlias = list[tuple[int, int]]  # per column, the ends of a range in whole units


def box_frame(allowed: Allowed) -> Frame | None:
    """The frame of the bounds, if no side is open."""
    return [(low or 0, high or 0) for low, high in allowed.ranges()] if allowed.is_boxed else None


def other_frames(declared: Allowed, implied: Allowed, bits: float) -> list[Frame | None]:
    """What to try when a search with `box_frame` has used up these bits in vain."""
    first = box_frame(declared)
    if first is not None:  # loose bounds may be far off centre
        return [] if len(set(first)) == 1 and sum(first[0]) == 0 else [None]
    if not declared.low:
        return []
    # Open sides close a little short of where even the deep search would run out of digits.
    p = len(declared.low)
    reach = power_of_two(max((bits - 15) / p - 0.008 * p - 0.3, 1))
    frame = []
    for (low, high), (least, most) in zip(declared.ranges(), implied.ranges(), strict=True):
        if low is not None and high is None:
            high = low + reach if most is None else min(most, low + reach)
        elif low is None and high is not None:
            low = high - reach if least is None else max(least, high - reach)
        frame.append((-reach // 2, reach // 2) if low is None or high is None else (low, high))
    return [frame]
