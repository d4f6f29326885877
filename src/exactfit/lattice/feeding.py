"""The usual course of feeding, in one kernel: many steps of new digits and LLL on a whole basis.

`Basis` can take the same steps one at a time, but then a solve of one row with 10 to 100 unknowns
was measured to take 1.1 to 2.1 times as long.
"""

import math

import numpy as np

from exactfit.lattice import lll
from exactfit.lattice.bit_planes import read
from exactfit.lattice.enumeration import log2_ball
from exactfit.lattice.limbs import (
    Exponents,
    Limbs,
    add_multiples,
    append_digits,
    approximate,
    multiply,
)
from exactfit.lattice.lll import reduce, transform
from exactfit.lattice.triangular import factor, nearest_planes, segments
from exactfit.numbers.matrix import Floats
from exactfit.runtime.compiling import BitPlanes, Line, kernel, subroutine

# One row of the history for each step.
BITS, SWAPS, VOLUME, SHORTEST = range(4)
_MAX_STEPS, _MAX_ENTRIES = 128, 10_000_000  # per call, after which the caller gets a turn
_STRIKING = -5.0  # log2 of the expected number of vectors as short as one worth a look
# A size-reduced row exceeds the highest of the profile by at most sqrt(rank / 4 + 1): under 4 bits.
LONGEST_ROW = 4
RESOLVED_BITS = 42  # that one float factor can take off a row: 53, less 11 for its rounding
# Empirical, in bits: the room for a step on a whole basis and in windows, and the range of a step.
_WHOLE_ROOM, _WHOLE_FALL, _WINDOW_ROOM, _LEAST_STEP, _MOST_STEP = 33, 1.3, 44, 3.0, 30.0


@kernel
def safe_step(fall: float, is_whole: bool) -> int:
    """The most bits to feed at once, so that float64 still resolves the shortest direction.

    `fall` is that of the profile. LLL on a whole basis spends it twice, once in its transform.
    """
    room = _WHOLE_ROOM - _WHOLE_FALL * fall if is_whole else _WINDOW_ROOM - fall
    return int(max(_LEAST_STEP, min(room, _MOST_STEP)))


@subroutine
def _is_striking(length: float, size: int, volume: float, cell: float) -> bool:
    radius = length if length > 400 else math.log2(4.0**length + cell) / 2
    return log2_ball(size) + size * radius - volume < _STRIKING


@kernel
def feed_steps(
    active: Limbs,
    passive: Limbs,
    digits: BitPlanes,
    positions: Exponents,
    goals: Exponents,
    stride: int,
    weights: Line,
    fall: float,
    cell: float,
) -> tuple[Limbs, Limbs, Floats, Floats, bool]:
    """Feed `positions` down towards `goals`, in place, until a strikingly short vector shows.

    No step takes more than `stride` bits.

    `active` is the basis, less its last row if that is too long to take part in swaps. `passive`
    holds that row and the targets, which are only size-reduced. Returns both, the profile of
    `active`, the history, and whether all went smoothly: if not, the rows are exact but unreduced.
    """
    size, rank = len(active), len(weights) - len(positions)
    history, shifts, profile = np.empty((_MAX_STEPS, 4)), np.empty_like(goals), np.empty(size)
    for step in range(_MAX_STEPS):
        bits, left, safe = 0, 0, min(stride, safe_step(fall, True))
        for j in range(len(goals)):
            shifts[j] = min(positions[j] - goals[j], safe)
            positions[j] -= shifts[j]
            bits, left = max(bits, shifts[j]), max(left, positions[j] - goals[j])
        fresh = read(digits, positions, shifts, False)
        active = append_digits(active, fresh, shifts, rank, size)
        passive = append_digits(passive, fresh, shifts, rank, rank - size)
        floats, exponents, lengths = approximate(active, weights)
        lower, profile = factor(floats, exponents, lengths, floats[:0])
        table, squares, swaps, health = reduce(lower, exponents, 0, size, lll.WEAK, 0)
        change, health = transform(table, health)
        smooth = health == lll.SOUND
        if health != lll.BROKEN:
            active = multiply(change, active)
        floats, exponents, lengths = approximate(active, weights)
        first, volume, highest, shortest, longest = profile[0], 0.0, -np.inf, np.inf, -np.inf
        for k in range(size):
            profile[k] = first + math.log2(squares[k]) / 2
            volume, highest = volume + profile[k], max(highest, profile[k])
            shortest, longest = min(shortest, lengths[k]), max(longest, lengths[k])
        cuts, fall = segments(profile)
        smooth &= longest < highest + LONGEST_ROW and len(cuts) == 2
        # Beside a row that is too long, only a dependency can show, and that can wait a while.
        pause = _is_striking(shortest + (size < rank), size, volume, cell)
        if len(passive) and smooth:
            others, outer, before = approximate(passive, weights)
            lower, profile = factor(floats, exponents, lengths, others)
            multipliers = nearest_planes(lower[size:], outer, lower[:size], exponents, False)
            for i in range(len(passive)):
                for k in range(size):
                    smooth &= abs(multipliers[i, k]) < 2.0**900
            if smooth:
                passive = add_multiples(passive, multipliers, outer, exponents, active)
                after = approximate(passive, weights)[2]
                shortest = -np.inf
                for i in range(len(passive)):
                    smooth &= before[i] - after[i] < RESOLVED_BITS
                    shortest = max(shortest, after[i])
                if size < rank:
                    pause |= after[0] < highest + 2 * LONGEST_ROW
                    volume += after[0]
                    shortest = min(lengths[0], shortest)
                else:
                    pause |= _is_striking(shortest, size, volume, cell)
        history[step, BITS], history[step, SWAPS] = bits, swaps
        history[step, VOLUME], history[step, SHORTEST] = volume, shortest
        if pause or not smooth or left == 0 or step * (active.size + passive.size) > _MAX_ENTRIES:
            break
    return active, passive, profile, history[: step + 1], smooth
