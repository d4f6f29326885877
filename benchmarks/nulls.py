"""Problems with no relation: none may get a `coef`, and `Fit.chance` must not flatter them."""

from argparse import Namespace
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from joblib import Parallel, delayed

import exactfit
from benchmarks.harness.case import select
from benchmarks.harness.report import print_header, print_row
from benchmarks.null_problems import FAMILIES

BATCH = 100
LEVELS = [10.0**-power for power in range(1, 7)]
ERROR = "error"


@dataclass
class Tally:
    """What one family's problems got. `faults` maps a seed to its verdict or its exception."""

    statuses: Counter[str] = field(default_factory=Counter)
    faults: dict[int, str] = field(default_factory=dict)
    calibrated: int = 0  # problems that count towards `below`
    below: Counter[float] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        self.statuses += other.statuses
        self.faults |= other.faults
        self.calibrated += other.calibrated
        self.below += other.below


def run_batch(family: str, seeds: range) -> Tally:
    tally, solve = Tally(), exactfit.solve
    for seed in seeds:
        problem = FAMILIES[family](seed)
        try:
            fit = solve(problem.X, problem.y, n_jobs=1, **problem.options)
        except Exception as error:  # a crash is a finding, to be listed with its seed
            tally.statuses[ERROR] += 1
            tally.faults[seed] = type(error).__name__
            continue
        tally.statuses[str(fit.status)] += 1
        if problem.is_fault(fit):
            tally.faults[seed] = str(fit.status)
        if problem.approximate is None:  # otherwise a small chance is the truth
            tally.calibrated += 1
            chance = 1.0 if fit.chance is None else fit.chance
            tally.below.update(level for level in LEVELS if chance < level)
    return tally


def _print_faults(tallies: dict[str, Tally], total: Tally) -> None:
    count = sum(len(tally.faults) for tally in tallies.values())
    print(f"\n{count:,} faults in {total.statuses.total():,} problems.")
    print("A fault is an error or any `coef`, except the true terms reported as `noisy`.\n")
    for family, tally in tallies.items():
        for verdict in sorted(set(tally.faults.values())):
            seeds = [str(seed) for seed, got in tally.faults.items() if got == verdict]
            print(f"- {family}, {verdict}: seeds {', '.join(seeds)}")


def _print_calibration(tallies: dict[str, Tally], total: Tally) -> None:
    columns = ["Family", *(f"< {level:.0e}" for level in LEVELS)]
    print_header("Share of problems by chance; each should be at most its heading", columns)
    for family, tally in (tallies | {"all": total}).items():
        if tally.calibrated:
            shares = (tally.below[level] / tally.calibrated for level in LEVELS)
            print_row([family, *(f"{share:.1e}" if share else "0" for share in shares)])


def main(options: Namespace) -> dict[str, Any]:
    families = select(FAMILIES, options.cases)
    statuses = [*map(str, exactfit.Status), ERROR]
    print_header("Verdicts", ["Family", "Problems", *statuses, "Faults"])
    tallies, total = {family: Tally() for family in families}, Tally()
    with Parallel(n_jobs=-1) as parallel:
        for index, (family, tally) in enumerate(tallies.items()):
            count = len(range(index, options.count, len(families)))
            seeds = range(options.first_seed, options.first_seed + count)
            batches = (seeds[start : start + BATCH] for start in range(0, count, BATCH))
            for part in parallel(delayed(run_batch)(family, batch) for batch in batches):
                tally.add(part)
            total.add(tally)
            counts = [count, *(tally.statuses[status] for status in statuses), len(tally.faults)]
            print_row([family, *(f"{value:,}" for value in counts)])
    _print_faults(tallies, total)
    _print_calibration(tallies, total)
    return {family: vars(tally) for family, tally in tallies.items()}
