"""Exact systems in a box: subset sums, hard knapsacks, Fourier coefficients, and a cluster."""

import heapq
import itertools
import math
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from random import Random
from statistics import median
from typing import Any

import numpy as np

import exactfit
from benchmarks.harness.case import select
from benchmarks.harness.peers import BKZ_BLOCKS, BKZ_TOURS, _strategy_file
from benchmarks.harness.report import duration, print_header, print_row

# From Aardal and Lenstra, Hard equality constrained integer knapsacks.
KNAPSACKS = {
    "cuww1": [12223, 12224, 36674, 61119, 85569],
    "cuww3": [12137, 24269, 36405, 36407, 48545, 60683],
}


def planted_sum(count: int, bits: int, seed: int) -> tuple[list[int], int]:
    rng = Random(seed)
    weights = [rng.getrandbits(bits) for _ in range(count)]
    return weights, sum(weight * rng.getrandbits(1) for weight in weights)


def frobenius_number(weights: list[int]) -> int:
    """The largest total that no counts reach, by shortest paths among the residues."""
    modulus, least, frontier = min(weights), {}, [0]
    while frontier:
        total = heapq.heappop(frontier)
        if total % modulus not in least:
            least[total % modulus] = total
            for weight in weights:
                heapq.heappush(frontier, total + weight)
    return max(least.values()) - modulus


def hard_knapsack(seed: int) -> list[int]:
    """Five to ten weights near multiples of one number."""
    rng = Random(seed)
    base = rng.randint(10_000, 15_000)
    rest = (base * rng.randint(2, 9) + rng.randint(-9, 9) for _ in range(rng.randint(3, 8)))
    return [base, base + 1, *rest]


def _timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(*arguments, **options), time.perf_counter() - start


def _ours(weights: list[int], total: int, limit: float, n_jobs: int | None = None) -> float:
    """Infinite for a miss."""
    options = {"any_solution": True, "time_limit": limit, "n_jobs": n_jobs}
    fit, seconds = _timed(exactfit.subset_sum, weights, total, **options)
    is_right = fit.coef and sum(itertools.compress(weights, fit.coef)) == total
    return seconds if is_right else math.inf


def _fpylll(weights: list[int], total: int, limit: float) -> float:
    """Pruned BKZ on growing blocks of the centred lattice. Only the reduction is timed."""
    from fpylll import BKZ, LLL, IntegerMatrix, load_strategies_json

    count, strategies = len(weights), load_strategies_json(str(_strategy_file()))
    rows = [[2 * (i == j) for j in range(count + 1)] + [count * w] for i, w in enumerate(weights)]
    matrix = IntegerMatrix.from_matrix([*rows, [1] * (count + 1) + [count * total]])
    seconds = _timed(LLL.reduction, matrix)[1]
    for block in np.repeat(BKZ_BLOCKS, BKZ_TOURS).tolist():
        if any([*map(abs, row)] == [1] * (count + 1) + [0] for row in matrix):
            return seconds
        if seconds > limit:
            break
        tour = BKZ.Param(block, strategies, flags=BKZ.MAX_LOOPS | BKZ.GH_BND, max_loops=1)
        seconds += _timed(BKZ.reduction, matrix, tour)[1]
    return math.inf


def _seeds(options: Namespace, default: int = 10) -> range:
    return range(options.first_seed, options.first_seed + (options.seeds or default))


def _print_times(name: str, times: list[float], limit: float) -> None:
    solved = [seconds for seconds in times if seconds <= limit]
    middle = duration(median(times)) if median(times) <= limit else "miss"
    longest = duration(max(solved)) if solved else ""
    print_row(
        [
            name,
            f"{len(solved)} of {len(times)}",
            middle,
            longest,
            duration(sum(min(each, limit) for each in times)),
        ]
    )


def subset_sums(options: Namespace) -> dict[str, list[float]]:
    limit, results = options.limit or 30, {}
    print_header(f"Subset sums, within {limit} s", ["Case", "Found", "Median", "Longest", "In all"])
    for count, bits, name, solver in [
        (60, 75, "fpylll", _fpylll),
        (60, 75, "one thread", partial(_ours, n_jobs=1)),
        (70, 70, "all threads", _ours),
        (80, 80, "all threads", _ours),
    ]:
        case = f"{count} weights of {bits} bits, {name}"
        results[case] = [solver(*planted_sum(count, bits, seed), limit) for seed in _seeds(options)]
        _print_times(case, results[case], limit)
    return results


def knapsacks(options: Namespace) -> dict[str, list[Any]]:
    cases, results = KNAPSACKS | {f"seed {k}": hard_knapsack(k) for k in _seeds(options)}, {}
    print_header("Knapsacks", ["Case", "Weights", "Largest total out of reach", "The next"])
    for name, weights in cases.items():
        last, cells = frobenius_number(weights), []
        for total in (last, last + 1):
            fit, seconds = _timed(
                exactfit.solve, [weights], [total], denominator=1, bounds=(0, None)
            )
            is_right = bool(fit.candidates) if total > last else fit.status == "none"
            cells.append(f"{fit.status if is_right else 'MISS'}, {duration(seconds)}")
        results[name] = cells
        print_row([name, len(weights), *cells])
    return results


def fourier(options: Namespace) -> dict[str, Any]:
    """Lengths that are not prime may have several answers, and then two must be shown."""
    results = {}
    print_header(
        "Binary vectors of lengths 29 to 61",
        ["Frequencies", "Settled", "Median", "Longest", "In all"],
    )
    for frequencies in ([0, 1], [1, 2]):
        times = []
        for length, seed in itertools.product(range(29, 62), _seeds(options, 3)):
            truth = np.random.default_rng([length, seed]).integers(0, 2, length)
            X = np.exp(-2j * np.pi * np.outer(frequencies, range(length)) / length)
            y = np.fft.fft(truth)[frequencies]
            fit, seconds = _timed(exactfit.solve, X, y, denominator=1, bounds=(0, 1))
            is_shared = fit.status == "ambiguous" and len(fit.candidates) > 1
            times.append(seconds if is_shared or fit.coef == tuple(truth) else math.inf)
        results[str(frequencies)] = times
        _print_times(str(frequencies), times, 1)
    return results


def cluster(options: Namespace) -> dict[int, list[float]]:
    """One worker is no help, so that search stays on one thread of this process."""
    import joblib
    from distributed import Client

    limit, results = options.limit or 30, {}
    print_header(
        "80 weights of 80 bits on Dask", ["Workers", "Found", "Median", "Longest", "In all"]
    )
    for workers in (1, 2):
        local = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with Client(n_workers=workers, **local) as client, joblib.parallel_config(backend="dask"):
            client.run(_warm_up)
            sums = (planted_sum(80, 80, seed) for seed in _seeds(options, 30))
            results[workers] = [_ours(*each, limit, n_jobs=1) for each in sums]
        _print_times(str(workers), results[workers], limit)
    return results


def _warm_up() -> None:
    exactfit.subset_sum(*planted_sum(40, 40, 0), n_jobs=1)


PARTS = {each.__name__: each for each in (subset_sums, knapsacks, fourier, cluster)}


def main(options: Namespace) -> dict[str, Any]:
    _warm_up()
    return {name: PARTS[name](options) for name in select(PARTS, options.cases)}
