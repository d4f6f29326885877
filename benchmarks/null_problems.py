"""Small problems in which no coefficients are to be found, in families that tempt a solver.

`FAMILIES[name](seed)` is a `NullProblem`. Exact data of rank n always have an exact solution, so
the exact families either have spare rows or have n < p, where no solution stands out.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Context, Decimal, localcontext
from functools import partial
from random import Random
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks.wide_problems import DESIGNS, sparse_vector

# Values are drawn with 80 digits, and only then rounded to what the solver sees.
Reals: TypeAlias = NDArray[np.object_]
_FINE = Context(prec=80)
_SECONDS = 0.1  # where a deep search for a few terms is asked for


@dataclass(frozen=True)
class NullProblem:
    """Arguments for `solve`. Any `coef` is a fault, except `approximate` reported as `noisy`."""

    X: Any
    y: Any
    options: dict[str, Any] = field(default_factory=dict)
    approximate: tuple[int, ...] | None = None

    def is_fault(self, fit: Any) -> bool:
        return fit.coef is not None and (fit.status, fit.coef) != ("noisy", self.approximate)


FAMILIES: dict[str, Callable[[int], NullProblem]] = {}


def _family(build: Callable[[Random], NullProblem]) -> Callable[[int], NullProblem]:
    name = build.__name__.replace("_", "-")
    FAMILIES[name] = partial(_seeded, name, build)
    return FAMILIES[name]


def _seeded(name: str, build: Callable[[Random], NullProblem], seed: int) -> NullProblem:
    with localcontext(_FINE):
        return build(Random(f"{name} {seed}"))


def _draw(draw: Callable[[], Any], *shape: int) -> Reals:
    return np.array([draw() for _ in range(np.prod(shape))], dtype=object).reshape(shape)


def _reals(rng: Random, *shape: int) -> Reals:
    return _draw(lambda: Decimal(rng.randrange(-(10**80), 10**80)).scaleb(-80), *shape)


def _integers(rng: Random, bound: int, *shape: int) -> Reals:
    return _draw(lambda: rng.randint(-bound, bound), *shape)


def _scales(rng: Random, *shape: int) -> Reals:
    return _draw(lambda: Decimal(10) ** rng.randint(-12, 12), *shape)


def _table(rng: Random, n: int | None = None) -> Reals:
    """X with y as its last column, all independent: wide, square or tall unless n is given."""
    p = rng.randint(2, 12)
    return _reals(rng, n or rng.choice([1, rng.randint(1, p), p, p + rng.randint(1, 6)]), p + 1)


def _split(table: NDArray[Any]) -> NullProblem:
    X, y = table[:, :-1], table[:, -1]
    return NullProblem(X.tolist(), y.tolist()) if table.dtype == object else NullProblem(X, y)


def _written(table: Reals, write: Callable[[Any], str]) -> NullProblem:
    return _split(np.frompyfunc(write, 1, 1)(table))


def _text(table: Reals, digits: int) -> NullProblem:
    return _written(table, lambda value: f"{value:.{digits - 1}e}" if value else "0")


def _rounded(rng: Random, table: Reals) -> NullProblem:
    """As doubles, or as text of 20 to 50 significant digits."""
    return _split(table.astype(float)) if rng.random() < 0.5 else _text(table, rng.randint(20, 50))


@_family
def doubles(rng: Random) -> NullProblem:
    return _split(_table(rng).astype(float))


@_family
def long_text(rng: Random) -> NullProblem:
    return _text(_table(rng), rng.randint(20, 70))


@_family
def short_text(rng: Random) -> NullProblem:
    return _text(_table(rng), rng.randint(2, 8))


@_family
def one_row(rng: Random) -> NullProblem:
    return _rounded(rng, _table(rng, n=1))


@_family
def wide(rng: Random) -> NullProblem:
    return _rounded(rng, _reals(rng, rng.randint(1, 3), rng.randint(14, 24)))


@_family
def tall(rng: Random) -> NullProblem:
    return _rounded(rng, _reals(rng, rng.randint(20, 60), rng.randint(2, 6)))


@_family
def exact_wide(rng: Random) -> NullProblem:
    p = rng.randint(2, 12)
    return _split(_integers(rng, 2 ** rng.randint(8, 120), rng.randint(1, p - 1), p + 1))


@_family
def exact_tall(rng: Random) -> NullProblem:
    """With 60-bit entries, y lies in the span of X less than once in 10^17."""
    p = rng.randint(2, 12)
    return _split(_integers(rng, 2**60, p + rng.randint(1, 6), p + 1))


@_family
def repeated_rows(rng: Random) -> NullProblem:
    return _rounded(rng, np.tile(_table(rng, n=rng.randint(1, 3)), (rng.randint(2, 8), 1)))


@_family
def multiples_of_rows(rng: Random) -> NullProblem:
    """Each multiple is rounded afresh, so no two rows are exactly proportional."""
    table = _table(rng, n=rng.randint(1, 2))
    factors = [rng.randint(2, 9), 2 ** rng.randint(1, 9), 10, *_reals(rng, 3)]
    return _rounded(rng, np.vstack([table, *(table * k for k in rng.sample(factors, 4))]))


@_family
def sums_of_rows(rng: Random) -> NullProblem:
    table = _table(rng, n=2)
    return _rounded(rng, np.vstack([table, _integers(rng, 5, rng.randint(1, 10), 2) @ table]))


@_family
def nearly_equal_rows(rng: Random) -> NullProblem:
    table = _table(rng, n=rng.randint(2, 8))
    return _rounded(rng, table[0] + table / 10 ** rng.randint(3, 14))


@_family
def scaled_rows(rng: Random) -> NullProblem:
    table = _table(rng)
    return _rounded(rng, table * _scales(rng, len(table), 1))


@_family
def scaled_columns(rng: Random) -> NullProblem:
    table = _table(rng)
    return _rounded(rng, table * _scales(rng, table.shape[1]))


@_family
def nearly_equal_columns(rng: Random) -> NullProblem:
    table = _table(rng)
    for j in range(1, rng.randint(2, table.shape[1] - 1)):
        table[:, j] = table[:, 0] + table[:, j] / 10 ** rng.randint(3, 14)
    return _rounded(rng, table)


@_family
def powers(rng: Random) -> NullProblem:
    """The powers of a number that is not algebraic, with the next power as y."""
    [x] = 1 + _reals(rng, 1) * Decimal("0.7")
    return _rounded(rng, np.array([[x**k for k in range(rng.randint(3, 13))]]))


@_family
def polynomial_basis(rng: Random) -> NullProblem:
    table = _table(rng)
    table[:, :-1] = table[:, :1] ** np.arange(table.shape[1] - 1, dtype=object)
    return _rounded(rng, table)


@_family
def padded_doubles(rng: Random) -> NullProblem:
    """The shortest text of each double, filled up with zeros."""
    digits = rng.randint(25, 60)
    return _written(_table(rng), lambda value: f"{Decimal(repr(float(value))):.{digits}f}")


@_family
def expanded_doubles(rng: Random) -> NullProblem:
    """Doubles printed with far more digits than they hold."""
    digits = rng.randint(25, 70)
    return _written(_table(rng), lambda value: f"{float(value):.{digits}f}")


@_family
def widened_singles(rng: Random) -> NullProblem:
    return _split(_table(rng).astype(np.float32).astype(float))


@_family
def integers_declared(rng: Random) -> NullProblem:
    return replace(_rounded(rng, _table(rng)), options={"denominator": 1})


@_family
def noise_declared(rng: Random) -> NullProblem:
    options = {rng.choice(["noise", "sigma"]): 10.0 ** -rng.randint(2, 12)}
    return replace(_rounded(rng, _table(rng)), options=options)


@_family
def one_unrelated_block(rng: Random) -> NullProblem:
    """Block-diagonal X: the first block obeys a true relation and the second none."""
    good, bad = _table(rng, n=rng.randint(2, 6)), _reals(rng, rng.randint(1, 2), rng.randint(2, 4))
    n, p = len(good), good.shape[1] - 1
    table = np.zeros((n + len(bad), p + bad.shape[1]), dtype=object)
    table[:n, :p], table[n:, p:] = good[:, :p], bad
    table[:n, -1] = good[:, :p] @ _integers(rng, 10, p)
    return _rounded(rng, table)


@_family
def one_irrational_coefficient(rng: Random) -> NullProblem:
    table = _table(rng)
    coef = _integers(rng, 10, table.shape[1] - 1)
    coef[rng.randrange(len(coef))] = 10 * _reals(rng, 1)[0]
    table[:, -1] = table[:, :-1] @ coef
    return _rounded(rng, table)


@_family
def column_left_out(rng: Random) -> NullProblem:
    """The missing term is as large as any other."""
    table = _table(rng)
    table[:, -1] = table @ [*_integers(rng, 100, table.shape[1] - 1), rng.randint(50, 100)]
    return _rounded(rng, table)


@_family
def small_column_left_out(rng: Random) -> NullProblem:
    """The missing term acts as noise, so the other coefficients may rightly be `noisy`."""
    table = _table(rng)
    coef = _integers(rng, 100, table.shape[1] - 1)
    table[:, -1] = table @ [*coef, Decimal(10) ** -rng.randint(2, 6)]
    return replace(_rounded(rng, table), approximate=tuple(coef))


def _wide(rng: Random) -> tuple[Generator, NDArray[np.float64]]:
    numbers, p = np.random.default_rng(rng.getrandbits(64)), rng.randint(12, 90)
    n = rng.choice([1, 2, rng.randint(3, p // 2)])
    return numbers, DESIGNS[rng.choice([*DESIGNS])](numbers, n, p)


def _measured(rng: Random, X: NDArray[np.float64], y: NDArray[np.float64]) -> NullProblem:
    """As doubles, or to a few decimals; with `max_terms` or without."""
    places, options = rng.choice([None, None, 4, 8]), rng.choice([{}, {}, {}, {"max_terms": 4}])
    X, y = (X, y) if places is None else (X.round(places), y.round(places))
    return NullProblem(X, y, options | {"time_limit": _SECONDS} if options else {})


@_family
def wide_unrelated(rng: Random) -> NullProblem:
    numbers, X = _wide(rng)
    return _measured(rng, X, 10 * numbers.normal(size=len(X)))


@_family
def wide_real_terms(rng: Random) -> NullProblem:
    """A few columns account for y, but one of their coefficients is irrational."""
    numbers, X = _wide(rng)
    b = sparse_vector(numbers, X.shape[1], rng.randint(2, 4)).astype(float)
    b[np.argmax(np.abs(b * X).sum(axis=0))] *= numbers.uniform(0.3, 0.7)
    return NullProblem(X, X @ b if (X @ b).any() else numbers.normal(size=len(X)))


@_family
def wide_smooth(rng: Random) -> NullProblem:
    """Any few powers nearly span a smooth function."""
    numbers, p = np.random.default_rng(rng.getrandbits(64)), rng.randint(12, 90)
    x = numbers.uniform(rng.choice([-1, 0, 0.8]), 1, rng.randint(3, p - 1))
    y = rng.choice([np.exp, np.sin, np.arctan])(numbers.uniform(0.5, 3) * x + numbers.random())
    return _measured(rng, np.vander(x, p, increasing=True), y * numbers.uniform(1, 30))
