"""Cases beyond uniform X and uniform coefficients, built from the package's own instances."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import partial
from operator import mul
from random import Random
from typing import Any

import numpy as np

from benchmarks.harness.case import Case
from exactfit.numbers.matrix import Floats
from exactfit.paper.instances import PAPER_BOUND, Instance

Make = Callable[..., Instance]


def unrelated(case: Case) -> Case:
    """y belongs to another X. For inexact data only: exact data with n <= p always fit."""
    return case.but(make=partial(_unrelated, case.make), data=f"{case.data}, no relation")


def _unrelated(make: Make, seed: int) -> Instance:
    return Instance(make(seed=seed).X, make(seed=seed + 2**40).y, ())


def binary(case: Case) -> Case:
    """Coefficients 0 or 1, for a case of exact integers."""
    return case.but(make=partial(_binary, case.make), bound=1, data=f"{case.data}, b in 0..1")


def _binary(make: Make, seed: int) -> Instance:
    base = make(seed=seed)
    return _exact(base.X, [int(value > 0) for value in base.coef])


def signs(case: Case) -> Case:
    """X holds only 1 and -1, for a case of exact integers."""
    return case.but(make=partial(_signs, case.make), data=f"exact ±1, b up to {case.bound}")


def _signs(make: Make, seed: int) -> Instance:
    base = make(seed=seed)
    return _exact([[(-1) ** value for value in row] for row in base.X], list(map(int, base.coef)))


def _exact(X: list[list[int]], coef: list[int]) -> Instance:
    return Instance(X, [sum(map(mul, row, coef)) for row in X], tuple(map(Fraction, coef)))


def polynomial(case: Case) -> Case:
    """Each row holds the powers of one point in (0.5, 1), for a case of doubles or decimals."""
    return case.but(make=partial(_polynomial, case.make, case.scale), data=f"{case.data}, powers")


def _polynomial(make: Make, scale: int, seed: int) -> Instance:
    base = make(seed=seed)
    points = [(1 + Fraction(row[0])) / 2 for row in base.X]
    X = [[point**power for power in range(len(base.coef))] for point in points]
    y = [sum(map(mul, row, base.coef)) for row in X]
    if isinstance(base.X, np.ndarray):
        return Instance(np.array(X, dtype=float), np.array(y, dtype=float), base.coef)
    return Instance([_texts(row, scale) for row in X], _texts(y, scale), base.coef)


def redesigned(case: Case, design: str) -> Case:
    """For a case of doubles: X is changed as `DESIGNS` says, and y with it."""
    return case.but(make=partial(_redesigned, case.make, design), data=f"{case.data}, {design}")


# Columns that differ by a millionth, and columns whose sizes span six powers of ten.
DESIGNS: dict[str, Callable[[Floats], Floats]] = {
    "correlated": lambda X: X[:, :1] + 1e-6 * X,
    "scaled columns": lambda X: X * np.logspace(0, 6, X.shape[1]),
}


def _redesigned(make: Make, design: str, seed: int) -> Instance:
    base = make(seed=seed)
    return _in_doubles(DESIGNS[design](base.X), base.coef)


def _in_doubles(X: Floats, coef: tuple[Fraction, ...]) -> Instance:
    y = [float(sum(map(mul, map(Fraction, row), coef))) for row in X.tolist()]
    return Instance(X, np.array(y), coef)


def fractions(case: Case) -> Case:
    """For a case of doubles: each coefficient gets a denominator of its own, from 1 to 12."""
    common = math.lcm(*range(1, 13))
    make, data = partial(_fractions, case.make), f"{case.data}, separate denominators"
    return case.but(make=make, data=data, denominator=common, bound=case.bound * common)


def _fractions(make: Make, seed: int) -> Instance:
    base, rng = make(seed=seed), Random(seed)
    return _in_doubles(base.X, tuple(value / rng.randint(1, 12) for value in base.coef))


def many_targets(case: Case, count: int) -> Case:
    """For a case of decimals: y gets `count` columns, and `coef` one vector for each."""
    make = partial(_many_targets, case.make, case.scale, count)
    return case.but(make=make, data=f"{case.data}, {count} targets")


def _many_targets(make: Make, scale: int, count: int, seed: int) -> Instance:
    X, rng = make(seed=seed).X, Random(seed)
    draw = partial(rng.randint, -PAPER_BOUND, PAPER_BOUND)
    coefs: Any = tuple(tuple(draw() for _ in X[0]) for _ in range(count))
    rows = [[int(Fraction(text) * scale) for text in row] for row in X]
    Y = [[Fraction(sum(map(mul, row, coef)), scale) for coef in coefs] for row in rows]
    return Instance(X, [_texts(row, scale) for row in Y], coefs)


def _texts(values: list[Any], scale: int) -> list[str]:
    """Rounded to multiples of 1 / scale, which is a power of ten."""
    digits = len(str(scale)) - 1
    return [f"{Decimal(f'{round(value * scale)}e-{digits}'):f}" for value in values]
