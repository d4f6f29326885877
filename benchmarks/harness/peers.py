"""The other tools. Each is handed a finished lattice, and only its reduction is timed."""

from __future__ import annotations

import math
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
from flint import fmpz, fmpz_mat

from benchmarks.harness.case import Case, lll_bits
from benchmarks.harness.embedding import Embedding, IntegerProblem
from benchmarks.harness.feeding import blaster_feeding
from benchmarks.harness.isolation import SOLVED, Contender, MissingError, Outcome, judged, timed
from exactfit.paper.instances import Instance

Basis: TypeAlias = list[list[int]]
Reducer: TypeAlias = Callable[[Basis, float], tuple[Basis, float]]

BKZ_BLOCKS = (10, 20, 25, 30, 35, 40, 45, 50)
BKZ_TOURS = 8
# gp's clock counts milliseconds, so a short reduction is repeated for 50 of them.
GP_SCRIPT = """M = Mat([{rows}])~;
runs = 0; start = getwalltime();
until(spent >= 50, R = qflll(M, 3); runs++; spent = getwalltime() - start);
print(spent); print(runs); print(R~);
"""


def flint_lll(rows: Basis, limit: float) -> tuple[Basis, float]:
    reduced, seconds = timed(fmpz_mat(rows).lll, limit)
    return [list(map(int, row)) for row in reduced.tolist()], seconds


def fpylll_lll(rows: Basis, limit: float) -> tuple[Basis, float]:
    from fpylll import LLL, IntegerMatrix

    matrix = IntegerMatrix.from_matrix(rows)
    _, seconds = timed(partial(LLL.reduction, matrix), limit)
    return [list(row) for row in matrix], seconds


def pari_qflll(rows: Basis, limit: float) -> tuple[Basis, float]:
    script = GP_SCRIPT.format(rows=";".join(_joined(row, ",") for row in rows))
    stacks = ["-D", "parisize=512M", "-D", "parisizemax=4G", "-D", "threadsizemax=1G"]
    spent, runs, matrix = _run(["gp", "-q", "-f", *stacks], script, limit).stdout.split("\n", 2)
    return _read_basis(matrix, len(rows[0])), int(spent) / int(runs) / 1000


def flatter(rows: Basis, limit: float) -> tuple[Basis, float]:
    lattice = "\n".join(f"[{_joined(row, ' ')}]" for row in rows)
    done = _run(["flatter", "-v"], f"[{lattice}\n]\n", limit)
    [milliseconds] = re.findall(r"Reduction took (\d+)", done.stderr)
    # flatter rounds down to whole milliseconds.
    return _read_basis(done.stdout, len(rows[0])), (int(milliseconds) + 0.5) / 1000


def _run(command: list[str], text: str, limit: float) -> subprocess.CompletedProcess[str]:
    if not shutil.which(command[0]):
        raise MissingError(f"{command[0]} is not on the PATH")
    return subprocess.run(
        command, input=text, capture_output=True, text=True, timeout=limit, check=True
    )


def _joined(row: list[int], separator: str) -> str:
    return separator.join(str(fmpz(value)) for value in row)


def _read_basis(text: str, width: int) -> Basis:
    values = [int(fmpz(word)) for word in re.findall(r"-?\d+", text)]
    return [values[start : start + width] for start in range(0, len(values), width)]


def _reduce(reducer: Reducer, problem: IntegerProblem, limit: float, note: str = "") -> Outcome:
    lattice = Embedding.of(problem)
    basis, seconds = reducer(lattice.rows, limit)
    return judged(lattice.is_solved_by(basis), seconds, note)


def on_all_digits(reducer: Reducer, case: Case, instance: Instance, limit: float) -> Outcome:
    return _reduce(reducer, IntegerProblem.of(case, instance), limit)


def on_just_enough(reducer: Reducer, case: Case, instance: Instance, limit: float) -> Outcome:
    """Start from too few bits and add 4% after each miss. Only the last attempt is timed."""
    problem = IntegerProblem.of(case, instance)
    bits = math.floor(lll_bits(case.p, case.bound) / case.n)
    while True:
        bits = min(bits, problem.bits)
        outcome = _reduce(reducer, problem.cut(bits), limit, f"{bits} bits a row")
        if outcome.state == SOLVED or bits == problem.bits:
            return outcome
        bits += max(1, bits // 25)


def fpylll_bkz(case: Case, instance: Instance, limit: float) -> Outcome:
    """LLL, then pruned BKZ on growing blocks, looking for the answer after every tour."""
    from fpylll import BKZ, IntegerMatrix, load_strategies_json

    strategies = load_strategies_json(str(_strategy_file()))
    lattice = Embedding.of(IntegerProblem.of(case, instance))
    basis, seconds = fpylll_lll(lattice.rows, limit)
    matrix, reached = IntegerMatrix.from_matrix(basis), "LLL"
    float_type = "double" if case.p < 160 else "long double"  # fplll's doubles fail above that
    for block in np.repeat(BKZ_BLOCKS, BKZ_TOURS).tolist():
        if lattice.is_solved_by(basis):
            break
        flags = BKZ.MAX_LOOPS | BKZ.GH_BND
        tour = BKZ.Param(min(block, len(basis)), strategies, flags=flags, max_loops=1)
        reduction = partial(BKZ.reduction, matrix, tour, float_type=float_type)
        seconds += timed(reduction, limit - seconds)[1]
        basis, reached = [list(row) for row in matrix], f"BKZ-{block}"
    return judged(lattice.is_solved_by(basis), seconds, reached)


def _strategy_file() -> Path:
    """fpylll's wheels leave out the pruning strategies; fplll's own packages have them."""
    for prefix in (sys.prefix, "/usr/local", "/usr", "/opt/homebrew"):
        for path in Path(prefix).glob("share/*fplll*/strategies/default.json"):
            return path
    raise MissingError("no pruning strategies: install fplll (in Debian, fplll-tools)")


def lstsq(case: Case, instance: Instance, limit: float) -> Outcome:
    """A yardstick, not a rival: it is not asked for the exact coefficients."""
    return Outcome(SOLVED, timed(partial(np.linalg.lstsq, instance.X, instance.y), limit)[1])


_REDUCERS = {"flatter": flatter, "FLINT": flint_lll, "PARI": pari_qflll, "fpylll": fpylll_lll}
PEERS: dict[str, Contender] = {
    **{name: partial(on_all_digits, reducer) for name, reducer in _REDUCERS.items()},
    **{f"{name}-cut": partial(on_just_enough, reducer) for name, reducer in _REDUCERS.items()},
    "BLASter-fed": blaster_feeding,
    "fpylll-BKZ": fpylll_bkz,
    "lstsq": lstsq,
}
