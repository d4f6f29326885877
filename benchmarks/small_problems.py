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


def _sums(columns: np.ndarray, widths: list[int]) -> np.ndarray:
    """The sum for every choice of counts, in the order of `np.unravel_index`."""
    sums = np.zeros((1, len(columns)), np.int64)
    for column, width in zip(columns.T, widths, strict=True):
        sums = (sums[:, None] + np.outer(np.arange(width + 1), column)).reshape(-1, len(columns))
    return sums


def _counts_that_fit(X: np.ndarray, y: np.ndarray, widths: list[int], noise: int) -> list | None:
    """By meeting in the middle. None if the first row leaves too many pairs."""
    half = len(widths) // 2
    left, right = y - _sums(X[:, :half], widths[:half]), _sums(X[:, half:], widths[half:])
    order = np.argsort(right[:, 0])
    starts = np.searchsorted(right[order, 0], left[:, 0] - noise)
    stops = np.searchsorted(right[order, 0], left[:, 0] + noise, "right")
    if (stops - starts).sum() > 100_000:
        return None
    i = np.repeat(np.arange(len(left)), stops - starts)
    j = order[starts[i] + np.arange(len(i)) - np.searchsorted(i, i)]
    fitting = (i * len(right) + j)[(np.abs(left[i] - right[j]) <= noise).all(axis=1)]
    return np.transpose(np.unravel_index(fitting, np.add(widths, 1))).tolist()


def _narrow_design(rng: Random) -> tuple[np.ndarray, list[int]]:
    """Up to 30 unknowns of two to five values, with about as many bits of data."""
    top, n = rng.choice([1, 1, 1, 2, 4]), rng.choice([1, 1, 2, 3])
    p = rng.randint(8, {1: 30, 2: 18, 4: 13}[top])
    widths = [rng.choice([top, top, rng.randint(0, top)]) for _ in range(p)]
    size = 2 + int(2 ** ((math.log2(math.prod(w + 1 for w in widths)) + rng.uniform(-7, 3)) / n))
    least = rng.choice([0, -size])
    X = np.array([[rng.randint(least, size) for _ in range(p)] for _ in range(n)])
    for _ in range(rng.choice([0, 0, 1, 4])):
        X[:, rng.randrange(p)] = X[:, rng.randrange(p)] + rng.randint(-1, 1) * X[:, 0]
    return X, widths


def _wide_design(rng: Random) -> tuple[np.ndarray, list[int]]:
    """Weights near multiples of one number, as in Aardal and Lenstra's hard knapsacks."""
    base = rng.randint(300, 3000)
    X = np.array([[base * rng.randint(1, 9) + rng.randint(-4, 4) for _ in range(4)]])
    return X, [rng.randint(250, 400) for _ in range(4)]


def box_problem(seed: int) -> SmallProblem:
    """Large enough for the box to prune the walk, or so wide that it is branched on."""
    rng = Random(seed)
    make = _wide_design if seed % 8 == 0 else _narrow_design
    while True:
        X, widths = make(rng)
        share, noise = rng.choice([0.5, rng.random()]), rng.choice([0, 0, 0, 1, 5])
        truth = [
            width * (rng.random() < share) if rng.random() < 0.8 else width // 2 for width in widths
        ]
        y = X @ truth + [rng.choice([0, 0, rng.randint(-30, 30)]) for _ in X]
        counts = _counts_that_fit(X, y, widths, noise)
        if counts is not None and len(counts) <= 200:
            break
    low = np.array([rng.choice([0, 0, -1, 50]) for _ in widths])
    bounds = low.tolist(), (low + widths).tolist()
    options = {"denominator": 1, "bounds": bounds, "noise": noise, "max_candidates": 10**5}
    solutions = {tuple(map(Fraction, (low + each).tolist())) for each in counts}
    return SmallProblem(X.tolist(), (y + X @ low).tolist(), options, solutions)
