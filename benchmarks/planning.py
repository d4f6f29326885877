"""The digits that `plan` predicts, against the fewest with which default `solve` succeeds."""

import math
import statistics
import time
from argparse import Namespace
from dataclasses import asdict, dataclass
from typing import Any

from benchmarks.harness.comparison import chosen
from benchmarks.harness.report import duration, print_header, print_row
from exactfit import plan, solve
from exactfit.paper import decimal_instance, integer_instance


@dataclass(frozen=True)
class Problem:
    name: str
    p: int
    n: int = 1
    bound: int = 100
    denominator: int = 1
    exact: bool = False


CASES = [
    *(Problem(f"one-{p}", p) for p in (10, 20, 30, 50, 70, 100, 150, 200)),
    *(Problem(f"ten-{p}", p, n=10) for p in (30, 100, 200)),
    Problem("many-100", 100, n=25),
    Problem("many-200", 200, n=50),
    Problem("small-40", 40, bound=1),
    Problem("large-20", 20, bound=10**9),
    Problem("sevenths-30", 30, denominator=7),
    Problem("exact-10", 10, exact=True),
    Problem("exact-60", 60, n=5, exact=True),
]


def attempt(problem: Problem, digits: int, seed: int) -> float | None:
    """The seconds that solve took, or None if it did not find the answer."""
    p, n, denominator = problem.p, problem.n, problem.denominator
    options = {"bound": problem.bound * denominator, "denominator": denominator, "seed": seed}
    if problem.exact:
        instance = integer_instance(p, n, round(digits * math.log2(10)), **options)
    else:
        instance = decimal_instance(p, n, digits, **options)
    start = time.perf_counter()
    found = solve(instance.X, instance.y).coef == instance.coef
    return time.perf_counter() - start if found else None


def fewest_digits(problem: Problem, predicted: int, seed: int) -> tuple[float, float]:
    """Bisect to 1% between half and twice the prediction; also the time of the last success."""
    low, high, seconds = predicted // 2, 2 * predicted, math.inf
    while high - low > max(1, predicted // 100):
        middle = (low + high) // 2
        if (took := attempt(problem, middle, seed)) is None:
            low = middle
        else:
            high, seconds = middle, took
    return (high if seconds < math.inf else math.inf), seconds


def main(options: Namespace) -> list[dict[str, Any]]:
    seeds = range(options.first_seed, options.first_seed + (options.seeds or 3))
    columns = ["Case", "p", "n", "Counting", "Predicted", "Measured", "Range", "Error"]
    print_header("Digits in each row", [*columns, "Predicted time", "Measured time"])
    records = []
    for case in chosen(CASES, options):
        answer = plan(case.p, case.bound, case.n, denominator=case.denominator, exact=case.exact)
        digits, times = zip(*(fewest_digits(case, answer.digits, s) for s in seeds), strict=True)
        measured = statistics.median(digits)
        cells = [case.name, case.p, case.n, answer.counting.digits, answer.digits, f"{measured:g}"]
        cells += [f"{min(digits)} to {max(digits)}", f"{answer.digits / measured - 1:+.0%}"]
        print_row([*cells, duration(answer.seconds), duration(statistics.median(times))])
        records.append(
            asdict(case) | {"predicted": answer.digits, "digits": digits, "times": times}
        )
    return records
