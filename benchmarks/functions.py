"""solve_function: the digits that it asks of f, over those that would have sufficed.

The digits used are summed over every call of f, checks and confirmation included. Those that
suffice are found with hindsight: the fewest with which `solve` gets the answer from a single value
of f, at the best of three points. The digits that f loses there are added.
"""

import random
import statistics
import time
from argparse import Namespace
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import mpmath

from benchmarks.harness.case import select
from benchmarks.harness.report import duration, print_header, print_row

SHARES = (0.97, 0.85, 0.6)  # of the domain (0, 1), near which the single value is taken
KINDS: dict[str, Callable[[int, Any], Any]] = {
    "powers": lambda j, x: x**j,
    "cosines": lambda j, x: mpmath.cos(3 * j * x),
    "logs": lambda j, x: x ** (j // 3 - 1) * mpmath.log(1 - x) ** (j % 3),  # singular at both ends
}


class Case(NamedTuple):
    kind: str
    items: int
    digits: int  # of a numerator
    denominator: int = 1
    lost: int = 0  # digits, to cancellation

    def make(self, seed: int) -> tuple[Callable[[Any], Any], list[Any], tuple[Fraction, ...]]:
        rng, top = random.Random(seed), 10**self.digits
        numerators = [rng.randint(-top, top) for _ in range(self.items)]
        basis = [partial(KINDS[self.kind], j) for j in range(self.items)]
        large = (10**self.lost - 1) * top

        def f(x: Any) -> Any:
            value = mpmath.fdot(numerators, [item(x) for item in basis])
            return (value + large - large) / self.denominator

        return f, basis, tuple(Fraction(each, self.denominator) for each in numerators)


CASES = {
    "powers-3": Case("powers", 3, 1),
    "powers-6": Case("powers", 6, 2),
    "powers-10": Case("powers", 10, 3, 7),
    "powers-30": Case("powers", 30, 2),
    "powers-20-long": Case("powers", 20, 23, 1001),
    "powers-60": Case("powers", 60, 8),
    "powers-100": Case("powers", 100, 3),
    "powers-1-long": Case("powers", 1, 60, 10**59 + 1),
    "powers-2-long": Case("powers", 2, 100),
    "powers-4-long": Case("powers", 4, 50),
    "cosines-25": Case("cosines", 25, 4, 12),
    "logs-18": Case("logs", 18, 5, 144),
    "lossy-20": Case("powers", 20, 10, lost=10),
    "very-lossy-20": Case("powers", 20, 10, lost=50),
}


def counted(f: Callable[[Any], Any], digits: list[int]) -> Callable[[Any], Any]:
    def counting(x: Any) -> Any:
        digits.append(mpmath.mp.dps)
        return f(x)

    return counting


def sufficient(case: Case, seed: int, most: int) -> int:
    from exactfit import solve

    f, basis, truth = case.make(seed)

    def suffices(share: float, digits: int) -> bool:
        with mpmath.workdps(2 * digits + case.lost + 30):
            x = share + mpmath.euler / 1000
            row = [mpmath.nstr(item(x), 2 * digits, strip_zeros=False) for item in basis]
            y = mpmath.nstr(f(x), digits, strip_zeros=False, min_fixed=0, max_fixed=0)
        return bool(solve([row], [y]).coef == truth)

    high = most
    for share in SHARES:
        low = case.items * case.digits - 1  # fewer digits cannot even name the answer
        if suffices(share, high - 1):
            while high - low > 1 + high // 100:
                middle = (low + high) // 2
                low, high = (low, middle) if suffices(share, middle) else (middle, high)
    return high + case.lost


def measure(case: Case, seed: int) -> dict[str, Any]:
    from exactfit import solve_function

    (f, basis, truth), digits = case.make(seed), list[int]()
    start = time.perf_counter()
    fit = solve_function(counted(f, digits), basis, seed=seed)
    seconds, used = time.perf_counter() - start, sum(digits)
    enough = sufficient(case, seed, used)
    run = {"right": fit.coef == truth, "calls": len(digits), "seconds": seconds}
    return run | {"used": used, "enough": enough, "ratio": used / enough}


def main(options: Namespace) -> list[dict[str, Any]]:
    columns = ["Case", "Right", "Calls", "Digits used", "Would suffice", "Ratio", "Worst", "Time"]
    print_header("Digits over all calls of f; medians", columns)
    results = []
    for name in select(CASES, options.cases):
        seeds = range(options.first_seed, options.first_seed + (options.seeds or 3))
        runs = [measure(CASES[name], seed) for seed in seeds]
        median = {key: statistics.median(run[key] for run in runs) for key in runs[0]}
        cells = [f"{median[key]:,.0f}" for key in ("calls", "used", "enough")]
        cells += [f"{median['ratio']:.2f}", f"{max(run['ratio'] for run in runs):.2f}"]
        right = f"{sum(run['right'] for run in runs)} of {len(runs)}"
        print_row([name, right, *cells, duration(median["seconds"])])
        results += [{"case": name, **run} for run in runs]
    return results
