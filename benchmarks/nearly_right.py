"""Models that are almost simple: no `coef` may be further from the truth than its resolution."""

from argparse import Namespace
from collections import Counter
from itertools import product
from typing import Any, NamedTuple

from joblib import Parallel, delayed

import exactfit
from benchmarks.harness.case import select
from benchmarks.harness.report import print_header, print_row
from benchmarks.nearly_right_problems import DESIGNS, FLAWS, MEASUREMENTS, NO_TRACE, draw

BATCH = 100


class Outcome(NamedTuple):
    design: str
    flaw: str
    seed: int
    measurement: str
    is_answered: bool
    fault: str | None


def run(design: str, flaw: str, seed: int) -> Outcome:
    problem = draw(design, flaw, seed)
    try:
        fit = exactfit.solve(problem.X, problem.y, n_jobs=1, **problem.options)
    except Exception as error:  # a crash is a finding, to be listed with its seed
        return Outcome(design, flaw, seed, problem.measurement, False, type(error).__name__)
    is_answered = fit.coef is not None
    return Outcome(design, flaw, seed, problem.measurement, is_answered, problem.fault(fit))


def _run_batch(design: str, flaw: str, seeds: range) -> list[Outcome]:
    return [run(design, flaw, seed) for seed in seeds]


def _print_found(outcomes: list[Outcome], designs: list[str]) -> None:
    flawless = [each for each in outcomes if each.flaw == "none"]
    totals = Counter((each.design, each.measurement) for each in flawless)
    found = Counter((e.design, e.measurement) for e in flawless if e.is_answered and not e.fault)
    print_header("Share of true answers found, with no flaw", ["Design", *MEASUREMENTS])
    for design in designs:
        keys = [(design, kind) for kind in MEASUREMENTS]
        print_row([design, *(f"{found[key] / (totals[key] or 1):.0%}" for key in keys)])
    print(f"\nIn all, {found.total():,} of {totals.total():,}.")


def main(options: Namespace) -> list[dict[str, Any]]:
    designs = list(select(DESIGNS, options.cases))
    cells = list(product(designs, FLAWS))
    seeds = range(options.first_seed, options.first_seed - (-options.count // len(cells)))
    jobs = (
        delayed(_run_batch)(*cell, seeds[start : start + BATCH])
        for cell, start in product(cells, range(0, len(seeds), BATCH))
    )
    outcomes = [outcome for batch in Parallel(n_jobs=-1)(jobs) for outcome in batch]
    print_header("Verdicts", ["Flaw", "Problems", "With a coef", "No trace", "Faults"])
    for flaw in FLAWS:
        own = [each for each in outcomes if each.flaw == flaw]
        kinds = Counter(each.fault for each in own if each.fault)
        erased = kinds.pop(NO_TRACE, 0)
        counts = len(own), sum(each.is_answered for each in own), erased, kinds.total()
        print_row([flaw, *(f"{count:,}" for count in counts)])
    _print_found(outcomes, designs)
    faults = [each for each in outcomes if each.fault not in (None, NO_TRACE)]
    print(f"\n{len(faults):,} faults in {len(outcomes):,} problems.\n")
    print("No trace: rounding erased the flaw, so that the `coef` gives every digit exactly.\n")
    for each in faults:
        print(f"- {each.design}, {each.flaw}, seed {each.seed} ({each.measurement}): {each.fault}")
    return [each._asdict() for each in faults]
