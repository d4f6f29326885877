"""Long entries: feed a short surrogate of the basis, and touch the full-length rows rarely.

This is Lehmer's idea, and that of multilevel PSLQ. The steps that a reduced basis takes depend only
on its leading bits, and on what its rows make of the digits to come. So one product gives those
residuals, a surrogate ``[leading bits | residuals | I]`` is fed with them, and a second product
applies the transform that its last columns have recorded. A surrogate that grows long gets a
surrogate of its own, so that the cost is about that of FLINT's products at each level.
"""

import math
from contextlib import suppress
from copy import copy
from typing import NamedTuple

import numpy as np

from exactfit.lattice import bit_planes, feeding, integers, limbs, lll, triangular
from exactfit.lattice.basis import Basis
from exactfit.lattice.limbs import LIMB_BITS, Exponents, Limbs
from exactfit.numbers.matrix import Floats, Integers
from exactfit.runtime.compiling import BitPlanes

_KEPT_BITS = 16  # below the lowest of the profile, and as many more as it falls
_LEAD_BITS = 64  # by which a row that is too long for swaps is to stay so in the surrogate
_LEAST_CUT = 150  # bits, below which no leap pays
# The rest are empirical. A surrogate grows by at least this share of the bits that were cut off.
_LONG_SHARE = 0.1
_SPARE_BITS = 42  # that its two copies of every row lose to whole limbs
# Nominal seconds. A step, for each limb of an entry, and for each row that goes into it.
_LIMB_WORK, _FLOP_WORK = 1.5e-9, 2e-11
# A leap, each entry and each limb that it converts, and the least that FLINT takes for a term.
_LEAP_WORK, _ENTRY_WORK, _CONVERSION_WORK, _TERM_WORK = 5e-4, 5e-6, 3e-8, 2e-8
_SLICE = 0.3  # the most work in one call of FLINT
# The caller is shown a vector once 2^_SHOWN as short are expected. Until then a striking one is
# followed in steps of so many bits over all columns, which cannot jump over a significant one.
_SHOWN, _CAREFUL_BITS = -18.0, 8


class _Leap(NamedTuple):
    cuts: Exponents  # for each row, the bits that the surrogate leaves off its entries
    bits: Exponents  # for each column, the bits to be fed


class _Overtaken(Exception):
    """A row that was cut by more than others went into them, so the transform is not whole."""


def feed(basis: Basis, goals: Exponents, cell: float, stride: int = 64) -> Floats:
    """As `Basis.feed`, in one leap where that saves work."""
    if stride >= basis.safe_step and (leap := _plan(basis, goals, cell)):
        with suppress(_Overtaken):
            return _leap(basis, leap, cell)
    return basis.feed(goals, cell, stride)


def _leap(basis: Basis, leap: _Leap, cell: float) -> Floats:
    """Feed a surrogate, and then take all its steps at once."""
    exact, short = _LongRows(basis, leap), copy(basis)
    rank, columns = basis.rank, len(basis.weights)
    rows, short.planes = exact.surrogate()
    short.positions, short.multipliers = leap.bits, columns
    short.profile = basis.profile - leap.cuts[:rank]
    short.set_rows(rows)
    history = _follow(short, cell * 0.25 ** leap.cuts[0])
    bits = leap.bits - short.positions
    basis.set_rows(exact.transformed(short.rows[:, :, columns : columns + rank], bits))
    basis.positions = basis.positions - bits
    basis.reduce(lll.WEAK, settle=False)
    history[:, feeding.VOLUME] += leap.cuts[:rank].sum()
    history[:, feeding.SHORTEST] += leap.cuts[-1 if len(rows) > rank else 0]
    return history


def _plan(basis: Basis, goals: Exponents, cell: float) -> _Leap | None:
    """A leap towards the goals, if it would save work."""
    if basis.rows.shape[1] * LIMB_BITS < _LEAST_CUT:
        return None
    (size, rarity), left = _survey(basis, cell), basis.positions - goals
    cut = int(basis.profile.min() - math.log2(basis.weights.max()) - basis.fall - _KEPT_BITS)
    if cut < _LEAST_CUT or size < basis.rank - 1 or rarity < _SHOWN:
        return None
    # A leap costs about the same for any growth of the surrogate, and each step more for more.
    steps_per_bit = size / (max(1, int(np.count_nonzero(left))) * basis.safe_step)
    bit_work = basis.floats.size * (_LIMB_WORK + _FLOP_WORK * size) / LIMB_BITS
    terms = 2 * len(basis.rows) * basis.rank**2
    overhead = _conversion_work(basis) + _product_work(terms, 0, cut)
    best = max(math.sqrt(overhead / (steps_per_bit * bit_work)), _LONG_SHARE * cut)
    bits = np.minimum(left, int(min(best, cut / 2) * steps_per_bit * basis.safe_step))
    steps, growth = bits.max() / basis.safe_step, bits.sum() / size
    if steps * bit_work * (cut - growth - _SPARE_BITS) < overhead:
        return None
    cuts = np.full(len(basis.rows), cut)
    if size < len(cuts):  # rows that are only size-reduced need be so only to their leading bits
        lead = basis.lengths[size:].min() - basis.profile[:size].max() - growth
        cuts[size:] += max(0, int(lead) - _LEAD_BITS)
    return _Leap(cuts, bits)


def _product_work(terms: int, bits: float, other_bits: float) -> float:
    return terms * _TERM_WORK + integers.product_work(terms, bits, other_bits)


def _conversion_work(basis: Basis) -> float:
    return _LEAP_WORK + basis.floats.size * _ENTRY_WORK + basis.rows.size * _CONVERSION_WORK


def _survey(basis: Basis, cell: float) -> tuple[int, float]:
    """How many rows take part in swaps; `log2_expected` for the shortest, or for the targets."""
    size, lengths = int(triangular.segments(basis.profile)[0][1]), basis.lengths
    shortest = min(lengths[:size].min(), max(lengths[basis.rank :], default=math.inf))
    return size, feeding.log2_expected(shortest, size, basis.profile[:size].sum(), cell)


def _follow(surrogate: Basis, cell: float) -> Floats:
    """Feed until the digits end or some vectors are too short for an accident."""
    histories, careful = [], max(1, _CAREFUL_BITS // len(surrogate.positions))
    size, rarity = _survey(surrogate, cell)
    while True:
        bits = careful if rarity < feeding.STRIKING else surrogate.positions
        histories.append(feed(surrogate, np.maximum(surrogate.positions - bits, 0), cell))
        before, (size, rarity) = size, _survey(surrogate, cell)
        if not surrogate.positions.any() or rarity < _SHOWN or size < before:
            return np.vstack(histories)


class _LongRows:
    """The rows of a basis as Python ints, for the two ends of a leap."""

    def __init__(self, basis: Basis, leap: _Leap) -> None:
        basis.effort.spend(_conversion_work(basis))
        self._basis, self._residuals = basis, slice(basis.rank, len(basis.weights))
        self._cuts, self._bits = leap.cuts.astype(object)[:, None], leap.bits
        columns = max(len(basis.weights), basis.multipliers + basis.rank)
        self._rows = limbs.to_integers(basis.rows[:, :, :columns])
        self._at_end = self._fed(leap.bits)

    def surrogate(self) -> tuple[Limbs, BitPlanes]:
        """Its rows, and its planes, on which it starts at the positions `_Leap.bits`."""
        rank, residuals = self._basis.rank, self._at_end >> self._cuts
        leading = self._rows[:, :rank] >> self._cuts, residuals >> self._bits.astype(object)
        rows = np.hstack([*leading, np.eye(len(residuals), rank, dtype=int).astype(object)])
        return _to_limbs(rows), bit_planes.from_integers(residuals)[0]

    def transformed(self, recorded: Limbs, bits: Exponents) -> Limbs:
        """The rows after so many more bits, and after the transform that a surrogate recorded."""
        rank, rows, transform = self._basis.rank, self._rows.copy(), limbs.to_integers(recorded)
        gaps = self._cuts - self._cuts[:rank].T
        if transform[gaps < 0].any():
            raise _Overtaken
        rows[:, self._residuals] = self._at_end if (bits == self._bits).all() else self._fed(bits)
        moved = self._product(transform << np.maximum(gaps, 0), rows[:rank])
        moved[rank:] += rows[rank:]
        return _to_limbs(moved)

    def _fed(self, bits: Exponents) -> Integers:
        """The residuals after so many more bits of each column."""
        basis, rank, first = self._basis, self._basis.rank, self._basis.multipliers
        digits = bit_planes.read_long(basis.planes, basis.positions - bits, bits)
        residuals: Integers = self._rows[:, self._residuals] << bits.astype(object)
        residuals += self._product(self._rows[:, first : first + rank], digits[:rank])
        residuals[rank:] += digits[rank:]
        return residuals

    def _product(self, left: Integers, right: Integers) -> Integers:
        """``left @ right``, in slices between which the deadline is checked."""
        longest = integers.longest(left[0]), integers.longest(right[0])
        work = _product_work(len(left) * right.size, *longest)
        slices, factor, parts = min(len(left), int(work / _SLICE) + 1), integers.to_flint(right), []
        for rows in np.array_split(left, slices):
            parts.append(integers.to_array(integers.to_flint(rows) * factor))
            self._basis.effort.spend(work / slices)
        return np.vstack(parts)


def _to_limbs(rows: Integers) -> Limbs:
    return limbs.from_bytes(bit_planes.from_integers(rows)[0])
