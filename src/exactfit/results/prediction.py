"""The exact values of a fit's formula on new rows."""

from __future__ import annotations

from fractions import Fraction
from math import lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactfit.errors import InputError
from exactfit.numbers.convert import as_matrix
from exactfit.numbers.matrix import Matrix
from exactfit.results.formulas import coefficients, exact_parts, is_symbolic
from exactfit.results.record import Record


def predict(fit: Record, X: Any) -> tuple[Any, ...]:
    weights = [b.as_real_imag() if is_symbolic(b) else exact_parts(b) for b in coefficients(fit)]
    constant = weights.pop() if fit.intercept else (0, 0)
    data = as_matrix(X, exact=True, flat="column" if len(weights) == 1 else "row")
    order = _order(fit.columns[: len(weights)], data.names, len(weights), data.real.shape[1])
    real_weights, imaginary_weights = ([weight[k] for weight in weights] for k in range(2))
    part = data.real.take(columns=order)
    real = _times(part, real_weights) + constant[0]
    if data.imaginary is None and not any([*imaginary_weights, constant[1]]):
        return tuple(real)
    imaginary = _times(part, imaginary_weights) + constant[1]
    if data.imaginary is not None:
        part = data.imaginary.take(columns=order)
        real -= _times(part, imaginary_weights)
        imaginary += _times(part, real_weights)
    return tuple(zip(real, imaginary, strict=True))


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


def _times(matrix: Matrix, weights: list[Any]) -> NDArray[np.object_]:
    exact = matrix.rational()
    if len(exact.denominators) > 1 or not all(isinstance(b, Fraction) for b in weights):
        return exact.midpoints() @ np.array(weights, object)
    # One denominator for the whole product spares a gcd for every entry.
    scaled = [weight / below for weight, below in zip(weights, exact.denominators[0], strict=True)]
    common = lcm(*(weight.denominator for weight in scaled))
    sums = exact.numerators @ np.array([int(weight * common) for weight in scaled], object)
    return np.array([Fraction(total, common) for total in sums], object)
