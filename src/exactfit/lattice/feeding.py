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
from exactfit.runtime.compiling import BitPlanes, Line, kernel

# One row of the history for each step.
BITS, SWAPS, VOLUME, SHORTEST = range(4)
# The caller gets a turn after so many steps, or passes over so many entries in steps and swaps.
_MAX_STEPS, _MAX_ENTRIES = 128, 10_000_000
_SWAP_SHARE = 0.05  # of a pass over one row, which takes a product
STRIKING = -5.0  # log2 of the expected number of vectors as short as one worth a look
# A size-reduced row exceeds the highest of the profile by at most sqrt(rank / 4 + 1): under 4 bits.
LONGEST_ROW = 4
RESOLVED_BITS = 42  # that one float factor can take off a row: 53, less 11 for its rounding
# Empirical, in bits: the room for a step and the fall together, and the range of a step.
_ROOM, _LEAST_STEP, _MOST_STEP = 44, 3.0, 30.0
_WELL_CONDITIONED, _ROW_BITS = 128, 0.1  # past so many rows, each takes so much of the room
_STRONG_FALL = 14  # from which feeding turns to strong LLL


@kernel
def safe_step(fall: float, size: int) -> int:
    """The most bits to feed at once, so that float64 still resolves the shortest direction.

    `size` is the number of rows that one LLL takes.
    """
    room = _ROOM - fall - max(0, size - _WELL_CONDITIONED) * _ROW_BITS
    return int(max(_LEAST_STEP, min(room, _MOST_STEP)))


@kernel
def delta(fall: float) -> float:
    """Weak reduction is quicker, but steepens the profile, which leaves less room for a step."""
    return lll.WEAK if fall < _STRONG_FALL else lll.STRONG


@kernel
def log2_expected(length: float, size: int, volume: float, cell: float) -> float:
    """How many vectors as short as 2^length a lattice of this rank and log2 volume should have."""
    radius = length if length > 400 else math.log2(4.0**length + cell) / 2
    return log2_ball(size) + size * radius - volume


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
    multipliers: int,
) -> tuple[Limbs, Limbs, Floats, Floats, bool]:
    """Feed `positions` down towards `goals`, in place, until a strikingly short vector shows.

    No step takes more than `stride` bits. `multipliers` is as in `Basis`.

    `active` is the basis, less its last row if that is too long to take part in swaps. `passive`
    holds that row and the targets, which are only size-reduced. Returns both, the profile of
    `active`, the history, and whether all went smoothly: if not, the rows are exact but unreduced.
    """
    size, rank = len(active), len(weights) - len(positions)
    history, shifts, profile = np.empty((_MAX_STEPS, 4)), np.empty_like(goals), np.empty(size)
    entries = 0.0
    for step in range(_MAX_STEPS):
        bits, left, safe = 0, 0, min(stride, safe_step(fall, size))
        for j in range(len(goals)):
            shifts[j] = min(positions[j] - goals[j], safe)
            positions[j] -= shifts[j]
            bits, left = max(bits, shifts[j]), max(left, positions[j] - goals[j])
        fresh = read(digits, positions, shifts, False)
        active = append_digits(active, fresh, shifts, rank, size, multipliers)
        if len(passive):
            passive = append_digits(passive, fresh, shifts, rank, rank - size, multipliers)
        floats, exponents, lengths = approximate(active, weights)
        lower, profile = factor(floats, exponents, lengths, floats[:0])
        blur = lengths.max()
        table, squares, swaps, health = reduce(lower, exponents, 0, size, delta(fall), 0)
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
        is_split = len(cuts) > 2
        is_resolved = not is_split or (blur - profile.min() < RESOLVED_BITS and not len(passive))
        smooth &= longest < highest + LONGEST_ROW and is_resolved
        # Beside a row that is too long, only a dependency can show, and that can wait a while.
        pause = log2_expected(shortest + (size < rank), size, volume, cell) < STRIKING
        if len(passive) and smooth:
            others, outer, before = approximate(passive, weights)
            lower, profile = factor(floats, exponents, lengths, others)
            multiples = nearest_planes(lower[size:], outer, lower[:size], exponents, False)
            for i in range(len(passive)):
                for k in range(size):
                    smooth &= abs(multiples[i, k]) < 2.0**900
            if smooth:
                passive = add_multiples(passive, multiples, outer, exponents, active)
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
                    pause |= log2_expected(shortest, size, volume, cell) < STRIKING
        history[step, BITS], history[step, SWAPS] = bits, swaps
        history[step, VOLUME], history[step, SHORTEST] = volume, shortest
        entries += active.size + passive.size + _SWAP_SHARE * swaps * size
        if pause or is_split or not smooth or left == 0 or entries > _MAX_ENTRIES:
            break
    return active, passive, profile, history[: step + 1], smooth
