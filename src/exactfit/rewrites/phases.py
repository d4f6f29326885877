"""Searches for b from ``|X b|``, and the way back from their unknowns to b."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product as choices
from typing import Any, TypeAlias

import numpy as np

from exactfit.errors import InputError
from exactfit.evidence.agreement import Agreement, agreement
from exactfit.evidence.findings import TIMEOUT, Findings, Proof
from exactfit.evidence.rewrite import Encoding, Rewrite
from exactfit.model.box import Box
from exactfit.model.posing import pose
from exactfit.model.prior import Prior, simplest_first
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.arithmetic import exact_table, product, take
from exactfit.numbers.matrix import Data
from exactfit.results.notes import Note, note
from exactfit.rewrites.alphabet import Alphabet, box_of, first_positions
from exactfit.rewrites.generators import generating_set
from exactfit.rewrites.magnitudes import (
    count_pairs,
    item_factors,
    pairs,
    product_box,
    square_root,
    squared,
    with_signs,
)
from exactfit.routes.elimination import is_out_of_reach
from exactfit.routes.reduction.stages import MAX_RANK
from exactfit.routes.table import attempt, investigate
from exactfit.runtime.effort import Effort

# The coefficients that a vector stands for, with the sign that is reported; None if not allowed.
Decode: TypeAlias = Callable[[Vector], Sequence[Any] | None]

_FEW_VECTORS = 4096  # up to so many, trying them all takes under a second
_FIRST_ROWS = slice(4)  # which show how many digits the products have
_MAX_ITEMS = 64  # of an alphabet for complex X, since all their products need generators
# Nominal seconds to set up a row of real X, an entry of it, and a product of two complex entries;
# measured on doubles.
_ROW_WORK, _ENTRY_WORK, _PRODUCT_WORK = 3e-5, 2e-7, 4e-6


class _UpToSign(Encoding):
    def __init__(self, problem: Problem, asked: Problem, decode: Decode) -> None:
        own = replace(
            asked, equations=problem.equations, prior=problem.prior, samples=problem.samples
        )
        super().__init__(own, asked)
        self._decode = decode

    def values(self, vector: Vector) -> tuple[Any, ...]:
        return tuple(self._decode(vector) or ())

    def relations(self, relations: Sequence[Vector]) -> tuple[tuple[int, ...], ...]:
        return ()

    def notes(self, notes: list[Note], candidates: Sequence[Vector]) -> list[Note]:
        return super().notes(notes, candidates) + [note("up_to_sign")] * bool(candidates)


class _Signed(_UpToSign):
    """The unknowns are the coefficients of X's columns, and then the signs of some rows."""

    def __init__(self, problem: Problem, asked: Problem, decode: Decode, X: Data, m: Data) -> None:
        super().__init__(problem, asked, lambda vector: decode(self._unsigned(vector)))
        self._X, self._m = X, m

    def _unsigned(self, vector: Vector) -> Vector:
        return Vector.of(vector.numerators[: self._X.real.shape[1]], vector.denominator)

    def restore(self, found: Findings) -> Findings:
        # Where errors let both signs of a row fit, one b comes up more than once.
        ordered = sorted(simplest_first(found.witnesses), key=lambda v: v == found.answer)
        distinct = {_either_sign(self._unsigned(vector))[0]: vector for vector in ordered}
        return (
            super()
            .restore(found)
            ._replace(
                witnesses=frozenset(distinct.values()),
                suspect_rows=(),  # the search numbers its rows in its own order
                held_out_rows=self.asked.samples - self.problem.samples,
            )
        )

    def agreement(self, vector: Vector) -> Agreement:
        """On all rows, each with the sign that b gives it."""
        b = self._unsigned(vector)
        sums = pose(self._X, None).equations.misfit(b.numerators, 0).mantissas
        y = product(self._m, exact_table(np.where(sums < 0, -1, 1)[:, None].tolist()))
        return agreement(pose(self._X, y), b)


def _either_sign(vector: Vector) -> list[Vector]:
    """The vector and its opposite; the one whose first non-zero entry is positive comes first."""
    opposite = Vector(tuple(-value for value in vector.numerators), vector.denominator)
    return sorted([vector, opposite], reverse=True)


def _oriented(vector: Vector | None, prior: Prior) -> Sequence[Fraction] | None:
    signs = _either_sign(vector) if vector is not None else []
    return next((b.fractions() for b in signs if prior.admits(b)), None)


def _oriented_items(options: Iterable[Sequence[Any]], letters: Alphabet) -> list[Any] | None:
    admitted = [positions for positions in options if letters.admits(positions)]
    best = max(admitted, key=lambda ks: [letters.numbers[k] for k in ks], default=None)
    return None if best is None else [letters.items[k] for k in best]


def by_signs(
    X: Data, m: Data, asked: Problem, letters: Alphabet | None, effort: Effort
) -> tuple[Rewrite, Findings]:
    """For real X: search on more and more rows, until they settle b."""
    prior = asked.prior
    if not effort.has_room(asked.samples * (_ROW_WORK + _ENTRY_WORK * len(asked.columns))):
        return Encoding(asked), Findings(obstacle=TIMEOUT)
    if letters is not None:
        span = generating_set(letters.values, exact_table([[0]]), effort)
        positions = first_positions([*map(tuple, span.coordinates.tolist())])
        X, prior = span.expand(X, span.error), box_of(span.coordinates, len(asked.columns))

    def decode(vector: Vector) -> Sequence[Any] | None:
        if letters is None:
            return _oriented(vector, asked.prior)
        either = (span.split(b.numerators) for b in _either_sign(vector))
        return _oriented_items(([*map(positions.get, each)] for each in either), letters)

    reaches = tuple(
        None if low is None or high is None else max(abs(low), abs(high))
        for low, high in zip(*prior.bounds, strict=True)
    )
    box = Box(tuple(reach and -reach for reach in reaches), reaches)
    prior = replace(prior, bounds=box, accept=lambda b: decode(b) is not None)
    for problem, is_last in with_signs(X, m, prior):
        rewrite = _Signed(problem, asked, decode, X, m)
        found = (
            investigate(rewrite.problem, effort) if is_last else attempt(rewrite.problem, effort, 0)
        )
        is_singled_out = found.answer in found.witnesses and not found.dependencies
        if found.proof or found.timed_out or is_singled_out:
            break
    return rewrite, found


def by_products(
    X: Data, m: Data, asked: Problem, letters: Alphabet | None, effort: Effort
) -> tuple[Rewrite, Findings]:
    """For complex X: search among the products of the coefficients."""
    p, given = len(asked.columns), asked.prior
    unknowns = count_pairs(X)
    if unknowns > MAX_RANK and is_out_of_reach(
        pose(*squared(take(X, _FIRST_ROWS), take(m, _FIRST_ROWS))).equations, asked.samples
    ):
        return Encoding(asked), Findings(obstacle=note("too_many_unknowns", MAX_RANK))
    if not effort.has_room(asked.samples * unknowns * _PRODUCT_WORK):
        return Encoding(asked), Findings(obstacle=TIMEOUT)
    X, y = squared(X, m)
    every: Iterable[Vector] | None = None  # the products of all allowed vectors, if they are few
    if letters is None:
        prior = product_box(given, p)
        if given.bounds.is_closed and given.denominator:
            ranges = given.bounds.ranges(given.denominator)
            grids = [range(low or 0, (high or 0) + 1) for low, high in ranges]
            if math.prod(grid.stop - grid.start for grid in grids) <= _FEW_VECTORS:
                q = given.denominator**2
                every = (Vector.of([b[i] * b[j] for i, j in pairs(p)], q) for b in choices(*grids))
    else:
        count = len(letters.items)
        if count > _MAX_ITEMS:
            raise InputError(f"for complex X, the alphabet may have at most {_MAX_ITEMS} items")
        left, right = np.array(pairs(count)).T
        products = product(take(letters.values, columns=left), take(letters.values, columns=right))
        span = generating_set(products, exact_table([[0]]), effort)
        table = dict(zip(pairs(count), map(tuple, span.coordinates.tolist()), strict=True))
        table |= {(j, i): own for (i, j), own in table.items()}
        X, prior = span.expand(X, span.error), box_of(span.coordinates, len(pairs(p)))
        if count**p <= _FEW_VECTORS:
            every = (
                Vector(sum((table[b[i], b[j]] for i, j in pairs(p)), ()), 1)
                for b in choices(range(count), repeat=p)
            )

    def decode(vector: Vector) -> Sequence[Any] | None:
        if letters is None:
            return _oriented(square_root(vector, p), given)
        coordinates = dict(zip(pairs(p), span.split(vector.numerators), strict=True))
        return _oriented_items(item_factors(coordinates, table, p, count), letters)

    prior = replace(prior, accept=lambda vector: decode(vector) is not None)
    rewrite = _UpToSign(replace(pose(X, y), prior=prior), asked, decode)
    problem = rewrite.problem
    found = investigate(problem, effort) if every is None else attempt(problem, effort, 0)
    if every is not None and not (found.proof or found.timed_out):
        # Dependent products, as those of Fourier rows are, leave the lattice too many points.
        listed = Findings(proof=Proof(frozenset(filter(problem.fits, every))))
        found = found.including(listed, problem)._replace(dependencies=(), kernel=())
    return rewrite, found
