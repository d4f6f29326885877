"""Time to a first solution of QOBLIB's market split instances, beside solvediophant."""

import subprocess
import time
from argparse import Namespace
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import exactfit
from benchmarks.harness.case import select
from benchmarks.harness.report import duration, figure, print_header, print_row

PEER_FLAGS = "-bkz", "-beta32", "-lds20", "-t1"
PATIENCE = 10  # times the peer's seconds, within which exactfit must solve whatever the peer does


def read_instance(path: Path) -> np.ndarray:
    """The rows, each with its total last."""
    lines = [line for line in path.read_text().splitlines() if line.strip() and line[0] != "#"]
    return np.array([line.split() for line in lines[1:]], int)


def solves(table: np.ndarray, vector: Any) -> bool:
    is_binary = len(vector) == table.shape[1] - 1 and set(vector) <= {0, 1}
    return is_binary and bool((table[:, :-1] @ np.array(vector, int) == table[:, -1]).all())


def time_peer(binary: Path, table: np.ndarray, limit: float) -> float | None:
    """None for a miss. Its exit code says nothing, so its output is checked."""
    rows = [[len(table), table.shape[1] - 1, 1], *table.tolist()]
    with TemporaryDirectory() as folder:
        Path(folder, "input").write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
        command, start = [str(binary.resolve()), *PEER_FLAGS, "input"], time.perf_counter()
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, timeout=limit)
        except subprocess.TimeoutExpired:
            return None
        seconds = time.perf_counter() - start
    words = done.stdout.split()[: table.shape[1] - 1]
    return seconds if solves(table, [int(word) for word in words if word.isdigit()]) else None


def time_ours(table: np.ndarray, limit: float, n_jobs: int, seed: int) -> float | None:
    start = time.perf_counter()
    fit = exactfit.solve(
        table[:, :-1],
        table[:, -1],
        denominator=1,
        bounds=(0, 1),
        any_solution=True,
        time_limit=limit,
        n_jobs=n_jobs,
        seed=seed,
    )
    return time.perf_counter() - start if solves(table, fit.coef or ()) else None


def main(options: Namespace) -> dict[str, Any]:
    paths = (
        {path.stem: path for path in sorted(options.folder.glob("*.dat"))} if options.folder else {}
    )
    if not (paths and options.binary and options.binary.is_file()):
        raise SystemExit("give --folder, with instances named *.dat, and --binary, the path of sd2")
    limit, results = options.limit or 25, {}
    time_ours(np.array([[*range(1, 31), 200]]), limit, 1, 0)  # loads the kernels
    title = f"First solution, within {limit} s; sd2 {' '.join(PEER_FLAGS)}"
    print_header(title, ["Instance", "solvediophant", "exactfit, one thread", "All threads"])
    for name in select(paths, options.cases):
        table = read_instance(paths[name])
        peer = time_peer(options.binary, table, limit)
        allowed = PATIENCE * peer if peer else limit
        ours = [time_ours(table, allowed, n_jobs, options.first_seed) for n_jobs in (1, -1)]
        results[name] = [peer, *ours]
        print_row([name, *(duration(each) if each else "miss" for each in results[name])])
    ratios = [peer / ours for peer, ours, _ in results.values() if peer and ours]
    missed = [name for name, (peer, ours, _) in results.items() if peer and not ours]
    if ratios:
        mean = figure(geometric_mean(ratios))
        print(f"\nOne thread is {mean} times as fast in the geometric mean of {len(ratios)}.")
    print(f"Solved by the peer, and missed in {PATIENCE} times its time: {missed or 'none'}.")
    return results
