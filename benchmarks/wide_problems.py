"""Wide designs, and the answers of few values that they can single out."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def _correlated(rng: Generator, n: int, p: int) -> Floats:
    """Each column is nine tenths of the one before."""
    X = rng.normal(size=(n, p))
    for j in range(1, p):
        X[:, j] = 0.9 * X[:, j - 1] + 0.19**0.5 * X[:, j]
    return X


def _cosines(rng: Generator, n: int, p: int) -> Floats:
    return np.cos(np.pi * np.outer(rng.choice(p, n, replace=False) + 0.5, np.arange(p)) / p)


DESIGNS: dict[str, Callable[[Generator, int, int], Floats]] = {
    "gaussian": lambda rng, n, p: rng.normal(size=(n, p)),
    "uniform": lambda rng, n, p: rng.random((n, p)),
    "signs": lambda rng, n, p: rng.choice([-1.0, 1.0], (n, p)),
    "masks": lambda rng, n, p: rng.choice([0.0, 1.0], (n, p)),
    "counts": lambda rng, n, p: rng.poisson(5, (n, p)).astype(float),
    "thinned": lambda rng, n, p: rng.normal(size=(n, p)) * (rng.random((n, p)) < 0.3),
    "scaled": lambda rng, n, p: rng.normal(size=(n, p)) * 10 ** rng.uniform(-2, 2, p),
    "correlated": _correlated,
    "cosines": _cosines,
    "chebyshev": lambda rng, n, p: np.polynomial.chebyshev.chebvander(rng.uniform(-1, 1, n), p - 1),
}


def sparse_vector(rng: Generator, p: int, terms: int, largest: int = 9) -> NDArray[np.int64]:
    b = np.zeros(p, np.int64)
    sizes = rng.integers(1, largest + 1, terms)
    b[rng.choice(p, terms, replace=False)] = sizes * rng.choice([-1, 1], terms)
    return b
