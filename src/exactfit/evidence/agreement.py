"""How closely a vector matches the rows, as a `Fit` reports it."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactfit.model.problem import Problem
from exactfit.model.vector import Vector
from exactfit.numbers.logarithms import DIGITS_PER_BIT
from exactfit.numbers.printing import rough


class Agreement(NamedTuple):
    residual: Decimal | None = None
    row_digits: tuple[float, ...] = ()

    @staticmethod
    def at(residual: float, bits: float) -> "Agreement":
        """For one number, from log2 of the residual and the bits that match."""
        if residual == -math.inf:
            return Agreement(rough(0), (math.inf,))
        size = Fraction(2 ** (residual % 1)) * Fraction(2) ** math.floor(residual)
        return Agreement(rough(size), (round(max(0.0, bits) * DIGITS_PER_BIT, 1),))


def agreement(problem: Problem, vector: Vector) -> Agreement:
    misfit, samples = problem.misfit(vector), problem.samples
    residuals, sizes = misfit.residuals, misfit.sizes
    worst = int(residuals.argmax())
    top, bottom = abs(float(misfit.mantissas[worst])).as_integer_ratio()
    shift, bottom = int(misfit.exponents[worst]), bottom * (vector.denominator or 1)
    largest = Fraction(top << max(shift, 0), bottom << max(-shift, 0))
    if len(residuals) > samples:
        residuals, sizes = (part.reshape(2, samples).max(axis=0) for part in (residuals, sizes))
    digits = np.where(
        residuals > -np.inf, np.maximum(sizes - residuals, 0) * DIGITS_PER_BIT, np.inf
    )
    return Agreement(rough(largest), tuple(digits.round(1).tolist()))
