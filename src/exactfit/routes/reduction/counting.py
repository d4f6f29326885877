"""The Gaussian heuristic on a basis's profile: which rows are worth proposing, and where to look.

It decides when feeding may stop. Whether a proposal is significant is for the judge to say.
"""

import math

import numpy as np

from exactfit.evidence.judge import SIGNIFICANT
from exactfit.lattice.enumeration import log2_ball
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import Line, kernel

PROMISING = -5.0  # worth an exact look, which also tells how many more digits it would bear
_MARGIN = 1.0  # bits, for the weights that a search tries and for the volume's slack
# A part of the lattice counts in full as a problem of its own once the rest is 2^6 times longer.
_PART_DISCOUNT, _PART_RATE = 24.0, 4.0


@kernel
def log2_chance(profile: Line, length: float, cell: float, own_row: bool, looks: float) -> float:
    """The expected number of vectors as short as 2^length, in the part of the lattice with most.

    `profile` describes all directions but the vector's own; `own_row` says that the vector is in
    the lattice, not in a coset. `cell` is the variance of a unit cell of the coordinates: with
    it added to the squared radius, the ball's volume bounds its number of integer points.
    `looks` is log2 of the number of weights at which an accident would have been taken as a fit.
    """
    radius = length if length > 400 else math.log2(4.0**length + cell) / 2
    total, worst = 0.0, -np.inf
    for value in profile:
        total += value
    volume = 0.0
    for k in range(1, len(profile) + 1):
        volume += profile[k - 1]
        count = (
            log2_ball(k + own_row)
            + k * radius
            - volume
            + (radius - length - 1 if own_row else 0.0)
            + looks
        )
        if k < len(profile):
            gap = (total - volume) / (len(profile) - k) - volume / k
            count += min(0.0, _PART_RATE * gap - _PART_DISCOUNT - looks)
        worst = max(worst, count)
    return worst + _MARGIN


@kernel
def _without(profile: Line, index: int, length: float) -> Floats:
    """The profile of a lattice modulo a vector of this length, whose last coordinate is `index`."""
    rest = np.empty(len(profile) - 1)
    for k in range(len(rest)):
        rest[k] = profile[k + 1] if k >= index else profile[k] + (profile[index] - length) / index
    return rest


@kernel
def survey(profile: Line, lengths: Line, cell: float) -> tuple[Floats, int]:
    """For each k, the chance of the first k rows against the rest; and the shortest row.

    For k = 1 it is the shortest row that is judged, wherever it stands.
    """
    size, shortest = len(profile), 0
    chances = np.full(size + 1, np.inf)
    longest = lengths[0]
    for k in range(1, size):
        if lengths[k] < lengths[shortest]:
            shortest = k
        if k > 1 and longest < profile[k] + 1:
            chances[k] = log2_chance(profile[k:], longest, cell, True, 0.0)
        longest = max(longest, lengths[k])
    if size > 1:
        others = _without(profile, shortest, lengths[shortest])
        chances[1] = log2_chance(others, lengths[shortest], cell, True, 0.0)
    return chances, shortest


def significant_length(profile: Floats, cell: float, own_row: bool) -> float:
    """log2 of the greatest length at which a vector not yet in the basis would be significant."""
    low, high = float(profile.min()) - 40, float(profile.max()) + 4
    for _ in range(24):
        middle = (low + high) / 2
        if chance_outside(profile, middle, cell, own_row) < SIGNIFICANT:
            low = middle
        else:
            high = middle
    return low


def chance_outside(
    profile: Floats, length: float, cell: float, own_row: bool, looks: float = 0.0
) -> float:
    """As `log2_chance`, given the profile of a basis that the vector is no row of."""
    if own_row and len(profile) > 1:
        usable = np.flatnonzero(profile <= length + 0.01)  # longer rows are no part of it
        profile = _without(profile, usable[-1] if len(usable) else profile.argmin(), length)
    return float(log2_chance(profile, length, cell, own_row, looks))
