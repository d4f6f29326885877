"""How few rows or digits a sparse answer takes, and how long, beside the textbook methods."""

import statistics
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import orthogonal_mp

import exactfit
from benchmarks.harness.case import select
from benchmarks.harness.report import duration, print_header, print_row
from benchmarks.wide_problems import sparse_vector
from exactfit.paper.baselines import basis_pursuit

_GUARD_DIGITS = 6  # that are computed beyond those written


class Case(NamedTuple):
    """Gaussian doubles; or with `digits`, uniform decimals."""

    columns: int
    terms: int
    rows: int
    digits: int | None = None
    is_deep: bool = True


CASES = {
    "5-of-1000-default": Case(1000, 5, 22, is_deep=False),
    "5-of-1000": Case(1000, 5, 14),
    "10-of-1000": Case(1000, 10, 35),
    "5-of-1000-44-rows": Case(1000, 5, 44, is_deep=False),
    "10-of-1000-66-rows": Case(1000, 10, 66, is_deep=False),
    "20-of-50000": Case(50_000, 20, 400, is_deep=False),
    "5-of-100": Case(100, 5, 1, 45),
    "4-of-300": Case(300, 4, 1, 60),
}


def draw(case: Case, seed: int) -> tuple[Any, Any, np.ndarray]:
    rng = np.random.default_rng(seed)
    b = sparse_vector(rng, case.columns, case.terms)
    if case.digits is None:
        X = rng.normal(size=(case.rows, case.columns))
        return X, X @ b, b
    digits, random, unit = case.digits, Random(seed), 10**_GUARD_DIGITS
    row = [random.randrange(10**digits * unit) for _ in b]
    texts = [f"{(v + unit // 2) // unit}e-{digits}" for v in (*row, np.dot(row, b.astype(object)))]
    return [texts[:-1]], texts[-1:], b


def _trial(method: Callable[[Any, Any], Any], X: Any, y: Any, b: np.ndarray) -> tuple[bool, float]:
    began = time.perf_counter()
    found = method(X, y)
    seconds = time.perf_counter() - began
    return found is not None and bool(np.abs(np.array(found, float) - b).max() < 1e-6), seconds


def _summary(trials: Sequence[tuple[bool, float]]) -> str:
    hits, seconds = zip(*trials, strict=True)
    return f"{sum(hits)} of {len(hits)}, {duration(statistics.median(seconds))}"


def main(options: Namespace) -> None:
    seeds = range(options.first_seed, options.first_seed + (options.seeds or 10))
    columns = ["Columns", "Terms", "Data", "Time limit", "exactfit", "OMP", "Basis pursuit"]
    print_header("Seeds recovered, and the median time", columns)
    exactfit.solve(*draw(Case(1000, 5, 100), 0)[:2])
    for case in map(CASES.__getitem__, select(CASES, options.cases)):
        limit = (options.limit or 30) if case.is_deep else None
        methods = [lambda X, y, limit=limit: exactfit.solve(X, y, time_limit=limit).coef]
        if case.digits is None:  # OMP is told the number of terms
            methods.append(lambda X, y, k=case.terms: orthogonal_mp(X, y, n_nonzero_coefs=k))
        if case.digits is None and case.columns <= 5000:
            methods.append(basis_pursuit)
        trials = [
            [_trial(method, *data) for method in methods] for data in (draw(case, s) for s in seeds)
        ]
        cells = [_summary(own) for own in zip(*trials, strict=True)]
        data = f"{case.digits} digits" if case.digits else f"{case.rows} rows"
        print_row(
            [f"{case.columns:,}", case.terms, data, limit or "", *cells, *[""] * (3 - len(cells))]
        )
