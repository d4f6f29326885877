"""nearest_integers beside RTKLIB's `lambda` (pyrtklib), and least_squares on ordinary data."""

import statistics
import time
from argparse import Namespace
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from benchmarks.harness.case import select
from benchmarks.harness.report import duration, figure, print_header, print_row

CASES = {"10": 20_000, "20": 4_000, "40": 30}  # dimensions, and problems in the stack
SINGLE_CALLS = 500
# Rows, columns, and whether the true coefficients are on the grid.
TABLES = [(100, 10, True), (1000, 100, True), (100_000, 100, True), (200, 50, False)]
TABLES += [(1000, 100, False)]


def problems(size: int, count: int, seed: int) -> tuple[Any, Any, Any]:
    """Estimates, their covariances ``G G' + 0.004 (I + ones)``, and the true integers."""
    rng = np.random.default_rng(seed)
    geometry = rng.normal(0, 3, (count, size, 3))
    covs = geometry @ geometry.mT + 0.004 * (np.eye(size) + 1)
    truths = rng.integers(-1000, 1001, (count, size))
    errors = np.linalg.cholesky(covs) @ rng.normal(size=(count, size, 1))
    return truths + errors[..., 0], covs, truths


def timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call(*arguments, **options)
    return time.perf_counter() - start, result


def with_rtklib(estimates: Any, covs: Any) -> tuple[float, list[Any]]:
    """The seconds in `lambda` alone, and its two candidates wherever it did not give up."""
    rtklib, size = import_module("pyrtklib"), estimates.shape[1]

    def array(values: Any) -> Any:
        result = rtklib.Arr1Ddouble(values.size)
        for index, value in enumerate(values.ravel().tolist()):
            result[index] = value
        return result

    calls = [
        (size, 2, array(estimate), array(cov), rtklib.Arr1Ddouble(2 * size), rtklib.Arr1Ddouble(2))
        for estimate, cov in zip(estimates, covs, strict=True)
    ]
    resolve = getattr(rtklib, "lambda")
    seconds, codes = timed(lambda: [resolve(*call) for call in calls])
    return seconds, [
        None if code else [round(call[4][i]) for i in range(2 * size)]
        for code, call in zip(codes, calls, strict=True)
    ]


def measure(size: int, count: int, seed: int, has_peer: bool) -> dict[str, float]:
    from exactfit import nearest_integers

    estimates, covs, _ = problems(size, count, seed)
    nearest_integers(estimates[:2], covs[:2])
    seconds, found = timed(nearest_integers, estimates, covs)
    singles = zip(estimates[:SINGLE_CALLS], covs, strict=False)
    run = {
        "stacked": seconds / count,
        "one_thread": timed(nearest_integers, estimates, covs, n_jobs=1)[0] / count,
        "single": statistics.median(timed(nearest_integers, *pair)[0] for pair in singles),
        "complete": int(found.optimal.sum()),
    }
    if has_peer:
        seconds, answers = with_rtklib(estimates, covs)
        ours = found.candidates.reshape(count, -1).tolist()
        run["peer"] = seconds / count
        run["peer_complete"] = sum(answer is not None for answer in answers)
        run["differ"] = sum(a not in (None, b) for a, b in zip(answers, ours, strict=True))
    return run


def time_tables(seed: int) -> list[dict[str, Any]]:
    from exactfit import least_squares

    title = "least_squares with a real intercept and noise of deviation 1"
    print_header(title, ["Rows", "Columns", "True coefficients", "Time", "Optimal"])
    rng, results = np.random.default_rng(seed), []
    least_squares([[1.5], [2.5]], [1, 2])
    for n, p, on_grid in TABLES:
        X, b = rng.normal(size=(n, p)), rng.uniform(-9, 9, p)
        y = X @ (b.round() if on_grid else b) + rng.normal(size=n)
        seconds, found = timed(least_squares, X, y, real=["1"], intercept=True)
        kind = "integers" if on_grid else "off the grid"
        print_row([f"{n:,}", p, kind, duration(seconds), "yes" if found.optimal else "no"])
        results.append({"n": n, "p": p, "kind": kind, "seconds": seconds, "optimal": found.optimal})
    return results


def main(options: Namespace) -> list[dict[str, Any]]:
    has_peer = find_spec("pyrtklib") is not None and options.peers != []
    columns = ["Dimensions", "Stacked", "One thread", "Single call", "Complete"]
    print_header(
        "Microseconds a problem, for the two best vectors",
        [*columns, "RTKLIB", "RTKLIB complete", "Answers differ", "RTKLIB / stacked"],
    )
    results = []
    for name in select(CASES, options.cases):
        seeds = range(options.first_seed, options.first_seed + (options.seeds or 3))
        runs = [measure(int(name), CASES[name], seed, has_peer) for seed in seeds]
        total = CASES[name] * len(runs)
        median = {key: statistics.median(run[key] for run in runs) for key in runs[0]}
        count = {key: f"{sum(run[key] for run in runs):,}" for key in runs[0]}
        cells = [figure(1e6 * median[key]) for key in ("stacked", "one_thread", "single")]
        cells.append(f"{count['complete']} of {total:,}")
        if has_peer:
            ratio = f"{median['peer'] / median['stacked']:.1f}x" if median["peer_complete"] else "-"
            cells += [figure(1e6 * median["peer"]), count["peer_complete"], count["differ"], ratio]
        print_row([name, *cells, *["not run"] * (8 - len(cells))])
        results += [{"dimensions": int(name), **run} for run in runs]
    return results if options.cases else results + time_tables(options.first_seed)
