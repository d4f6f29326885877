"""The paper's two experiments and two more, with `solve` run on the same instances."""

from __future__ import annotations

import csv
import math
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from exactfit.errors import InputError
from exactfit.model.bits_needed import counting_bits
from exactfit.numbers.matrix import Data, Floats, RationalMatrix
from exactfit.numbers.options import whole_number
from exactfit.paper.algorithms import elo, lbr
from exactfit.paper.baselines import basis_pursuit, lasso, matching_pursuit
from exactfit.paper.instances import (
    PAPER_BOUND,
    PAPER_P,
    SPARSE_BOUND,
    figure1_bits,
    figure1_instance,
    figure2_instance,
    sparse_instance,
)
from exactfit.problems.solve import solve

FIGURES = ("figure1", "figure2", "phase", "samples")
MAX_TRIALS = 1000
_ALPHAS = (0.25, 0.5, 0.75, 1, 1.3, 1.6, 1.9, 2.25, 2.5, 2.75)
_LOG_SIGMAS = (-math.inf, -20, -12, -4)  # natural logarithms, as in the paper
_TRUNCATIONS = (10, 20, 25, 30, 35, 40, 45, 50, 60, 130, 200)
_SAMPLES, _SAMPLE_BITS = (1, 2, 3, 4, 6, 8, 10, 13, 16, 20, 25), 50
_PHASE_ROWS = (1, 2, 3, 5, 10, 20)
_PHASE_BITS = (0.75, 1, 1.15, 1.3, 1.5, 1.75, 2, 2.5)  # above the noise, over the counting limit
_BASELINES = {"lasso": lasso, "basis pursuit": basis_pursuit, "OMP": matching_pursuit}


@dataclass(frozen=True)
class Cell:
    """One point of a figure. N is the size of X's entries in Figure 1, else the bits kept."""

    figure: str
    n: int
    N: int
    alpha: float | None = None
    log2_sigma: float = -math.inf


@dataclass(frozen=True)
class Score:
    """How one method did in one cell: "paper", "solve", or in "samples" also a textbook one.

    `wrong` counts results with a `coef` other than the true one, `seconds` is the median time,
    and `missed` holds the seeds whose coefficients were not recovered.
    """

    cell: Cell
    method: str
    trials: int
    recovered: int
    wrong: int
    seconds: float
    missed: tuple[int, ...]


def figure_cells(*names: str) -> list[Cell]:
    """The cells of the figures named ("figure1", "figure2", "phase", "samples"), or of all."""
    for name in names:
        if name not in FIGURES:
            raise InputError(f"there is no figure {name!r}; choose from {', '.join(FIGURES)}")
    cells = [
        Cell("figure1", n, figure1_bits(n, alpha), alpha) for n in (1, 10, 30) for alpha in _ALPHAS
    ]
    cells += [
        Cell("figure2", 10, N, log2_sigma=log_sigma / math.log(2))
        for log_sigma in _LOG_SIGMAS
        for N in _TRUNCATIONS
    ]
    log2_bound = math.log2(PAPER_BOUND)
    for n in _PHASE_ROWS:
        for multiple in _PHASE_BITS:
            log2_sigma = round(log2_bound - multiple * counting_bits(PAPER_P, log2_bound) / n)
            # LBR does best where the noise, scaled by 2^N, is as large as the shifted unknowns.
            cells.append(Cell("phase", n, 8 - log2_sigma, log2_sigma=log2_sigma))
    cells += [Cell("samples", n, _SAMPLE_BITS) for n in _SAMPLES]
    return [cell for cell in cells if cell.figure in (names or FIGURES)]


def reproduce(
    trials: int = 20,
    *,
    cells: Iterable[Cell] | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> list[Score]:
    """Run the paper's algorithm and `solve` in every cell, on the seeds from `seed` upward.

    The work goes through joblib, so `joblib.parallel_config` chooses the backend, Dask included.
    `progress` receives the fraction done.

    >>> scores = reproduce(2, cells=[Cell("figure1", n=1, N=450, alpha=1)])
    >>> [(score.method, score.recovered) for score in scores]
    [('paper', 2), ('solve', 2)]
    """
    seed = whole_number(seed, "seed", least=0)
    seeds = range(seed, seed + whole_number(trials, "trials", most=MAX_TRIALS))
    if n_jobs == 0:
        raise InputError("n_jobs must not be 0; -1 uses all cores")
    chosen = figure_cells() if cells is None else list(dict.fromkeys(cells))
    # Seeds outermost: cheap and dear cells then alternate, and progress is even.
    tasks = [(cell, each) for each in seeds for cell in chosen]
    results = Parallel(n_jobs, return_as="generator")(delayed(_trial)(*task) for task in tasks)

    outcomes: dict[tuple[Cell, str], list[_Outcome]] = {}
    for done, (result, (cell, _)) in enumerate(zip(results, tasks, strict=True), 1):
        for method, outcome in result.items():
            outcomes.setdefault((cell, method), []).append(outcome)
        if progress:
            progress(done / len(tasks))
    return [_score(cell, method, runs) for (cell, method), runs in outcomes.items()]


def write_csv(scores: Sequence[Score], path: str | PathLike[str]) -> None:
    """Write one line per cell and method."""
    rows = [
        asdict(score.cell)
        | {
            "method": score.method,
            "trials": score.trials,
            "recovered": score.recovered,
            "wrong": score.wrong,
            "seconds": f"{score.seconds:.3g}",
            "missed_seeds": " ".join(map(str, score.missed)),
        }
        for score in scores
    ]
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


@dataclass(frozen=True)
class _Outcome:
    seed: int
    recovered: bool
    wrong: bool
    seconds: float


def _trial(cell: Cell, seed: int) -> dict[str, _Outcome]:
    """The methods on one instance, with the same bounds on coefficients and noise."""
    noise: float
    bound = SPARSE_BOUND if cell.figure == "samples" else PAPER_BOUND
    if cell.alpha is not None:
        instance, noise = figure1_instance(cell.n, cell.alpha, seed), 1
        paper = partial(elo, instance.y, instance.X, PAPER_BOUND, noise, seed)
        seen = instance.X, instance.y
    else:
        noise = 2.0**cell.log2_sigma
        is_sparse = cell.figure == "samples"
        instance = (
            sparse_instance(cell.n, seed) if is_sparse else figure2_instance(noise, seed, n=cell.n)
        )
        paper = partial(lbr, instance.y, instance.X, cell.N, 1, bound, noise, seed)
        seen = _cut(instance.X, cell.N), _cut([[value] for value in instance.y], cell.N)
    ours = partial(solve, *seen, denominator=1, bounds=(-bound, bound), noise=noise, n_jobs=1)

    def rounded(method: Callable[[Floats, Floats], Floats]) -> tuple[int, ...]:
        return tuple(map(round, method(np.array(instance.X, float), np.array(instance.y, float))))

    def outcome(method: Callable[[], tuple[Any, ...] | None]) -> _Outcome:
        start = time.perf_counter()
        coef = method()
        seconds = time.perf_counter() - start
        return _Outcome(seed, coef == instance.coef, coef not in (None, instance.coef), seconds)

    outcomes = {"paper": outcome(lambda: paper().coef), "solve": outcome(lambda: ours().coef)}
    for name, method in _BASELINES.items() if cell.figure == "samples" else ():
        outcomes[name] = outcome(partial(rounded, method))
    return outcomes


def _cut(rows: list[list[Fraction]], N: int) -> Data:
    """All that N fractional bits tell: the interval of width 2^-N that holds each entry."""
    centres = np.array([[2 * math.floor(x * 2**N) + 1 for x in row] for row in rows], dtype=object)
    ones = np.ones((1, len(rows[0])), dtype=object)
    return Data(RationalMatrix(centres, ones * 2 ** (N + 1), ones, np.full(ones.size, -np.inf)))


def _score(cell: Cell, method: str, runs: list[_Outcome]) -> Score:
    missed = tuple(run.seed for run in runs if not run.recovered)
    wrong = sum(run.wrong for run in runs)
    seconds = statistics.median(run.seconds for run in runs)
    return Score(cell, method, len(runs), len(runs) - len(missed), wrong, seconds, missed)
