"""An exact quadratic form, and its reduction: floats choose the steps, integers take them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpz_mat

from exactfit.lattice import bkz, lll, triangular
from exactfit.lattice.certificate import factored, margin
from exactfit.lattice.integers import (
    ENTRY_WORK,
    longest,
    product,
    product_work,
    to_array,
    to_flint,
    whole,
)
from exactfit.lattice.limbs import Exponents
from exactfit.numbers.face_value import bit_lengths
from exactfit.numbers.matrix import Floats, Integers
from exactfit.runtime.effort import Effort

ASYMMETRY = 1e-5  # of a correlation; filters in single precision leave about 1e-7
WHOLE_LIMIT = 2.0**50  # below this, sums of whole floats are exact
_DELTA = 0.98  # below that of BKZ, so that a round after a tour finds nothing to swap
_PLACES = 200  # binary places kept of a Gram matrix whose diagonal is near 1
_SMALL_STEP = 2**20  # after multipliers up to this, the floats are still good enough for LLL
_WIDEST_GAP = 40  # LLL never swaps across a rise of so many bits, so wider ones are narrowed


def scaled(rows: Integers) -> tuple[Floats, Exponents]:
    """``[G | h]`` in floats, entry (i, j) in units of ``2^(exponents[i] + exponents[j])``."""
    exponents = (bit_lengths(rows.diagonal()) + 1) // 2
    last = (bit_lengths(rows[:, -1]) - exponents).max()
    exponents = np.append(exponents, max(last, 0))
    shifts = (exponents[:-1, None] + exponents).astype(object)
    rounded = ((rows << _PLACES + 1 >> shifts) + 1) >> 1
    return rounded.astype(float) * 2.0**-_PLACES, exponents


@dataclass(frozen=True)
class Form:
    """The value ``(x, 1) gram (x, 1)'`` of the unknowns ``(z, 1) = (x, 1) frame``."""

    gram: fmpz_mat
    frame: fmpz_mat
    effort: Effort  # which must afford each exact step

    @staticmethod
    def of(gram: Integers, effort: Effort) -> Form:
        effort.afford(2 * gram.size * ENTRY_WORK)
        frame = fmpz_mat(len(gram), len(gram))
        for i in range(len(gram)):
            frame[i, i] = 1
        return Form(to_flint(gram), frame, effort)

    @property
    def size(self) -> int:
        return int(self.gram.nrows()) - 1

    @property
    def origin(self) -> list[int]:
        """The unknowns at x = 0."""
        return [int(self.frame[self.size, j]) for j in range(self.frame.ncols() - 1)]

    @cached_property
    def steps(self) -> Integers:
        """How a unit of each coordinate changes the unknowns."""
        return to_array(self.frame)[:-1, :-1]

    @cached_property
    def entries(self) -> Integers:
        return to_array(self.gram)

    @cached_property
    def scaled(self) -> tuple[Floats, Exponents]:
        return scaled(self.entries[:-1])

    @property
    def step_work(self) -> float:
        """The nominal seconds that a change of coordinates takes: an empirical fit."""
        words = 1 + float(self.scaled[1].max()) / 64
        return 2e-4 + self.size**2 * (1.5e-6 + self.size * words**1.5 * 1e-9)

    def moved(self, change: Integers) -> Form:
        """In new coordinates: the rows of `change` are their unit steps, and last their origin."""
        bits = max(self.gram[i, i].bit_length() for i in range(self.size + 1))
        products = product_work(2 * change.size * self.size, bits, longest(change))
        self.effort.afford(3 * change.size * ENTRY_WORK + products)
        matrix = to_flint(change)
        return Form(matrix * self.gram * matrix.transpose(), matrix * self.frame, self.effort)

    def arranged(self, order: Sequence[int], origin: Sequence[int] | None = None) -> Form:
        """With only these coordinates left to vary, about a new origin."""
        change = np.eye(self.size + 1, dtype=int).astype(object)[[*order, self.size]]
        if origin is not None:
            change[-1, :-1] = origin
        return self.moved(change)

    def lower(self) -> Floats:
        """A triangular factor, scaled as `scaled` is, with the origin as its last row."""
        shift, definite = margin(self.size) / 16, False
        while not definite:
            mu, lengths, target, definite = factored(self.scaled[0], shift)
            shift *= 16
        return np.vstack([mu, target]) * np.sqrt(lengths)

    def reduced(self, free: int, effort: Effort, block_size: int = 0) -> Form:
        """The first `free` steps LLL-reduced, and the others and the origin reduced against them.

        With a `block_size`, BKZ follows. A round gains some 20 bits, so any conditioning yields.
        """
        form = self
        for turn in range(20 + int(self.scaled[1].max()) // 4 if free else 0):
            change, settled = form._round(free, effort, block_size if turn < 2 else 0)
            effort.spend(form.step_work)
            form = form if change is None else form.moved(change)
            if settled or (turn and effort.is_spent):
                break
        return form

    def _round(self, free: int, effort: Effort, block_size: int) -> tuple[Integers | None, bool]:
        """One change of coordinates, and whether it is the last that is needed."""
        effort.afford(self.size**2 * ENTRY_WORK)
        lower, exponents = np.ascontiguousarray(self.lower()[:, :free]), self.scaled[1]
        multipliers = triangular.size_reduce(lower, exponents)
        if not np.isfinite(multipliers).all():
            return None, True
        change = np.eye(self.size + 1, dtype=int).astype(object)
        change[:, :free] = whole(multipliers, exponents[:, None] - exponents[:free])
        sizes = np.abs(change).max(axis=1)
        fall = (np.maximum.accumulate(exponents[:free]) - exponents[:free]).max()
        if sizes[:free].max() > _SMALL_STEP or fall >= _SMALL_STEP.bit_length():
            # Short steps go first: behind long ones, their coefficients drown in rounding.
            change[:free] = change[np.argsort(exponents[:free], kind="stable")]
            return change, False
        levels, places = np.unique(exponents[:free], return_inverse=True)
        narrowed = np.cumsum(np.minimum(np.diff(levels, prepend=levels[0]), _WIDEST_GAP))[places]
        done = bkz.reduce(lower, narrowed, 0, free, bkz.Strength(_DELTA, 0, block_size), effort)
        effort.spend(done.work)
        if done.swaps and done.health != lll.BROKEN:
            transform = done.transform.astype(np.int64).astype(object)
            change[:free] = product(transform, change[:free], effort)
            return change, False
        if np.count_nonzero(multipliers) == free:
            return None, True
        return change, sizes.max() <= _SMALL_STEP
