"""Many exact rows of short fractions, which one common scale turns into whole doubles."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from exactfit.lattice.limbs import Exponents
from exactfit.model.equations import Equations, IntegerRows, Misfit, Noise
from exactfit.model.float_equations import FloatEquations, equations_for
from exactfit.model.integer_equations import IntegerEquations
from exactfit.model.sparse_equations import SparseEquations
from exactfit.numbers.matrix import ALL, FloatMatrix, Floats, Index, Matrix
from exactfit.numbers.scalars import DOUBLE_BITS
from exactfit.numbers.sparse import SparseMatrix
from exactfit.numbers.stacking import exact_floats
from exactfit.runtime.compiling import BitPlanes

_MANY_ROWS = 1000  # integers test a row in about 4 microseconds, so fewer take no time


class ScaledEquations(Equations):
    """The `whole` equations are these times `scale`. All results are in the units of X and Y."""

    def __init__(
        self, X: Matrix, Y: Matrix, noise: Noise | None, whole: Equations, scale: int
    ) -> None:
        super().__init__(X, Y, noise)
        self._whole, self._scale = whole, scale
        self.x_errors = self.y_rounding = np.full(self.rows, -np.inf)

    @cached_property
    def _integers(self) -> IntegerEquations:
        return IntegerEquations(self.X, self.Y, self.noise)

    def take(self, rows: Index = ALL, targets: Index = ALL, columns: Index = ALL) -> Equations:
        X, Y, noise = self.X.take(rows, columns), self.Y.take(rows, targets), self.noise
        if X.shape[0] < _MANY_ROWS:
            return IntegerEquations(X, Y, noise and noise.take(rows))
        whole = self._whole.take(rows, targets, columns)
        return ScaledEquations(X, Y, noise and noise.take(rows), whole, self._scale)

    def misfit(self, numerators: Sequence[int], denominator: int, target: int = 0) -> Misfit:
        found, shift = self._whole.misfit(numerators, denominator, target), math.log2(self._scale)
        return found._replace(
            mantissas=found.mantissas / self._scale,
            sizes=found.sizes - shift,
            tolerances=found.tolerances - (shift - 1e-9),  # still rounded up
        )

    def bit_planes(
        self, centre: Sequence[int] | None, multiple: int
    ) -> tuple[BitPlanes, Exponents, Floats]:
        return self._integers.bit_planes(centre, multiple)

    def floats(self) -> tuple[Floats, Exponents]:
        (values, exponents), (mantissa, shift) = self._whole.floats(), math.frexp(self._scale)
        return values / (2 * mantissa), exponents - (shift - 1)

    def design(self) -> tuple[Floats, Floats, Floats]:
        X, row_units, column_units = self._whole.design()
        return X / self._scale, row_units, column_units

    def in_integers(self) -> IntegerRows:
        return self._integers.in_integers()


def cheapest_equations(X: Matrix, Y: Matrix, noise: Noise | None) -> Equations:
    """As `equations_for`, but a fraction such as 1/3 does not put a long table into integers."""
    if isinstance(X, SparseMatrix):
        return SparseEquations(X, Y, noise)
    fractions = [matrix for matrix in (X, Y) if not isinstance(matrix, FloatMatrix)]
    is_long = X.shape[0] >= _MANY_ROWS and X.is_exact and Y.is_exact
    if is_long and fractions and all(len(matrix.denominators) == 1 for matrix in fractions):
        scale = math.lcm(*(below for matrix in fractions for below in matrix.denominators[0]))
        if (left := _times(X, scale)) and (right := _times(Y, scale)):
            louder = noise and Noise(
                noise.bound * scale, noise.typical + math.log2(scale), noise.is_random
            )
            if isinstance(whole := equations_for(left, right, louder), FloatEquations):
                return ScaledEquations(X, Y, noise, whole, scale)
    return equations_for(X, Y, noise)


def _times(matrix: Matrix, scale: int) -> FloatMatrix | None:
    """The products as whole doubles, if they are."""
    if scale >> DOUBLE_BITS:
        return None
    if isinstance(matrix, FloatMatrix):
        if (matrix.values != np.rint(matrix.values)).any():
            return None
        values = matrix.values * scale
    else:
        try:
            values = matrix.numerators.astype(float, order="C")
        except OverflowError:
            return None
        values *= (scale // matrix.denominators).astype(float)
    largest = max(values.max(initial=0), -values.min(initial=0))
    return exact_floats(values) if largest < 2**DOUBLE_BITS else None
