"""An alphabet's items, written as small whole multiples of a few generators."""

import math
import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
from flint import fmpz_mat

from exactfit.errors import InputError
from exactfit.lattice.integers import to_array
from exactfit.model import bits_needed
from exactfit.model.posing import pose
from exactfit.numbers import arithmetic, limits
from exactfit.numbers.arithmetic import centres, difference, exact_table, parts, take
from exactfit.numbers.containers import is_container
from exactfit.numbers.convert import as_fraction, from_columns
from exactfit.numbers.matrix import Data, Integers
from exactfit.numbers.objects import library_of
from exactfit.numbers.precision import has_short_repr
from exactfit.routes.table import attempt
from exactfit.runtime.effort import Effort

_MAX_GENERATORS = 64
_DECIMAL = r"[-+]?\d*\.?\d+(e[-+]?\d{1,4})?"
_SHORT_DIGITS = 9  # an item such as 0.25 is meant exactly
_SPARE_DIGITS = 40  # by which a symbolic item is more precise than the data


def read_alphabet(alphabet: Any, y: Data, exact: bool) -> tuple[list[Any], Data]:
    """The user's items, and their values as one row. Symbolic ones get more digits than y has."""
    if not is_container(alphabet):
        raise InputError(f"alphabet must be a list of numbers, not a {type(alphabet).__name__}")
    items = list(islice(alphabet, limits.MAX_DENSE_COLUMNS + 1))
    if not 0 < len(items) <= limits.MAX_DENSE_COLUMNS:
        raise InputError(
            f"alphabet must have 1 to {limits.MAX_DENSE_COLUMNS:,} items; for a range, give bounds"
        )
    if isinstance(alphabet, Set):
        items.sort(key=str)

    def as_ratio(part: re.Match[str]) -> str:
        return f"{int(part[1] + part[2])}/{10 ** len(part[2])}"

    def evaluated(item: Any) -> Any:
        if library_of(item) == "sympy" and getattr(item, "is_number", False) and not item.is_Number:
            bits = max(abs(part.numerators).max().bit_length() for part in parts(y))
            return item.evalf(int(bits / limits.BITS_PER_DIGIT) + _SPARE_DIGITS)
        text = str(item).lower()
        if isinstance(item, str | float | Decimal) and re.fullmatch(_DECIMAL, text):
            if exact or has_short_repr([text], _SHORT_DIGITS):
                return as_fraction(item, "alphabet")
        elif isinstance(item, str) and re.search("[ij]", text):  # make each short part a ratio
            return re.sub(r"(?<![\d.])(\d*)\.(\d{1,6})(?![\dedq])", as_ratio, item, flags=re.I)
        return item

    columns = [[evaluated(item)] for item in items]
    return items, from_columns(columns, place=lambda _, k: f"alphabet, item {k}", name="alphabet")


def is_rational(values: Data) -> bool:
    return values.imaginary is None and values.real.is_exact


@dataclass(frozen=True)
class GeneratingSet:
    """Value k lies within `error` of ``origin + coordinates[k] @ generators``, which are exact.

    The error is measured, so nothing rests on the relations that led to the coordinates being true.
    """

    origin: Data
    generators: Data
    coordinates: Integers
    error: Fraction

    @property
    def length(self) -> int:
        return self.coordinates.shape[1]

    def bits_needed(self, unknowns: int) -> float:
        widths = [math.log2(width + 1) - 1 for width in np.ptp(self.coordinates, axis=0)]
        return bits_needed.practical_bits(unknowns * self.length, sum(widths) / self.length)

    def expand(self, X: Data, error: Fraction = Fraction(0)) -> Data:
        """Each column of X times each generator, to which `error` is added."""
        p, generators = X.real.shape[1], arithmetic.widened(self.generators, extra=error)
        limits.check_shape(X.real.shape[0], p * self.length, "X, expanded for the alphabet,")
        return arithmetic.product(
            take(X, columns=np.arange(p).repeat(self.length)),
            take(generators, columns=np.tile(np.arange(self.length), p)),
        )

    def split(self, numerators: Sequence[int]) -> list[tuple[int, ...]]:
        """The coordinates of each unknown."""
        return list(zip(*[iter(numerators)] * self.length, strict=True))


def generating_set(values: Data, origin: Data, effort: Effort) -> GeneratingSet:
    """As few generators as the rational relations among the values allow."""
    offsets = difference(values, origin)
    if is_rational(offsets):
        column = offsets.real.rational().midpoints()[0]
        common = math.lcm(*(value.denominator for value in column))
        whole = [int(value * common) for value in column]
        step = math.gcd(*whole) or 1
        coordinates = np.array(whole, object)[:, None] // step
        return GeneratingSet(
            origin, exact_table([[Fraction(step, common)]]), coordinates, Fraction(0)
        )
    basis, rational = _span(offsets, effort)
    if not basis:
        return _measured(values, origin, exact_table([[1]]), np.zeros((len(rational), 1), object))
    common = math.lcm(*(value.denominator for row in rational for value in row))
    scaled: Any = fmpz_mat([[int(value * common) for value in row] for row in rational])
    # The coarsest grid through all the values, in the axes along which they spread least.
    grid = fmpz_mat(scaled.hnf().tolist()[: len(basis)])
    reduced = (scaled * grid.inv()).numer_denom()[0].transpose().lll().transpose()
    square: Any = fmpz_mat([reduced.tolist()[k] for k in basis])
    inverse, scale = square.inv().numer_denom()
    weights = to_array(inverse).T * Fraction(1, int(scale))
    generators = [part.midpoints()[:, basis] @ weights for part in parts(offsets)]
    return _measured(values, origin, exact_table(*generators), to_array(reduced))


def one_hot_set(values: Data, origin: Data) -> GeneratingSet:
    """A generator for every value but the origin: the better way if they lie far apart."""
    offsets = centres(difference(values, origin))
    keys = list(zip(*(part.midpoints()[0] for part in parts(offsets)), strict=True))
    distinct = [key for key in dict.fromkeys(keys) if any(key)]
    coordinates = np.array([[int(key == other) for other in distinct] for key in keys], object)
    return _measured(
        values, origin, take(offsets, columns=[*map(keys.index, distinct)]), coordinates
    )


def _span(offsets: Data, effort: Effort) -> tuple[list[int], list[list[Fraction]]]:
    """The first values with no significant relation, and every value's coordinates in them."""
    basis: list[int] = []
    rows = []
    for k in range(offsets.real.shape[1]):
        problem = pose(take(offsets, columns=[*basis, k]), None)
        relation = attempt(problem, effort, depth=0).solution
        if relation is not None and relation.numerators[-1]:
            *others, own = relation.numerators
            rows.append([Fraction(-value, own) for value in others])
        elif arithmetic.sizes(take(offsets, columns=[k])).any():
            rows.append([Fraction(0)] * len(basis) + [Fraction(1)])
            basis.append(k)
            if len(basis) > _MAX_GENERATORS:
                raise InputError(
                    f"alphabet: the limit is {_MAX_GENERATORS} values with no rational relation"
                )
        else:
            rows.append([])
    return basis, [row + [Fraction(0)] * (len(basis) - len(row)) for row in rows]


def _measured(values: Data, origin: Data, generators: Data, coordinates: Integers) -> GeneratingSet:
    origin = centres(origin)
    rebuilt = exact_table(*(part.midpoints() @ coordinates.T for part in parts(generators)))
    gaps = difference(difference(values, origin), rebuilt)
    error = (arithmetic.sizes(gaps) + arithmetic.radii(gaps)).max()
    return GeneratingSet(origin, generators, coordinates, error)
