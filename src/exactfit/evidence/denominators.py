"""A denominator that only some coefficients need must be borne out by those alone.

If one coefficient is irrational and the rest are whole, a large denominator approximates the one,
and the evidence for the rest would pay for it. docs/significance.md has the count.
"""

import math

import numpy as np

from exactfit.lattice.enumeration import log2_ball
from exactfit.model.equations import Equations, Misfit
from exactfit.model.vector import Vector

_JUMP = 16  # smaller factors of a denominator buy too little to matter
_MAX_ROWS, _MAX_SPLITS = 400, 4


def log2_chance_of_denominator(equations: Equations, vector: Vector, misfit: Misfit) -> float:
    """The worst chance that some coefficients are real numbers, fitted by the denominator."""
    numerators, q = vector
    if q < _JUMP or equations.is_exact:
        return -math.inf
    own = [q // math.gcd(q, value) for value in numerators]
    order, common, splits = sorted(range(len(own)), key=own.__getitem__), 1, []
    for place, column in enumerate(order):
        wider = math.lcm(common, own[column])
        if place and wider >= _JUMP * common:
            splits.append((order[place:], math.log2(q // common)))
        common = wider
    if not splits:
        return -math.inf
    rows = np.argsort(misfit.tolerances - misfit.sizes)[: max(_MAX_ROWS, 2 * len(own))]
    equations = equations.take(rows) if len(rows) < equations.rows else equations
    residuals = misfit.residuals[rows] if len(rows) < len(misfit.fits) else misfit.residuals
    length = math.log2(vector.square + q * q) / 2
    size = length - math.log2(len(own)) / 2
    errors = np.maximum(
        equations.x_errors, np.maximum(equations.y_errors + math.log2(q), residuals) - size
    )
    values, exponents = equations.floats()
    weights = exponents - np.maximum(errors, exponents - 1e6)
    worst = -math.inf
    for columns, factor in splits[-_MAX_SPLITS:]:
        singular = np.linalg.svd(
            values[:, columns] * np.exp2(weights - weights.max())[:, None], compute_uv=False
        )
        resolved = singular[singular > singular[0] * 2.0**-50]
        volume = np.maximum(np.log2(resolved) + weights.max(), 0).sum()
        worst = max(worst, log2_ball(len(columns) + 1) + len(columns) * length + factor - volume)
    return worst
