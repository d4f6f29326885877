"""Two ways to make ``|X b| = m`` linear: unknown signs for real X, and products for complex X."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from exactfit.errors import InputError
from exactfit.model.box import Box
from exactfit.model.posing import pose
from exactfit.model.prior import Prior
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers import arithmetic, limits
from exactfit.numbers.arithmetic import exact_table, product, take
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Data, RationalMatrix
from exactfit.numbers.stacking import hstack
from exactfit.rewrites.alphabet import first_positions

Accept: TypeAlias = Callable[[Vector], bool]

MAX_PRODUCTS = 2_000_000  # rows times pairs of columns
_MAX_SIGNS, _SPARE_SIGNS = 256, 64  # rows in the lattice: at most, and beyond two for each unknown


def with_signs(X: Data, m: Data, prior: Prior) -> Iterator[tuple[Problem, bool]]:
    """``X b - m s = 0`` on more and more rows, whose signs s follow b as further unknowns.

    `prior` must hold -b if it holds b. The first sign is fixed, which picks one of the two.
    With each problem comes whether it is the last.
    """
    rows, p = X.real.shape
    sizes, radii = arithmetic.sizes(m)[:, 0], arithmetic.radii(m)[:, 0]
    signed = sizes > radii  # the other rows say only that X b is about zero
    m = product(m, exact_table(signed.astype(int)[:, None].tolist()))
    m = arithmetic.widened(m, extra=np.where(signed, 0, sizes + radii)[:, None])
    precision = [log2(size) - log2(radius) for size, radius in zip(sizes, radii, strict=True)]
    order = np.argsort(-np.where(signed, np.round(np.array(precision) / 8), -np.inf), kind="stable")
    both = pose(X, hstack([m, product(m, exact_table([[-1]]))])).equations
    most, count = min(rows, 2 * p + _SPARE_SIGNS, _MAX_SIGNS), 1
    while True:
        used, unused = order[:count], order[count:]

        def accept(vector: Vector, unused: np.ndarray = unused) -> bool:
            b, q = Vector.of(vector.numerators[:p], vector.denominator), vector.denominator
            if any(abs(sign) * (prior.denominator or 1) != q for sign in vector.numerators[p:]):
                return False
            if not prior.admits(b) or (not signed.any() and b.numerators < (0,) * p):
                return False
            return (
                not len(unused) or (both.misfit(*b, 0).fits | both.misfit(*b, 1).fits)[unused].all()
            )

        yield (
            _signed_rows(take(X, used), take(m, used), signed[used], prior, accept),
            count == most,
        )
        if count == most:
            return
        count = min(2 * count, most)


def _signed_rows(X: Data, m: Data, signed: np.ndarray, prior: Prior, accept: Accept) -> Problem:
    p, free, q = X.real.shape[1], np.flatnonzero(signed)[1:], prior.denominator or 1
    fixed = np.ones(len(signed), int)
    fixed[free] = 0
    y = product(m, exact_table(fixed[:, None].tolist()))
    if not len(free):
        return replace(pose(X, y), prior=replace(prior, accept=accept))
    # On a grid of step 1 / q, a sign is one step.
    steps = exact_table((-q * np.eye(len(signed), dtype=object)[:, free]).tolist())
    signs = product(take(m, columns=[0] * len(free)), steps)
    low = (prior.bounds.low or (None,) * p) + (Fraction(-1, q),) * len(free)
    high = (prior.bounds.high or (None,) * p) + (Fraction(1, q),) * len(free)
    # The signs take the whole denominator; `accept` still holds b to the largest.
    largest = None if prior.denominator else prior.max_denominator
    prior = replace(prior, max_denominator=largest, bounds=Box(low, high), accept=accept)
    return replace(pose(hstack([X, signs]), y), prior=prior)


def pairs(p: int) -> list[tuple[int, int]]:
    return [(i, j) for i in range(p) for j in range(i, p)]


def count_pairs(X: Data) -> int:
    """How many products of coefficients there are. Refuses too many."""
    rows, p = X.real.shape
    count = p * (p + 1) // 2
    if count > limits.MAX_DENSE_COLUMNS or rows * count > MAX_PRODUCTS:
        raise InputError(
            f"X is complex, with {count:,} pairs of columns in each of {rows:,} rows; the limits"
            f" are {limits.MAX_DENSE_COLUMNS:,} pairs, and {MAX_PRODUCTS:,} over all rows"
        )
    return count


def squared(X: Data, m: Data) -> tuple[Data, Data]:
    """``|X b|^2 = m^2``, as equations for the products of the `pairs` of coefficients."""
    left, right = np.array(pairs(X.real.shape[1])).T
    X = Data(*arithmetic.parts(X))  # type: ignore[arg-type]
    twice = product(take(X, columns=right), exact_table([(1 + (left != right)).tolist()]))
    ball = m.real.rational()
    size = np.abs(ball.numerators)
    low, high = np.maximum(size - ball.radii, 0) ** 2, (size + ball.radii) ** 2
    # Two more bits make the roundoff of a sum of all products cover that of the squared sum.
    squares = RationalMatrix(
        high + low, 2 * ball.denominators**2, high - low, ball.log2_roundoff + 2
    )
    return arithmetic.inner_product(take(X, columns=left), twice), Data(squares)


def square_root(products: Vector, p: int) -> Vector | None:
    """A rational vector whose pairs have these products, if there is one."""
    entries, q = dict(zip(pairs(p), products.numerators, strict=True)), products.denominator
    pivot = next((i for i in range(p) if entries[i, i]), 0)
    root = math.isqrt(max(0, entries[pivot, pivot] * q))
    row = [entries[min(pivot, j), max(pivot, j)] for j in range(p)]
    b = Vector.of(row, root or 1)
    top, square = b.numerators, b.denominator**2
    return b if all(top[i] * top[j] * q == v * square for (i, j), v in entries.items()) else None


def product_box(prior: Prior, p: int) -> Prior:
    """A box that holds the products of the allowed coefficients."""
    q, largest = prior.denominator, prior.max_denominator
    unbounded = Prior(q and q * q, largest and largest * largest)
    if not prior.bounds.is_closed:
        return unbounded
    ends = [
        (low or Fraction(0), high or Fraction(0))
        for low, high in zip(prior.bounds.low, prior.bounds.high, strict=True)
    ]
    corners = {(i, j): [a * b for a in ends[i] for b in ends[j]] for i, j in pairs(p)}
    low = tuple(max(min(c), Fraction(0)) if i == j else min(c) for (i, j), c in corners.items())
    return replace(unbounded, bounds=Box(low, tuple(map(max, corners.values()))))


def item_factors(
    coordinates: dict[Any, Any], table: dict[Any, Any], p: int, count: int
) -> list[list[int]]:
    """The choices of items whose products, which `table` lists, are these coordinates."""
    pivot = next((i for i in range(p) if any(coordinates[i, i])), 0)
    found = []
    for own in (k for k in range(count) if table[k, k] == coordinates[pivot, pivot]):
        partners = first_positions([table[own, k] for k in range(count)])
        if not any(coordinates[pivot, pivot]):
            partners = {coordinates[pivot, pivot]: own}
        chosen = [partners.get(coordinates[min(pivot, j), max(pivot, j)], own) for j in range(p)]
        if all(table[chosen[i], chosen[j]] == wanted for (i, j), wanted in coordinates.items()):
            found.append(chosen)
    return found
