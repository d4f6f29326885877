"""The single-pixel camera: masks of +1 and -1, and an image of few levels, beside HiGHS."""

import resource
import statistics
import time
from argparse import Namespace
from typing import NamedTuple

import numpy as np

import exactfit
from benchmarks.harness.case import select
from benchmarks.harness.report import duration, figure, print_header, print_row
from exactfit.paper.baselines import box_program


class Case(NamedTuple):
    pixels: int
    percent: int  # as many rows
    levels: int = 2
    lit: float | None = None
    has_peer: bool = False
    seeds: int = 10


CASES = {
    "1024-at-55": Case(1024, 55, has_peer=True, seeds=5),
    "1024-at-52": Case(1024, 52),
    "1024-four-levels": Case(1024, 76, levels=4),
    "1024-a-tenth-lit": Case(1024, 30, lit=0.1),
    "4096-at-52": Case(4096, 52, seeds=5),
    "16384-at-55": Case(16384, 55, seeds=1),
    **{f"below-1024-at-{percent}": Case(1024, percent) for percent in (50, 48, 46)},
    **{f"below-256-at-{percent}": Case(256, percent) for percent in (48, 44, 40)},
}


def draw(case: Case, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng, p = np.random.default_rng(seed), case.pixels
    X = rng.integers(0, 2, (p * case.percent // 100, p), np.int8) * np.int8(2) - np.int8(1)
    b = rng.integers(0, case.levels, p) if case.lit is None else 1 * (rng.random(p) < case.lit)
    return X, np.array([row @ b for row in X]), b


def main(options: Namespace) -> None:
    columns = ["Pixels", "Levels", "Rows", "Recovered", "Wrong", "exactfit", "HiGHS", "Peak memory"]
    print_header("Median times", columns)
    exactfit.solve(*draw(Case(1024, 70), 0)[:2], alphabet=[0, 1])
    for case in map(CASES.__getitem__, select(CASES, options.cases)):
        right, wrong, ours, theirs = 0, 0, [], []
        for seed in range(options.first_seed, options.first_seed + (options.seeds or case.seeds)):
            X, y, b = draw(case, seed)
            began = time.perf_counter()
            coef = exactfit.solve(X, y, alphabet=range(case.levels), time_limit=options.limit).coef
            ours.append(time.perf_counter() - began)
            right, wrong = right + (coef == tuple(b)), wrong + (coef not in (None, tuple(b)))
            if case.has_peer:
                began = time.perf_counter()
                box_program(X, y, 0, case.levels - 1)
                theirs.append(time.perf_counter() - began)
        median, peer = statistics.median(ours), statistics.median(theirs or [0])
        levels = f"{case.levels}, {case.lit:.0%} lit" if case.lit else case.levels
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        scores = [f"{right} of {len(ours)}", wrong, duration(median)]
        beside = f"{duration(peer)} ({figure(peer / median)}x)" if peer else ""
        print_row(
            [f"{case.pixels:,}", levels, f"{case.percent}%", *scores, beside, f"{peak:.1f} GB"]
        )
