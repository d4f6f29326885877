"""Noiseless problems around the thresholds of the textbook methods: `solve` must lose none."""

import math
from argparse import Namespace
from collections import Counter
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

import exactfit
from benchmarks.harness.case import select
from benchmarks.harness.report import print_header, print_row
from benchmarks.wide_problems import DESIGNS, sparse_vector
from exactfit.paper import baselines

COUNT = 1000
_SECONDS = 0.5  # for a problem that no peer solves, lest a hopeless lattice take all the time
_RECOVERED = 1e-5  # the largest error with which a peer counts as right


class Outcome(NamedTuple):
    design: str
    seed: int
    shape: tuple[int, int]
    kind: str
    peer: bool  # whether any of them recovered the answer
    ours: str  # "right", "wrong", or else the status


def run(design: str, seed: int) -> Outcome:
    rng = np.random.default_rng([seed, [*DESIGNS].index(design)])
    kind = str(rng.choice(["sparse", "box"], p=[0.75, 0.25]))
    q, options = 1, {}
    if kind == "sparse":
        p = round(2 ** rng.uniform(5, 10.5))
        terms = round(2 ** rng.uniform(0, math.log2(min(p / 6, 30))))
        n = min(p - 1, round(rng.uniform(1.2, 2.6) * terms * math.log(p / terms)) + 4)
        q, largest = int(rng.choice([1, 1, 2, 7, 60])), int(rng.choice([1, 9, 9, 1000]))
        numerators = sparse_vector(rng, p, terms, largest)
    else:
        p, top = round(2 ** rng.uniform(5, 9)), int(rng.choice([1, 1, 3]))
        n, options = round(rng.uniform(0.5, 0.9) * p), {"bounds": (0, top)}
        numerators = rng.integers(0, top + 1, p)
    X, b = DESIGNS[design](rng, n, p), numerators / q
    y = X @ b
    if kind == "sparse":
        guesses = [baselines.matching_pursuit(X, y), baselines.basis_pursuit(X, y)]
    else:
        guesses = [baselines.box_program(X, y, *options["bounds"])]
    peer = any(np.abs(guess - b).max() < _RECOVERED for guess in guesses)
    fit = exactfit.solve(X, y, n_jobs=1, time_limit=None if peer else _SECONDS, **options)
    truth = tuple(Fraction(int(value), q) for value in numerators)
    ours = "right" if fit.coef == truth else str(fit.status) if fit.coef is None else "wrong"
    if fit.coef is None and fit.candidates[:1] == (truth,):
        ours = f"{ours}, and listed first"
    return Outcome(design, seed, (n, p), kind, peer, ours)


def main(options: Namespace) -> list[dict[str, Any]]:
    designs = list(select(DESIGNS, options.cases))
    seeds = range(options.first_seed, options.first_seed + (options.seeds or COUNT // len(DESIGNS)))
    outcomes = Parallel(-1)(delayed(run)(design, seed) for seed in seeds for design in designs)
    columns = ["Design", "Problems", "A peer", "exactfit", "Only a peer", "Wrong"]
    print_header("Answers recovered", columns)
    for design in [*designs, "all"]:
        own = [each for each in outcomes if design in (each.design, "all")]
        ours, lost = Counter(e.ours for e in own), sum(e.peer and e.ours != "right" for e in own)
        print_row([design, len(own), sum(e.peer for e in own), ours["right"], lost, ours["wrong"]])
    faults = [e for e in outcomes if e.ours == "wrong" or (e.peer and e.ours != "right")]
    print()
    for each in faults:
        print(f"- {each.design}, seed {each.seed}, {each.kind}, {each.shape}: {each.ours}")
    return [each._asdict() for each in faults]
