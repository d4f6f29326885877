"""An exact quadratic form, and its reduction: floats choose the steps, integers take them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpz_mat, nmod_mat

from exactfit.lattice import lll, triangular
from exactfit.lattice.bkz import improve_row
from exactfit.lattice.closest.budget import Budget
from exactfit.lattice.closest.kernels import factor_form, margin
from exactfit.lattice.enumeration import NODE_WORK
from exactfit.lattice.limbs import Exponents
from exactfit.numbers.matrix import Floats, Integers
from exactfit.runtime.simd import padded

_PRIME = 2**61 - 1
_PLACES = 200  # binary places kept of a Gram matrix whose diagonal is near 1
_SMALL_STEP = 2**20  # after multipliers up to this, the floats are still good enough for LLL
_WIDEST_GAP = 40  # LLL never swaps across a rise of so many bits, so wider ones are narrowed

_bit_lengths: Any = np.frompyfunc(int.bit_length, 1, 1)


def to_array(matrix: fmpz_mat) -> Integers:
    return np.array([*map(int, matrix.entries())], object).reshape(matrix.nrows(), matrix.ncols())


def to_flint(array: Any) -> fmpz_mat:
    return fmpz_mat(array.shape[0], array.shape[1], array.ravel().tolist())


def solve_exactly(matrix: Integers, right: fmpz_mat) -> tuple[fmpz_mat, int]:
    """``matrix^-1 right`` as numerators over a positive denominator."""
    solution: Any = to_flint(matrix).solve(right)
    numerators, denominator = solution.numer_denom()
    return numerators, int(denominator)


def whole(values: Floats, exponents: Any = 0) -> Integers:
    """``values * 2^exponents`` as Python ints, rounded down."""
    mantissas, own = np.frexp(values)
    shifts = np.where(values == 0, 0, own + np.asarray(exponents, np.int64) - 53)
    digits = np.ldexp(mantissas, 53).astype(np.int64) >> np.clip(-shifts, 0, 63)
    return digits.astype(object) << np.maximum(shifts, 0).astype(object)


def to_float(value: int, exponent: int = 0) -> float:
    """``value * 2^exponent``, or an infinity."""
    spare = max(0, value.bit_length() - 64)
    try:
        return math.ldexp(value >> spare, exponent + spare)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def is_regular(matrix: Integers) -> bool:
    """True proves that a square matrix has an inverse. False errs about once in 2^61."""
    return bool(nmod_mat(to_flint(matrix), _PRIME).rank() == len(matrix))


def factored(unit: Floats, shift: float) -> tuple[Floats, Floats, Floats, bool]:
    """`factor_form` for the rows ``[G | h]``, with mu as a unit triangle."""
    size = len(unit)
    gram = np.zeros((size, padded(size + 1)))
    gram[:, : size + 1] = unit
    mu, lengths, target, definite = factor_form(gram, size, shift)
    return np.tril(mu[:, :size], -1) + np.eye(size), lengths, target, definite


@dataclass(frozen=True)
class Form:
    """The value ``(x, 1) gram (x, 1)'`` of the unknowns ``(z, 1) = (x, 1) frame``."""

    gram: fmpz_mat
    frame: fmpz_mat

    @staticmethod
    def of(gram: Integers) -> Form:
        return Form(to_flint(gram), to_flint(np.eye(len(gram), dtype=int)))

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
        """``[G | h]`` in floats, entry (i, j) in units of ``2^(exponents[i] + exponents[j])``."""
        rows = self.entries[:-1]
        exponents = (_bit_lengths(rows.diagonal()).astype(np.int64) + 1) // 2
        last = (_bit_lengths(rows[:, -1]).astype(np.int64) - exponents).max()
        exponents = np.append(exponents, max(last, 0))
        shifts = (exponents[:-1, None] + exponents).astype(object)
        rounded = ((rows << _PLACES + 1 >> shifts) + 1) >> 1
        return rounded.astype(float) * 2.0**-_PLACES, exponents

    @property
    def step_work(self) -> float:
        """The nominal seconds that a change of coordinates takes."""
        words = 1 + float(self.scaled[1].max()) / 64
        return 2e-4 + self.size**2 * (1.5e-6 + self.size * words**1.5 * 1e-9)

    def moved(self, change: Any) -> Form:
        """In new coordinates: the rows of `change` are their unit steps, and last their origin."""
        matrix = to_flint(change)
        return Form(matrix * self.gram * matrix.transpose(), matrix * self.frame)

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

    def reduced(self, free: int, budget: Budget, block_size: int = 0) -> Form:
        """The first `free` steps LLL-reduced, and the others and the origin reduced against them.

        With a `block_size`, BKZ follows. A round gains some 20 bits, so any conditioning yields.
        """
        form = self
        for turn in range(20 + int(self.scaled[1].max()) // 4 if free else 0):
            change, settled = form._round(free, budget, block_size if turn < 2 else 0)
            budget.spend(form.step_work)
            form = form if change is None else form.moved(change)
            if settled or (turn and budget.is_spent):
                break
        return form

    def _round(self, free: int, budget: Budget, block_size: int) -> tuple[Integers | None, bool]:
        """One change of coordinates, and whether it is the last that is needed."""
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
        transform = _reduce_block(lower, exponents[:free], budget, block_size)
        if transform is not None:
            change[:free] = to_array(to_flint(transform) * to_flint(change[:free]))
        elif np.count_nonzero(multipliers) == free:
            return None, True
        return change, transform is None and sizes.max() <= _SMALL_STEP


def _reduce_block(lower: Floats, exponents: Exponents, budget: Budget, block_size: int) -> Any:
    """The transform that reduces the first rows of a factor; None if there is nothing to gain."""
    size = len(exponents)
    levels, places = np.unique(exponents, return_inverse=True)
    narrowed = np.cumsum(np.minimum(np.diff(levels, prepend=levels[0]), _WIDEST_GAP))[places]
    table, lengths = lll.open_block(lower, narrowed, 0, size)
    swaps, health = lll.reduce_block(table, lengths, 0.98, 0)
    for first in range(size - 1 if block_size else 0):
        if health == lll.SOUND and not budget.is_spent:
            more, nodes, health = improve_row(table, lengths, first, block_size)
            swaps += more
            budget.spend(nodes * NODE_WORK)
    budget.spend(swaps * (size + 16) * 1e-9)
    transform, finite = lll.transform(table)
    return transform.astype(np.int64) if swaps and finite and health != lll.BROKEN else None
