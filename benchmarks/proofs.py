"""Small bounded problems: status and candidates must agree with brute force, every time."""

from argparse import Namespace
from collections import Counter

import exactfit
from benchmarks.harness.report import print_header, print_row
from benchmarks.small_problems import small_problem


def main(options: Namespace) -> dict[str, object]:
    statuses, faults = Counter[str](), []
    for seed in range(options.first_seed, options.first_seed + (options.seeds or 10_000)):
        problem = small_problem(seed)
        fit = exactfit.solve(problem.X, problem.y, **problem.options)
        statuses[str(fit.status)] += 1
        if not problem.agrees(fit):
            faults.append(seed)
    print_header("Against brute force", [*statuses, "Disagreements"])
    print_row([*(f"{count:,}" for count in statuses.values()), str(faults or 0)])
    return {"statuses": statuses, "faults": faults}
