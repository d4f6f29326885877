"""X and y in doubles, for the routes that need no more to propose a vector."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exactfit.model.design import Design, columns_of, moments
from exactfit.model.equations import Equations
from exactfit.model.linear import spread_rows
from exactfit.model.problem import Problem
from exactfit.numbers.limits import MAX_BITS
from exactfit.numbers.matrix import Floats

_FAR = 300  # bits beyond which the size of y is taken out of it
_SAMPLE = 5  # rows, and its square of columns, that show how many bits a row holds


@dataclass(frozen=True)
class FloatTable:
    """A coefficient here is the true one times 2^scales. `noise` is each row's stated error in y.

    With no target, y is zero.
    """

    X: Design
    y: Floats
    noise: Floats
    scales: Floats

    @staticmethod
    def of(problem: Problem) -> FloatTable:
        equations = problem.equations
        X, units, scales = equations.design()
        if not problem.targets:
            return FloatTable(X, np.zeros(equations.rows), np.zeros(equations.rows), scales)
        first = equations.take(columns=[0])
        misfit = first.misfit([0], 1, problem.target)
        top = float((misfit.residuals - units).max())
        shift = round(top) if _FAR < abs(top) < math.inf else 0
        mantissas, exponents = np.frexp(-misfit.mantissas)
        y = np.ldexp(mantissas, exponents + misfit.exponents - units.astype(np.int64) - shift)
        return FloatTable(X, y, np.exp2(first.y_errors - units - shift), scales - shift)

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """The length of each column, and its product with y."""
        squares, products = moments(self.X, np.ones(len(self.y)), self.y)
        return np.sqrt(squares), products

    @property
    def lengths(self) -> Floats:
        return self.moments[0]

    def unit_columns(self, columns: list[int]) -> Floats:
        part, lengths = columns_of(self.X, columns), self.lengths[columns]
        part /= np.where(lengths > 0, lengths, 1)
        return part


def available_bits(equations: Equations) -> float:
    """About how many bits the rows hold, from a sample. Correlated rows hold fewer."""
    n, p = equations.rows, equations.unknowns
    sample = equations.take(
        spread_rows(equations, _SAMPLE), columns=np.unique(np.arange(_SAMPLE**2) * p // _SAMPLE**2)
    )
    if sample.is_exact:
        rows = np.abs(sample.in_integers().integers).tolist()
        bits = np.array([(max(row) // (math.gcd(*row) or 1)).bit_length() for row in rows], float)
    else:
        errors = np.maximum(sample.x_errors - math.log2(sample.unknowns) / 2, sample.y_errors - 3)
        bits = np.clip(sample.floats()[1] - errors - 1, 0, MAX_BITS)
    return float(np.median(bits)) * min(n, p)
