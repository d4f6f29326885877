"""A form that is nowhere above the cost within the bounds, and is quicker to search.

Each bounded unknown z earns a rebate ``slope (z - anchor) - curve (z - anchor)^2``, which is not
negative within its range. The slopes move the form's minimum into the box, so that a small ball
holds the best points. The curves make the form definite where the data leave it flat.
"""

import math
from typing import NamedTuple

import numpy as np

from exactfit.lattice.certificate import margin
from exactfit.lattice.closest.form import Form
from exactfit.lattice.closest.shortlist import Range, Shortlist
from exactfit.lattice.integers import to_float, whole
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Grid, Line, kernel

_DESCENT_OPERATIONS, _MAX_SWEEPS = 50_000_000, 500  # a guess will do: `narrow` makes it exact


class Rebate(NamedTuple):
    anchor: int = 0
    slope: int = 0
    curve: int = 0


def float_ends(ends: Range, origin: int) -> tuple[float, float]:
    """A range as seen from `origin`."""
    low, high = ends
    return (
        -math.inf if low is None else to_float(low - origin),
        math.inf if high is None else to_float(high - origin),
    )


def real_minimum(shortlist: Shortlist) -> tuple[list[int], int]:
    """About the slopes of the cost at its least over real unknowns in the box, and that cost.

    Slopes are 0 but where a bound is in the way. The nearest grid point is offered.
    """
    best = shortlist.entries[0]
    form = shortlist.form.arranged(range(shortlist.form.size), best.point)
    unit, exponents = form.scaled
    gaps, top = exponents[:-1] - exponents[-1], int(exponents[-1])
    ends = np.array([*map(float_ends, shortlist.ranges, best.point)])
    low, high = np.ldexp(ends[:, 0], gaps), np.ldexp(ends[:, 1], gaps)
    slopes = unit[:, -1].copy()
    point: Floats = descend(unit, slopes, low, high)
    nearest = (whole(point, 1 - gaps) + 1 >> 1) + np.array(best.point, object)
    shortlist.offer_around(nearest.tolist())
    gain = whole(np.array([point @ (slopes + unit[:, -1])]), 2 * top)[0]
    blocked = np.where(slopes > 0, point <= low, point >= high)
    return whole(slopes * blocked, exponents[:-1] + top + 1).tolist(), best.cost + gain


def rebates(
    shortlist: Shortlist, slopes: list[int], excess: int | None, held: set[int]
) -> list[Rebate]:
    """Rebates that cancel `slopes`. With an `excess`, curves that sum to at most half of it.

    The curves of `held` unknowns are also large enough for floats to see.
    """
    size, result = shortlist.form.size, []
    for j, ((low, high), slope) in enumerate(zip(shortlist.ranges, slopes, strict=True)):
        if low is not None and high is not None:
            width = high - low
            curve = abs(slope) // max(width, 1)
            if excess is not None:
                curve += 1 + 2 * excess // (size * max(width, 1) ** 2)
                if j in held or not width:
                    curve += shortlist.form.entries[j, j] // int(1 / (8 * margin(size)))
            curve += curve % 2
            result.append(Rebate(low, curve * width if width else slope // 2 * 2, curve))
        else:
            anchor = low if slope > 0 else high
            result.append(Rebate() if anchor is None else Rebate(anchor, slope // 2 * 2))
    return result


def relaxed(form: Form, given: list[Rebate]) -> Form:
    """The form less the rebates. Their slopes must be even, or their halves are not whole."""
    gram = form.entries.copy()
    for j, (anchor, slope, curve) in enumerate(given):
        gram[j, j] += curve
        gram[j, -1] = gram[-1, j] = gram[j, -1] - curve * anchor - slope // 2
        gram[-1, -1] += (curve * anchor + slope) * anchor
    return Form.of(gram, form.effort)


@kernel
def descend(gram: Grid, slopes: Line, low: Line, high: Line) -> Floats:
    """About the real x between `low` and `high` at which ``x G x + 2 slopes x`` is least.

    Starts from 0, and leaves half the gradient at x in `slopes`. O(size^2) a sweep.
    """
    point = np.zeros(len(slopes))
    for _ in range(min(_MAX_SWEEPS, 1 + _DESCENT_OPERATIONS // gram.size)):
        for i in range(len(point)):
            if gram[i, i] > 0:
                value = min(max(point[i] - slopes[i] / gram[i, i], low[i]), high[i])
                change, point[i] = value - point[i], value
                for j in range(len(point) if change else 0):
                    slopes[j] += change * gram[i, j]
    return point
