"""The equations ``X v = q y`` with their errors, and the exact test of a vector against them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactfit.lattice.limbs import Exponents
from exactfit.numbers.matrix import Floats, Index, Matrix
from exactfit.runtime.compiling import BitPlanes

TYPICAL_SHARE = 0.3  # of a radius of one unit, the usual rounding error
TYPICAL_SUMMATION = 0.15  # times sqrt(p) roundoffs of the terms, the usual error of their sum


@dataclass(frozen=True)
class Noise:
    """Declared noise, for all rows or each: a bound in Fractions, and log2 of its usual size."""

    bound: NDArray[np.object_]
    typical: Floats

    def take(self, rows: Index) -> Noise:
        return self if len(self.bound) == 1 else Noise(self.bound[rows], self.typical[rows])


class Misfit(NamedTuple):
    """Row by row, how ``X v - q y`` compares with what the errors allow."""

    fits: NDArray[np.bool_]  # decided exactly
    mantissas: Floats  # the residual, in units of 2^exponents
    exponents: Exponents
    sizes: Floats  # log2 of |q y|, or where that is 0 of the sum of the terms' sizes
    tolerances: Floats  # log2, rounded up

    @property
    def residuals(self) -> Floats:
        """log2 of the size of the residuals."""
        return np.log2(np.abs(self.mantissas)) + self.exponents


class Equations(ABC):
    """X and any number of targets, the columns of Y.

    A vector fits a row when ``|X v - q y|`` is at most the sum of: the radii of X times ``|v|``;
    q times the radius of y and the noise; and, if y is a float, p + 1 roundoffs of the terms.
    Logarithms of zero are minus infinity: callers silence NumPy's warnings about that.

    Attributes:
        x_errors: Per row, log2 of the usual error of ``X v`` for entries of v of size 1.
        y_errors: Per row, log2 of the usual error of y, noise included; the worst of the targets.
    """

    x_errors: Floats
    y_errors: Floats

    def __init__(self, X: Matrix, Y: Matrix, noise: Noise | None) -> None:
        self.X, self.Y, self.noise = X, Y, noise
        self.rows, self.unknowns = X.shape
        self.targets = Y.shape[1]
        self.is_exact = X.is_exact and Y.is_exact and (noise is None or not noise.bound.any())

    def take(self, rows: Index = slice(None), targets: Index = slice(None)) -> Equations:
        noise = self.noise and self.noise.take(rows)
        return type(self)(self.X.take(rows), self.Y.take(rows, targets), noise)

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
