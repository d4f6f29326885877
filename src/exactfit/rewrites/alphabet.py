"""Coefficients from a known finite set, as bounded integers that stand for its items."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from exactfit.errors import InputError
from exactfit.evidence.rewrite import Encoding, Rewrite
from exactfit.model.box import Box
from exactfit.model.equations import TYPICAL_SHARE, Equations, Noise
from exactfit.model.float_equations import equations_for
from exactfit.model.posing import pose, with_ones
from exactfit.model.prior import Prior
from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers import arithmetic
from exactfit.numbers.arithmetic import centres, difference, take
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Data, Floats
from exactfit.numbers.sparse import in_full
from exactfit.numbers.stacking import hstack
from exactfit.rewrites.generators import (
    GeneratingSet,
    generating_set,
    is_rational,
    one_hot_set,
    read_alphabet,
)
from exactfit.runtime.effort import Effort

_LARGE = 100_000  # entries of X: beyond, rewriting them costs more than a coarser grid saves
_SMALL = 2000  # the same, where no grid is coarser and only the items' offset is taken off
# Nominal seconds for an entry of X, and for its product with a generator; measured on doubles.
_ENTRY_WORK, _PRODUCT_WORK = 5e-6, 2e-6
_MAX_ONE_HOT = 12  # items; each costs an unknown for every column

Read: TypeAlias = Callable[[Vector], list[Any]]


class Alphabet:
    """The user's items, and what the other options allow of them."""

    def __init__(self, alphabet: Any, y: Data, prior: Prior, exact: bool) -> None:
        self.items, self.values = read_alphabet(alphabet, y, exact)
        self.numbers: list[Fraction] = self.values.real.rational().midpoints()[0].tolist()
        self._prior, self._sizes = prior, arithmetic.sizes(self.values)[0]
        if not is_rational(self.values) and prior.largest_denominator:
            raise InputError("an alphabet with irrational items takes no denominator")
        if self.values.imaginary is not None and prior.bounds.low:
            raise InputError("an alphabet with complex items takes no bounds")

    def admits(self, positions: Sequence[int | None]) -> bool:
        """Whether all positions are those of items, and these meet the other options."""
        known, prior = [k for k in positions if k is not None], self._prior
        if len(known) < len(positions) or prior == Prior():
            return len(known) == len(positions)
        if prior.max_terms is not None and np.count_nonzero(self._sizes[known]) > prior.max_terms:
            return False
        return prior.admits(Vector.from_fractions([self.numbers[k] for k in known]))


def first_positions(keys: Sequence[Any]) -> dict[Any, int]:
    """Of items that are equal, the first stands for all."""
    return {key: k for k, key in reversed(list(enumerate(keys)))}


class InAlphabet(Encoding):
    """`read` gives the position in the alphabet of each of a vector's coefficients.

    `steps` are log2 of the sizes of the generators.
    """

    def __init__(
        self,
        problem: Problem,
        asked: Problem,
        alphabet: Alphabet,
        read: Read,
        steps: Sequence[float] = (0.0,),
    ) -> None:
        prior = replace(problem.prior, accept=lambda vector: alphabet.admits(read(vector)))
        super().__init__(replace(problem, prior=prior), asked)
        self._items, self._read, self._steps = alphabet.items, read, steps

    def values(self, vector: Vector) -> tuple[Any, ...]:
        return tuple(self._items[k] for k in self._read(vector))

    def resolution(self, logarithms: Floats | None) -> tuple[float, ...]:
        if logarithms is None:
            return ()
        finest = logarithms.reshape(-1, len(self._steps)) + self._steps
        return Rewrite.resolution(self, finest.max(axis=1))

    def relations(self, relations: Sequence[Vector]) -> tuple[tuple[int, ...], ...]:
        """Those of the relations among the generators' columns that the columns of X satisfy."""
        slices = (
            Vector.of(relation.numerators[k :: len(self._steps)], 0)
            for relation in relations
            for k in range(len(self._steps))
        )
        distinct = (vector for vector in dict.fromkeys(slices) if any(vector.numerators))
        return super().relations([*filter(self.asked.fits, distinct)])


def in_alphabet(X: Data, y: Data, effort: Effort, items: Any, **options: Any) -> list[Rewrite]:
    """The problem in bounded integers; and in a second way, if that needs fewer digits."""
    asked = pose(X, y, **options)
    alphabet = Alphabet(items, y, asked.prior, options.get("exact", False))
    values, rows, p = alphabet.values, asked.samples, asked.equations.unknowns
    if is_rational(values) and rows * p > (_SMALL if _fills_its_grid(alphabet.numbers) else _LARGE):
        return [_on_common_denominator(asked, alphabet)]
    X = in_full(with_ones(X) if asked.intercept else X)
    origin = take(values, columns=[int(arithmetic.sizes(values).argmin())])
    spans = [generating_set(values, origin, effort)]
    if 2 < len(alphabet.items) <= _MAX_ONE_HOT and spans[0].coordinates.any():
        one_hot = one_hot_set(values, origin)
        spans += [one_hot] if one_hot.bits_needed(p) < spans[0].bits_needed(p) else []
    effort.reserve(rows * p * sum(_ENTRY_WORK + _PRODUCT_WORK * span.length for span in spans))
    errors = {name: options.get(name) for name in ("noise", "sigma")}
    return [_on_generators(asked, X, y, alphabet, span, errors) for span in spans]


def _fills_its_grid(numbers: list[Fraction]) -> bool:
    numerators = set(Vector.from_fractions(numbers).numerators)
    return max(numerators) - min(numerators) < len(numerators)


def _on_common_denominator(asked: Problem, alphabet: Alphabet) -> Rewrite:
    numbers, p = alphabet.numbers, asked.equations.unknowns
    positions, box = first_positions(numbers), Box((min(numbers),) * p, (max(numbers),) * p)
    prior = Prior(
        Vector.from_fractions(numbers).denominator, None, box, levels=(*sorted(positions),)
    )

    def read(vector: Vector) -> list[Any]:
        numerators, q = vector
        distinct = {value: positions.get(Fraction(value, q)) for value in set(numerators)}
        return [*map(distinct.get, numerators)]

    return InAlphabet(replace(asked, prior=prior), asked, alphabet, read)


def _on_generators(
    asked: Problem, X: Data, y: Data, alphabet: Alphabet, span: GeneratingSet, errors: Any
) -> Rewrite:
    positions, values = first_positions([*map(tuple, span.coordinates.tolist())]), alphabet.values
    is_exact = all(part.is_exact for part in arithmetic.parts(values))
    item_parts, original = [alphabet.numbers], asked.equations
    if is_exact and values.imaginary is not None:
        item_parts.append(values.imaginary.rational().midpoints()[0].tolist())
        turned = arithmetic.product(X, arithmetic.exact_table([[0]], [[1]]))
        original = pose(hstack([X, turned]), y, **errors).equations

    def read(vector: Vector) -> list[Any]:
        return [*map(positions.get, span.split(vector.numerators))]

    def fits(vector: Vector) -> bool:
        numbers = [part[k] for part in item_parts for k in read(vector)]
        return bool(original.misfit(*Vector.from_fractions(numbers)).fits.all())

    problem = replace(
        asked,
        equations=_equations(X, y, span, errors),
        prior=box_of(span.coordinates, asked.equations.unknowns),
        confirm=fits if is_exact else None,
    )
    return InAlphabet(
        problem, asked, alphabet, read, [*map(log2, arithmetic.sizes(span.generators)[0])]
    )


def box_of(coordinates: Any, count: int) -> Prior:
    """The integer vectors made of `count` sets of coordinates, each in the range of these."""
    low, high = (
        tuple(map(Fraction, side)) * count for side in (coordinates.min(0), coordinates.max(0))
    )
    return Prior(1, None, Box(low, high))


def _equations(X: Data, y: Data, span: GeneratingSet, errors: Any) -> Equations:
    """The equations for the coordinates: ``(X x generators) coordinates = y - X origin``."""
    p, origin_size = X.real.shape[1], arithmetic.sizes(span.origin)[0, 0]
    if origin_size:
        y = difference(y, arithmetic.product(arithmetic.row_sums(centres(X)), span.origin))
    equations = pose(span.expand(X), y, **errors).equations
    if span.error or origin_size:
        # What the shift and the generators leave out is noise, whose bound is far above its size.
        radii = arithmetic.radii(X).sum(axis=1)
        sizes = arithmetic.sizes(X).sum(axis=1) + radii
        slack = sizes * span.error + radii * origin_size
        typical = np.array([*map(log2, slack)]) + math.log2(TYPICAL_SHARE / math.sqrt(p))
        roundoff = y.real.rational().log2_roundoff[0]
        if roundoff > -math.inf:
            slack = slack + sizes * (origin_size * (p + 1) * Fraction(2) ** math.ceil(roundoff))
        slack, typical = np.resize(slack, equations.rows), np.resize(typical, equations.rows)
        if (declared := equations.noise) is not None:
            slack, typical = slack + declared.bound, np.logaddexp2(typical, declared.typical)
        equations = equations_for(
            equations.X, equations.Y, Noise(slack, typical, declared is not None)
        )
    return equations
