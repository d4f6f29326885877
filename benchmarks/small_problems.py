"""Random small bounded problems, and their answers by brute force in exact arithmetic."""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import Any

import numpy as np


@dataclass(frozen=True)
class SmallProblem:
    """Arguments for `solve`, and every allowed vector that fits."""

    X: list[list[Any]]
    y: list[Any]
    options: dict[str, Any]
    solutions: set[tuple[Fraction, ...]]

    def agrees(self, fit: Any) -> bool:
        status = ["none", "unique", "ambiguous"][min(len(self.solutions), 2)]
        return fit.status == status and sorted(fit.candidates) == sorted(self.solutions)


def _design(rng: Random, n: int, p: int) -> np.ndarray:
    top = rng.choice([1, 3, 30, 1000, 10**6, 10**25])
    X = np.array([[rng.randint(-top, top) for _ in range(p)] for _ in range(n)], dtype=object)
    if p > 1 and rng.random() < 0.25:
        X[:, rng.randrange(p)] = X @ [rng.randint(-2, 2) for _ in range(p)]
    if n > 1 and rng.random() < 0.2:
        X[-1] = X[0] * rng.randint(-3, 3)
    for axis, count in ((0, n), (1, p)):
        if rng.random() < 0.25:
            scales = [10 ** rng.randint(0, 14) for _ in range(count)]
            X = X * np.expand_dims(np.array(scales, dtype=object), 1 - axis)
    return X


def small_problem(seed: int) -> SmallProblem:
    """Exact, noisy or held in balls; perhaps rank-deficient, badly scaled or with no solution."""
    rng = Random(seed)
    p = rng.randint(1, 5)
    n = rng.choice([1, 1, 2, rng.randint(1, p + 2), p + 12])
    X = _design(rng, n, p)
    largest = rng.choice([1, 1, 1, 2, 3])
    searched = largest > 1 and rng.random() < 0.5
    width = max(1, int(3000 ** (1 / p)) // largest // 2)
    low = [rng.randint(-width, 0) + rng.choice([0, 0, 0, 1000]) for _ in range(p)]
    high = [least + rng.randint(0, min(width, 60)) for least in low]
    truth = [rng.randint(largest * a, largest * b) for a, b in zip(low, high, strict=True)]
    size = max(1, max(map(abs, X.flat)))
    noise = rng.choice([0, 0, 1, rng.randint(0, size), rng.randint(0, math.isqrt(size))])
    radius = rng.choice([0, 0, 0, 1, size // 10**5])
    y = [value // largest + rng.randint(-noise, noise) for value in X @ truth]
    if rng.random() < 0.2:
        y[rng.randrange(n)] += rng.choice([1, rng.randint(0, size)])
    solutions = set()
    for q in range(1, largest + 1) if searched else [largest]:
        ranges = (range(q * a, q * b + 1) for a, b in zip(low, high, strict=True))
        grid = np.array(list(itertools.product(*ranges)), dtype=object)
        for row, value in zip(X, y, strict=True):
            allowance = q * noise + radius * np.abs(grid).sum(axis=1)
            grid = grid[(np.abs(grid @ row - q * value) <= allowance).astype(bool)]
        solutions |= {tuple(Fraction(value, q) for value in point) for point in grid}
    options = {
        "max_denominator" if searched else "denominator": largest,
        "bounds": (low, high),
        "noise": noise,
        "max_candidates": 10**5,
    }
    entries = [[f"[{x} +/- {radius}]" if radius else x for x in row] for row in X.tolist()]
    return SmallProblem(entries, y, options, solutions)
