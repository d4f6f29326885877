"""Powers of one number are not independent: one near miss, squared, looks twice as good."""

import numpy as np
from flint import fmpz_poly

from exactfit.model.equations import Equations
from exactfit.model.vector import Vector

_MAX_POWERS = 100  # a repeated factor of a higher degree would stand out as a dependency itself


def is_power_of_an_accident(equations: Equations, vector: Vector) -> bool:
    """Whether the one row holds successive powers, and the vector's polynomial repeats a factor.

    If the number were a root of that factor, the factor would be a shorter relation.
    """
    numerators, q = vector
    if equations.rows > 1 or equations.is_exact or len(numerators) > _MAX_POWERS:
        return False
    columns, terms = list(range(len(numerators))), [*numerators, -q]
    for order in ([*columns, -1], [-1, *columns]) if q else (columns,):
        coefficients = [terms[j] for j in order]
        lowest = next(k for k, value in enumerate(coefficients) if value)
        polynomial = fmpz_poly(coefficients[lowest:])
        if polynomial.gcd(polynomial.derivative()).degree() > 0:
            row = equations.floats()[0][0, order]
            if np.allclose(row[1:] / row[:-1], row[1] / row[0], rtol=1e-4, atol=0):
                return True
    return False
