"""Bounds that follow from the data: with positive prices and a total, no count can be large."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from exactfit.model.box import Box
from exactfit.model.equations import Equations

_MAX_ENTRIES = 3000  # rows beyond this many entries are left unused


def close_open_sides(box: Box, equations: Equations) -> Box:
    """Fill in those open sides that single rows imply. Every vector that fits stays inside."""
    if not box.low or box.is_closed or equations.targets != 1 or len(box.low) > _MAX_ENTRIES:
        return box
    p = equations.unknowns
    part = equations.take(slice(max(1, _MAX_ENTRIES // p)))
    X, Y = part.X.rational(), part.Y.rational()
    roundoff = Y.log2_roundoff[0]
    share = (p + 1) * Fraction(2) ** math.ceil(roundoff) if roundoff > -math.inf else 0
    middles, observed = X.midpoints(), Y.midpoints()[:, 0]
    radii = replace(X, numerators=X.radii).midpoints() + share * np.abs(middles)
    slack = replace(Y, numerators=Y.radii).midpoints()[:, 0] + (
        part.noise.bound if part.noise else 0
    )
    rows = list(zip(middles, radii, observed, np.broadcast_to(slack, part.rows), strict=True))
    low, high = list(box.low), list(box.high)
    for middle, radius, y, error in rows + rows:
        for sign in (1, -1):
            spans = [(sign * x - r, sign * x + r) for x, r in zip(middle, radius, strict=True)]
            _apply(spans, sign * y + error, low, high)
    return Box(tuple(low), tuple(high))


def _apply(
    spans: list[tuple[Fraction, Fraction]],
    limit: Fraction,
    low: list[Fraction | None],
    high: list[Fraction | None],
) -> None:
    """Use that ``sum(x[j] * b[j]) <= limit`` for some x within `spans`."""
    least = [_least_product(*sides) for sides in zip(spans, low, high, strict=True)]
    unbounded = [j for j, term in enumerate(least) if term is None]
    if len(unbounded) > 1:
        return
    room = limit - sum(term for term in least if term is not None)
    for j in unbounded or range(len(spans)):
        own, (smallest, largest) = room + (least[j] or 0), spans[j]
        if smallest > 0 and high[j] is None:
            high[j] = Fraction(math.ceil(max(own / smallest, own / largest)))
        elif largest < 0 and low[j] is None:
            low[j] = Fraction(math.floor(min(own / smallest, own / largest)))


def _least_product(
    span: tuple[Fraction, Fraction], low: Fraction | None, high: Fraction | None
) -> Fraction | None:
    if (low is None and span[1] > 0) or (high is None and span[0] < 0):
        return None
    return min((x * b for x in span for b in (low, high) if b is not None), default=Fraction(0))
