"""Bounded problems: status and candidates must agree with brute force, every time."""

from argparse import Namespace
from collections import Counter

import exactfit
from benchmarks.harness.case import select
from benchmarks.harness.report import print_header, print_row
from benchmarks.small_problems import box_problem, small_problem

FAMILIES = {"small": small_problem, "box": box_problem}
STATUSES = "unique", "ambiguous", "none"


def main(options: Namespace) -> dict[str, object]:
    results: dict[str, object] = {}
    print_header("Against brute force", ["Family", *STATUSES, "Disagreements"])
    for name in select(FAMILIES, options.cases):
        statuses, faults = Counter[str](), []
        for seed in range(options.first_seed, options.first_seed + (options.seeds or 10_000)):
            problem = FAMILIES[name](seed)
            fit = exactfit.solve(problem.X, problem.y, **problem.options)
            statuses[str(fit.status)] += 1
            if not problem.agrees(fit):
                faults.append(seed)
        print_row([name, *(f"{statuses[status]:,}" for status in STATUSES), str(faults or 0)])
        results[name] = {"statuses": statuses, "faults": faults}
    return results
