"""Tables whose model is simple, or almost: a design, a flaw in the model, and a way of measuring.

`draw(design, flaw, seed)` crosses the first two, and picks the sizes and the measurement itself.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias
from zlib import crc32

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks import wide_problems as wide

Floats: TypeAlias = NDArray[np.float64]
_SPARSE = "gaussian", "signs", "counts", "scaled", "correlated", "chebyshev"
NO_TRACE = "no trace"  # rounding has erased the flaw, and left an exact table of the coef


class NearlyRight(NamedTuple):
    """`simple` is the model without its flaw; `truth` is what multiplies the columns in fact."""

    X: Any
    y: Any
    options: dict[str, Any]
    simple: tuple[Fraction, ...]
    truth: Floats
    measurement: str

    def fault(self, fit: Any) -> str | None:
        if fit.coef is None or fit.coef == self.simple == tuple(self.truth):
            return None
        grid = math.lcm(*(value.denominator for value in self.simple))
        distances = np.abs(np.array(fit.coef, float) - self.truth)
        if any(grid % value.denominator for value in fit.coef):
            fault = "invented denominator"
        elif (distances > np.array(fit.resolution) + np.spacing(np.abs(self.truth))).any():
            fault = "past its resolution"
        else:
            return None
        return NO_TRACE if self._is_exactly(fit.coef) else fault

    def _is_exactly(self, coef: tuple[Fraction, ...]) -> bool:
        """Whether the table, read as exact decimals, is one that this model would give."""
        X, y = (
            np.vectorize(lambda v: Fraction(str(v)))(np.array(a, str)) for a in (self.X, self.y)
        )
        return len(y) > np.count_nonzero(coef) and bool((X @ np.array(coef) == y).all())


def _rows(rng: Generator, p: int) -> int:
    return p + int(math.exp(rng.uniform(math.log(3), math.log(400))))


def _gaussian(rng: Generator, p: int) -> Floats:
    return rng.normal(size=(_rows(rng, p), p))


def _with_intercept(rng: Generator, p: int) -> Floats:
    X = rng.uniform(0, 10, (_rows(rng, p), p))
    X[:, 0] = 1
    return X


def _counts(rng: Generator, p: int) -> Floats:
    return rng.poisson(5, (_rows(rng, p), p)).astype(float)


def _groups(rng: Generator, p: int) -> Floats:
    n = _rows(rng, p) + p
    return np.column_stack([np.eye(p - 1)[np.arange(n) % (p - 1)], rng.normal(size=n)])


def _powers(rng: Generator, p: int) -> Floats:
    return np.vander(rng.uniform(-1, 2, _rows(rng, p)), min(p, 7), increasing=True)


def _scaled(rng: Generator, p: int) -> Floats:
    return _gaussian(rng, p) * 10.0 ** rng.integers(-2, 4, p)


def _correlated(rng: Generator, p: int) -> Floats:
    X = _gaussian(rng, p)
    return X + 3 * rng.normal(size=(len(X), 1))


def _heavy_tailed(rng: Generator, p: int) -> Floats:
    return rng.standard_t(2, (_rows(rng, p), p))


DESIGNS: dict[str, Callable[[Generator, int], Floats]] = {
    "gaussian": _gaussian,
    "intercept": _with_intercept,
    "counts": _counts,
    "groups": _groups,
    "powers": _powers,
    "scaled": _scaled,
    "correlated": _correlated,
    "heavy-tailed": _heavy_tailed,
    "square": lambda rng, p: rng.normal(size=(p, p)),
    "wide": lambda rng, p: rng.normal(size=(max(1, p // 2), p)),
}


def _for_sparse(
    design: Callable[[Generator, int, int], Floats],
) -> Callable[[Generator, int], Floats]:
    """Eight columns for each of the p terms, and anything from one row to half as many."""
    return lambda rng, p: design(rng, int((4 * p) ** rng.uniform(0.3, 1)), 8 * p)


DESIGNS |= {f"sparse-{name}": _for_sparse(wide.DESIGNS[name]) for name in _SPARSE}


def _size(rng: Generator) -> float:
    """Of a flaw: anything from far below most noise to a third of a step."""
    return float(rng.choice([-1, 1]) * 10 ** rng.uniform(-9, -0.5))


def _off_grid(count: int) -> Callable[[Generator, Floats, Floats], tuple[Floats, Floats]]:
    def flaw(rng: Generator, X: Floats, b: Floats) -> tuple[Floats, Floats]:
        b = b.copy()
        among = np.flatnonzero(b) if not b.all() and rng.random() < 0.5 else len(b)
        b[rng.choice(among, count, replace=False)] += [_size(rng) for _ in range(count)]
        return b, X @ b

    return flaw


def _shared_real(rng: Generator, X: Floats, b: Floats) -> tuple[Floats, Floats]:
    """As in ``1 + sqrt(2)`` and ``3 - 2 sqrt(2)``."""
    b = b + rng.integers(-3, 4, len(b)) * _size(rng) * (b != 0)
    return b, X @ b


def _gain(rng: Generator, X: Floats, b: Floats) -> tuple[Floats, Floats]:
    b = b * (1 + _size(rng) if rng.random() < 0.5 else rng.uniform(0.1, 3))
    return b, X @ b


def _offset(rng: Generator, X: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Where the columns can make a constant, it goes into their coefficients."""
    size, (shares, missed, *_) = _size(rng), np.linalg.lstsq(X, np.ones(len(X)))
    return b + size * shares.round(9) * bool(len(missed) and missed[0] < 1e-18), X @ b + size


def _next_term(rng: Generator, X: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The series goes on past the last column."""
    return b, X @ b + _size(rng) * X[:, -1] * X[:, 1] / (np.abs(X[:, 1]).max() or 1)


FLAWS: dict[str, Callable[[Generator, Floats, Floats], tuple[Floats, Floats]]] = {
    "none": lambda rng, X, b: (b, X @ b),
    "one off": _off_grid(1),
    "two off": _off_grid(2),
    "gain": _gain,
    "shared real": _shared_real,
    "offset": _offset,
    "truncated series": _next_term,
}
MEASUREMENTS = ("float64", "float32", "decimals", "significant figures", "noise", "declared noise")


def _measure(rng: Generator, kind: str, X: Floats, y: Floats) -> tuple[Any, Any, dict[str, Any]]:
    if kind == "float32":
        return X.astype(np.float32), y.astype(np.float32), {}
    if kind == "decimals":
        places = int(rng.integers(2, 10))
        return X.round(places), y.round(places), {}
    if kind == "significant figures":
        write = np.vectorize(f"{{:.{rng.integers(3, 12)}e}}".format)
        return write(X).tolist(), write(y).tolist(), {}
    if kind == "float64":
        return X, y, {}
    sigma = 10 ** rng.uniform(-9, -2)
    if kind == "declared noise":
        return X, y + sigma * rng.normal(size=len(y)), {"sigma": sigma}
    return X, y + sigma * rng.standard_t(rng.choice([3, 30]), len(y)), {}


def draw(design: str, flaw: str, seed: int) -> NearlyRight:
    rng = np.random.default_rng([crc32(f"{design} {flaw}".encode()), seed])
    terms = int(rng.integers(2, 7 if design.startswith("sparse") else 13))
    X = DESIGNS[design](rng, terms)
    numerators, q = rng.integers(1, 10, X.shape[1]), int(rng.choice([1, 1, 1, 2, 4]))
    numerators *= rng.choice([-1, 1], X.shape[1])
    if design.startswith("sparse"):
        numerators[rng.permutation(X.shape[1])[terms:]] = 0
    truth, y = FLAWS[flaw](rng, X, numerators / q)
    simple, kind = tuple(Fraction(int(v), q) for v in numerators), str(rng.choice(MEASUREMENTS))
    return NearlyRight(*_measure(rng, kind, X, y), simple, truth, kind)
