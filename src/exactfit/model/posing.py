"""From the user's arguments to a `Problem`."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from exactfit.dialect import Column, Option, Piece, Rows
from exactfit.errors import InputError
from exactfit.model.box import Box, Side
from exactfit.model.equations import Noise
from exactfit.model.prior import Prior
from exactfit.model.problem import Problem
from exactfit.model.scaled_equations import cheapest_equations
from exactfit.numbers import arithmetic
from exactfit.numbers.containers import is_container
from exactfit.numbers.convert import as_vector
from exactfit.numbers.logarithms import log2
from exactfit.numbers.matrix import Data, Floats, Matrix
from exactfit.numbers.options import not_negative, number, whole_number
from exactfit.numbers.sparse import SparseMatrix
from exactfit.numbers.stacking import exact_floats, hstack, vstack

_SIGMA_RISK = 1e-9  # that Gaussian noise passes the bound taken for it, in any row


def pose(
    X: Data,
    Y: Data | None,
    *,
    denominator: Any = None,
    max_denominator: Any = None,
    bounds: Any = None,
    max_terms: Any = None,
    noise: Any = None,
    sigma: Any = None,
    exact: bool = False,
    intercept: bool = False,
    max_candidates: Any = 2,
    any_solution: bool = False,
    seed: Any = 0,
    needs_dependencies: bool = False,
    shared_errors: Floats | None = None,
) -> Problem:
    """Check the options of `solve` against the data and each other."""
    samples, p = X.real.shape
    Y = Y or Data(exact_floats(np.zeros((samples, 0))))
    if Y.real.shape[0] != samples:
        raise InputError(
            f"X has {samples} row(s) but y has {Y.real.shape[0]}: one value a row is needed"
        )
    columns = column_names(X)
    count = Y.real.shape[1]
    targets = Y.names or (("y",) if count == 1 else tuple(f"y{k}" for k in range(count)))
    box = read_bounds(bounds, p + intercept, intercept)
    if intercept:
        X, columns = with_ones(X), (*columns, "1")
    is_complex = X.imaginary is not None or Y.imaginary is not None
    declared = _read_noise(noise, sigma, samples)
    if declared and is_complex:
        declared = declared.take(np.arange(2 * samples) % samples)
    denominator = None if denominator is None else whole_number(denominator, "denominator", 1)
    largest = (
        None if max_denominator is None else whole_number(max_denominator, "max_denominator", 1)
    )
    max_terms = None if max_terms is None else whole_number(max_terms, "max_terms", 0)
    return Problem(
        cheapest_equations(_real_rows(X, is_complex), _real_rows(Y, is_complex), declared),
        Prior(1 if largest == 1 else denominator, largest, box, max_terms=max_terms),
        samples,
        columns,
        targets,
        errors_declared=exact or declared is not None,
        intercept=intercept,
        max_candidates=whole_number(max_candidates, "max_candidates", 1),
        seed=whole_number(seed, "seed", 0),
        needs_dependencies=needs_dependencies,
        shared_errors=shared_errors,
        any_solution=bool(any_solution),
    )


def column_names(X: Data) -> tuple[str, ...]:
    return X.names or _default_names(X.real.shape[1])


@lru_cache(maxsize=4)
def _default_names(count: int) -> tuple[str, ...]:
    return tuple(f"x{j}" for j in range(count))


def with_ones(X: Data) -> Data:
    """With the column of an intercept."""
    if isinstance(X.real, SparseMatrix):
        return Data(X.real.with_ones())
    return hstack([X, Data(exact_floats(np.ones((X.real.shape[0], 1))))])


def _real_rows(data: Data, is_complex: bool) -> Matrix:
    if not is_complex:
        return data.real
    return vstack([data.real.take(), data.imaginary or exact_floats(np.zeros(data.real.shape))])


def read_bounds(bounds: Any, count: int, intercept: bool = False) -> Box:
    if bounds is None:
        return Box()
    if not is_container(bounds) or len(bounds) != 2:
        raise InputError("bounds must be a pair (low, high), each a number, None or one per column")
    low, high = (
        _read_side(side, name, count, intercept, infinity)
        for side, name, infinity in zip(
            bounds, ("lower", "upper"), (-math.inf, math.inf), strict=True
        )
    )
    is_uniform = not any(map(is_container, bounds))
    for j, (least, most) in enumerate(zip(low[:1] if is_uniform else low, high, strict=False)):
        if least is not None and most is not None and least > most:
            raise InputError(
                Option("bounds"), ", ", Column(j), ": the lower bound is above the upper one"
            )
    return Box(low, high) if any(side is not None for side in low + high) else Box()


def _read_side(side: Any, name: str, count: int, intercept: bool, infinity: float) -> Side:
    def read(value: Any, *place: Piece) -> Fraction | None:
        is_open = value is None or (isinstance(value, float | np.floating) and value == infinity)
        return None if is_open else number(value, *place)

    if not is_container(side):
        return (read(side, f"the {name} bound"),) * count
    values = [read(value, f"the {name} bound of ", Column(j)) for j, value in enumerate(side)]
    if intercept and len(values) == count - 1:
        values.append(None)
    if len(values) != count:
        raise InputError(f"bounds: {len(values)} {name} bounds were given for {count} columns")
    return tuple(values)


def _read_noise(noise: Any, sigma: Any, samples: int) -> Noise | None:
    if noise is not None and sigma is not None:
        raise InputError("give noise (a bound) or sigma (a standard deviation), not both")
    name, given = ("noise", noise) if sigma is None else ("sigma", sigma)
    if given is None:
        return None
    data = as_vector(given, name, exact=True)
    sizes = data.real.rational().midpoints()[:, 0]
    if len(sizes) not in (1, samples):
        raise InputError(f"{name} has {len(sizes)} values, but there are {samples} rows")
    if data.imaginary is not None:
        raise InputError(f"{name} must be real")
    if (sizes < 0).any():
        place = (", ", Rows([int(np.argmax(sizes < 0))])) if len(sizes) > 1 else ()
        raise InputError(Option(name), *place, ": must not be negative")
    logarithms = np.array([log2(size) for size in sizes])
    if sigma is None:
        return Noise(sizes, logarithms - math.log2(3) / 2)
    return Noise(sizes * math.ceil(math.sqrt(2 * math.log(2 * samples / _SIGMA_RISK))), logarithms)


def with_noise(values: Data, noise: Any) -> Data:
    """For calls whose `noise` is a bound on the error of every value."""
    return (
        values if noise is None else arithmetic.widened(values, extra=not_negative(noise, "noise"))
    )
