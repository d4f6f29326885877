"""Equations with a sparse X. Whatever needs all of it at once makes it dense first."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from exactfit.lattice.limbs import Exponents
from exactfit.model.equations import Equations, IntegerRows, Misfit
from exactfit.model.float_equations import equations_for
from exactfit.numbers.matrix import ALL, Floats, Index
from exactfit.numbers.sparse import SparseMatrix
from exactfit.runtime.compiling import BitPlanes


class SparseEquations(Equations):
    """`design` is a SciPy array here."""

    X: SparseMatrix

    def take(self, rows: Index = ALL, targets: Index = ALL, columns: Index = ALL) -> Equations:
        Y, noise = self.Y.take(rows, targets), self.noise and self.noise.take(rows)
        if rows is ALL and columns is ALL:
            return SparseEquations(self.X, Y, noise)
        return equations_for(self.X.take(rows, columns), Y, noise)

    def design(self) -> tuple[Floats, Floats, Floats]:
        return self.X.values, np.zeros(self.rows), np.zeros(self.unknowns)

    def misfit(self, numerators: Sequence[int], denominator: int, target: int = 0) -> Misfit:
        return self.misfit_of_terms(numerators, denominator, target)

    @cached_property
    def _dense(self) -> Equations:
        return equations_for(self.X.take(), self.Y, self.noise)

    @cached_property
    def x_errors(self) -> Floats:  # type: ignore[override]
        return self._dense.x_errors

    @cached_property
    def y_rounding(self) -> Floats:  # type: ignore[override]
        return self.take(columns=[0]).y_rounding

    def bit_planes(
        self, centre: Sequence[int] | None, multiple: int
    ) -> tuple[BitPlanes, Exponents, Floats]:
        return self._dense.bit_planes(centre, multiple)

    def floats(self) -> tuple[Floats, Exponents]:
        return self._dense.floats()

    def in_integers(self) -> IntegerRows:
        return self._dense.in_integers()
