"""The equations ``X v = q y`` with their errors, and the exact test of a vector against them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactfit.lattice.limbs import Exponents
from exactfit.numbers.matrix import ALL, Floats, Index, Integers, Matrix
from exactfit.runtime.compiling import BitPlanes

TYPICAL_SHARE = 0.3  # of a radius of one unit, the usual rounding error
TYPICAL_SUMMATION = 0.15  # times sqrt(p) roundoffs of the terms, the usual error of their sum


@dataclass(frozen=True)
class Noise:
    """Declared noise, for all rows or each: a bound in Fractions, and log2 of its usual size."""

    bound: NDArray[np.object_]
    typical: Floats
    is_random: bool = True  # if not, it is one more error of the digits, and does not average out

    def take(self, rows: Index) -> Noise:
        return (
            self
            if len(self.bound) == 1
            else replace(self, bound=self.bound[rows], typical=self.typical[rows])
        )


class Misfit(NamedTuple):
    """Row by row, how ``X v - q y`` compares with what the errors allow."""

    fits: NDArray[np.bool_]  # decided exactly
    mantissas: Floats  # the residual, in units of 2^exponents
    exponents: Exponents
    sizes: Floats  # log2 of |q y|, or where that is 0 of the sum of the terms' sizes
    tolerances: Floats  # log2, rounded up

    def on(self, rows: Index) -> Misfit:
        return Misfit._make(field[rows] for field in self)

    @property
    def residuals(self) -> Floats:
        """log2 of the size of the residuals."""
        return np.log2(np.abs(self.mantissas)) + self.exponents


class IntegerRows(NamedTuple):
    integers: Integers
    scales: Integers  # one for all rows, or one for each

    def cut(self, exponents: Exponents) -> Integers:
        """The rows rounded down to whole units of 2^exponent."""
        up, down = np.maximum(-exponents, 0).astype(object), np.maximum(exponents, 0).astype(object)
        return (self.integers << up[:, None]) // (self.scales << down)[:, None]


class Equations(ABC):
    """X and any number of targets, the columns of Y.

    A vector fits a row when ``|X v - q y|`` is at most the sum of: the radii of X times ``|v|``;
    q times the radius of y and the noise; and, if y is a float, p + 1 roundoffs of the terms.
    Logarithms of zero are minus infinity: callers silence NumPy's warnings about that.

    Attributes:
        x_errors: Per row, log2 of the usual error of ``X v`` for entries of v of size 1.
        y_rounding: Per row, log2 of the usual error of y's digits; the worst of the targets.
    """

    x_errors: Floats
    y_rounding: Floats

    def __init__(self, X: Matrix, Y: Matrix, noise: Noise | None) -> None:
        self.X, self.Y, self.noise = X, Y, noise
        self.rows, self.unknowns = X.shape
        self.targets = Y.shape[1]
        self.is_exact = X.is_exact and Y.is_exact and (noise is None or not noise.bound.any())

    @cached_property
    def y_errors(self) -> Floats:
        """`y_rounding` and the declared noise together."""
        rounding = self.y_rounding
        return rounding if self.noise is None else np.logaddexp2(rounding, self.noise.typical)

    def take(self, rows: Index = ALL, targets: Index = ALL, columns: Index = ALL) -> Equations:
        noise = self.noise and self.noise.take(rows)
        return type(self)(self.X.take(rows, columns), self.Y.take(rows, targets), noise)

    def misfit_of_terms(self, numerators: Sequence[int], denominator: int, target: int) -> Misfit:
        """`misfit` on the columns that the vector uses. Zeros cost neither time nor roundoff."""
        columns = [*compress(range(self.unknowns), numerators)] or [0]
        part = self.take(columns=columns)
        return part.misfit([numerators[j] for j in columns], denominator, target)

    @abstractmethod
    def misfit(self, numerators: Sequence[int], denominator: int, target: int = 0) -> Misfit:
        """Test a vector. With a denominator of 0, this tests a relation among the columns."""

    @abstractmethod
    def bit_planes(
        self, centre: Sequence[int] | None, multiple: int
    ) -> tuple[BitPlanes, Exponents, Floats]:
        """The columns of X and of ``X centre - multiple Y``, each row scaled to whole numbers.

        Also returns the bit length of each row, and log2 of its scale.
        """

    @abstractmethod
    def floats(self) -> tuple[Floats, Exponents]:
        """``[X | Y]`` rounded to floats, each row in units of 2^exponent, near its largest x."""

    @abstractmethod
    def design(self) -> tuple[Floats, Floats, Floats]:
        """X in floats, and log2 of a unit for each row and each column. Not to be written to."""

    @abstractmethod
    def in_integers(self) -> IntegerRows:
        """The rows of ``[X | Y]``, each times the scale that makes it whole."""
