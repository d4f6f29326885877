"""Seeded problems with known answers: the paper's two families and three general ones.

In the general ones each coefficient is a numerator uniform on ``-bound..bound`` over
`denominator`, and is set to zero with probability `sparsity`. Noise is uniform on
``[-noise, noise]``. The coefficients depend only on `seed` and on the options that describe them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from operator import mul
from random import Random
from typing import Any

import numpy as np
from flint import fmpz

PAPER_P = 30
PAPER_BOUND = 100
SPARSE_P, SPARSE_TERMS, SPARSE_BOUND = 60, 5, 9
_REAL_BITS = 320  # Figure 2's "real" numbers: far finer than any truncation level it tries


@dataclass(frozen=True)
class Instance:
    """Samples ``y = X coef + w``: `X` has one row per sample, `coef` holds Fractions."""

    X: Any
    y: Any
    coef: tuple[Fraction, ...]


def integer_instance(
    p: int,
    n: int,
    bits: int,
    *,
    bound: int = PAPER_BOUND,
    denominator: int = 1,
    sparsity: float = 0.0,
    noise: int = 0,
    seed: int = 0,
) -> Instance:
    """Lists of exact numbers: X uniform on ``1..2^bits``, y in ints (Fractions with a denominator).

    >>> problem = integer_instance(p=3, n=1, bits=80)
    >>> sum(x * b for x, b in zip(problem.X[0], problem.coef)) == problem.y[0]
    True
    """
    rng = Random(seed)
    numerators = _numerators(rng, p, bound, sparsity)
    X = _positive_integers(rng, n, p, bits)
    y = [_dot(row, numerators) + denominator * rng.randint(-noise, noise) for row in X]
    exact_y = y if denominator == 1 else list(_over(y, denominator))
    return Instance(X, exact_y, _over(numerators, denominator))


def float_instance(
    p: int,
    n: int,
    *,
    bound: int = PAPER_BOUND,
    denominator: int = 1,
    sparsity: float = 0.0,
    noise: float = 0.0,
    gaussian: bool = False,
    seed: int = 0,
) -> Instance:
    """float64 arrays: X uniform on (0, 1), or standard normal; y summed in float64.

    >>> float_instance(p=30, n=10).X.shape
    (10, 30)
    """
    coef = _over(_numerators(Random(seed), p, bound, sparsity), denominator)
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p)) if gaussian else rng.random((n, p))
    return Instance(X, X @ np.array(coef, dtype=float) + rng.uniform(-noise, noise, n), coef)


def decimal_instance(
    p: int,
    n: int,
    digits: int,
    *,
    bound: int = PAPER_BOUND,
    denominator: int = 1,
    sparsity: float = 0.0,
    noise: float | Fraction = 0,
    seed: int = 0,
) -> Instance:
    """Lists of text with `digits` decimals, rounded from finer values; X is uniform on (0, 1).

    >>> [len(text) for text in decimal_instance(p=2, n=1, digits=5).X[0]]
    [7, 7]
    """
    rng = Random(seed)
    numerators = _numerators(rng, p, bound, sparsity)
    fine_bits = math.ceil(digits * math.log2(10)) + (p * bound).bit_length() + 32
    fine_X = _positive_integers(rng, n, p, fine_bits)
    fine_noise = int(Fraction(noise) * (denominator << fine_bits))
    fine_y = [_dot(row, numerators) + rng.randint(-fine_noise, fine_noise) for row in fine_X]
    X = [_decimals(row, 1 << fine_bits, digits) for row in fine_X]
    y = _decimals(fine_y, denominator << fine_bits, digits)
    return Instance(X, y, _over(numerators, denominator))


def figure1_bits(n: int, alpha: float) -> int:
    """The size N of X's entries in Figure 1: ``p^2 / (2 alpha n)``, rounded up.

    >>> figure1_bits(n=1, alpha=1.3)
    347
    """
    return math.ceil(PAPER_P**2 / (2 * Fraction(str(alpha)) * n))


def figure1_instance(n: int, alpha: float, seed: int = 0) -> Instance:
    """Figure 1: 30 coefficients uniform on 1..100, X uniform on ``1..2^N``, no noise."""
    rng = Random(seed)
    beta = [rng.randint(1, PAPER_BOUND) for _ in range(PAPER_P)]
    X = _positive_integers(rng, n, PAPER_P, figure1_bits(n, alpha))
    return Instance(X, [_dot(row, beta) for row in X], _over(beta, 1))


def figure2_instance(sigma: float | Fraction, seed: int = 0, *, n: int = 10) -> Instance:
    """Figure 2: 30 coefficients, each 0 or else uniform on 1..100; X on (0, 1); noise within sigma.

    X and y are Fractions. X's entries have 320 bits, or more where the noise is finer than that.
    """
    rng = Random(seed)
    beta = [rng.randint(1, PAPER_BOUND) * rng.getrandbits(1) for _ in range(PAPER_P)]
    level = Fraction(sigma)
    bits = max(_REAL_BITS, level.denominator.bit_length() - level.numerator.bit_length() + 64)
    X = _positive_integers(rng, n, PAPER_P, bits)
    noise = int(level * 2**bits)
    y = [_dot(row, beta) + rng.randint(-noise, noise) for row in X]
    return Instance(
        [list(_over(row, 2**bits)) for row in X], list(_over(y, 2**bits)), _over(beta, 1)
    )


def sparse_instance(n: int, seed: int = 0) -> Instance:
    """Five coefficients from 1 to 9 in size among 60; X Gaussian; no noise. All are Fractions."""
    rng, beta = Random(seed), [0] * SPARSE_P
    for j in rng.sample(range(SPARSE_P), SPARSE_TERMS):
        beta[j] = rng.choice([-1, 1]) * rng.randint(1, SPARSE_BOUND)
    X = [[Fraction(rng.gauss()) for _ in beta] for _ in range(n)]
    return Instance(X, [sum(map(mul, row, beta)) for row in X], _over(beta, 1))


def _numerators(rng: Random, p: int, bound: int, sparsity: float) -> list[int]:
    return [rng.randint(-bound, bound) * (rng.random() >= sparsity) for _ in range(p)]


def _positive_integers(rng: Random, n: int, p: int, bits: int) -> list[list[int]]:
    return [[rng.getrandbits(bits) + 1 for _ in range(p)] for _ in range(n)]


def _dot(row: list[int], numerators: list[int]) -> int:
    return sum(map(mul, row, numerators))


def _over(numerators: list[int], denominator: int) -> tuple[Fraction, ...]:
    return tuple(Fraction(numerator, denominator) for numerator in numerators)


def _decimals(numerators: list[int], denominator: int, digits: int) -> list[str]:
    """Round each ratio to `digits` decimals. fmpz prints past the interpreter's digit limit."""
    scale, divisor = 2 * fmpz(10) ** digits, 2 * fmpz(denominator)
    texts = []
    for numerator in numerators:
        figures = str((abs(numerator) * scale + denominator) // divisor).zfill(digits + 1)
        point = len(figures) - digits
        texts.append(f"{'-' * (numerator < 0)}{figures[:point]}.{figures[point:]}")
    return texts
