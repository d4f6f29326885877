"""The exact values of a fit's formula on new rows."""

from __future__ import annotations

from fractions import Fraction
from math import lcm
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from exactfit.errors import InputError
from exactfit.numbers.convert import as_matrix
from exactfit.numbers.matrix import Matrix
from exactfit.recovery.formulas import coefficients, exact_value

if TYPE_CHECKING:
    from exactfit.recovery.fit import Fit


def predict(fit: Fit, X: Any) -> tuple[Any, ...]:
    weights = list(map(exact_value, coefficients(fit)))
    constant = weights.pop() if fit.intercept else Fraction(0)
    data = as_matrix(X, exact=True, flat="column" if len(weights) == 1 else "row")
    order = _order(fit.columns[: len(weights)], data.names, len(weights), data.real.shape[1])
    real = _times(data.real.take(columns=order), weights) + constant
    if data.imaginary is None:
        return tuple(real)
    return tuple(zip(real, _times(data.imaginary.take(columns=order), weights), strict=True))


def _order(
    wanted: tuple[str, ...], given: tuple[str, ...] | None, count: int, width: int
) -> list[int]:
    """Named columns are found by name, and others by position."""
    if given and wanted and given != wanted and not set(wanted).isdisjoint(given):
        positions = {name: position for position, name in enumerate(given)}
        for name in wanted:
            if name not in positions:
                raise InputError(f"X has no column {name!r}, which the fit uses")
        return [positions[name] for name in wanted]
    if width != count:
        raise InputError(f"X has {width} columns, but the fit has {count}")
    return list(range(count))


def _times(matrix: Matrix, weights: list[Fraction]) -> NDArray[np.object_]:
    exact = matrix.rational()
    if len(exact.denominators) > 1:
        return exact.midpoints() @ np.array(weights, object)
    # One denominator for the whole product spares a gcd for every entry.
    scaled = [weight / below for weight, below in zip(weights, exact.denominators[0], strict=True)]
    common = lcm(*(weight.denominator for weight in scaled))
    sums = exact.numerators @ np.array([int(weight * common) for weight in scaled], object)
    return np.array([Fraction(total, common) for total in sums], object)
