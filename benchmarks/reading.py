"""A 100 MB CSV file, read and solved, beside pandas.read_csv; and the growth with its size."""

import multiprocessing
import random
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from operator import mul
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.harness.case import select
from benchmarks.harness.isolation import _peak_megabytes
from benchmarks.harness.report import duration, figure, print_header, print_row

MEGABYTES = (25, 50, 100)
RUNS = 3
COEFFICIENTS = random.Random(0).sample(range(-100, 101), 20)


def doubles(rng: random.Random) -> list[str]:
    row = [rng.gauss() for _ in COEFFICIENTS]
    return list(map(repr, [*row, sum(map(mul, row, COEFFICIENTS))]))


def decimals(places: int) -> Callable[[random.Random], list[str]]:
    unit = 10**places

    def write(rng: random.Random) -> list[str]:
        row = [rng.randrange(-10 * unit, 10 * unit) for _ in COEFFICIENTS]
        row.append(sum(map(mul, row, COEFFICIENTS)))
        return [f"{'-' * (x < 0)}{abs(x) // unit}.{abs(x) % unit:0{places}}" for x in row]

    return write


KINDS = {"doubles": doubles, "short-decimals": decimals(5), "100-digits": decimals(99)}


def grow(path: Path, kind: str, megabytes: int) -> None:
    """Add rows to the file until it has that size."""
    rng = random.Random(megabytes)
    with path.open("ab") as file:
        if not file.tell():
            file.write(("".join(f"x{i}," for i in range(len(COEFFICIENTS))) + "y\n").encode())
        while file.tell() < megabytes * 10**6:
            file.write((",".join(KINDS[kind](rng)) + "\n").encode())


def with_pandas(path: Path) -> dict[str, float]:
    import pandas

    start = time.perf_counter()
    pandas.read_csv(path)
    return {"pandas_seconds": time.perf_counter() - start, "pandas_megabytes": _peak_megabytes()}


def with_exactfit(path: Path) -> dict[str, float]:
    """What the command does, once its imports are done."""
    from exactfit import solve
    from exactfit.cli.loading import load
    from exactfit.cli.tables import large  # noqa: F401

    solve([[1.5, 2.25], [3.125, -1.0], [0.7, 0.3]], [3.75, 2.125, 1.0])
    start = time.perf_counter()
    problem = load(str(path))
    read = time.perf_counter()
    fit = solve(problem.X, problem.Y)
    return {
        "read_seconds": read - start,
        "solve_seconds": time.perf_counter() - read,
        "megabytes": _peak_megabytes(),
        "recovered": fit.coef == tuple(COEFFICIENTS),
    }


def in_new_process(reader: Callable[[Path], dict[str, float]], path: Path) -> dict[str, float]:
    """The median of each measure over a few runs, each in a process of its own."""
    context = multiprocessing.get_context("forkserver")  # spawning would pass on our peak memory
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        runs = [pool.submit(reader, path).result() for _ in range(RUNS)]
    recovered = (
        {"recovered": all(run["recovered"] for run in runs)} if "recovered" in runs[0] else {}
    )
    return {key: median(run[key] for run in runs) for key in runs[0]} | recovered


def whole_programs(path: Path) -> dict[str, float]:
    """Median seconds from start to exit, imports included."""

    def seconds(*arguments: str) -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments, path], check=True, capture_output=True)
        return time.perf_counter() - start

    programs = {
        "pandas_program_seconds": ("-c", "import sys, pandas; pandas.read_csv(sys.argv[1])"),
        "command_seconds": ("-m", "exactfit", "solve"),
    }
    return {key: median(seconds(*call) for _ in range(RUNS)) for key, call in programs.items()}


def main(options: Namespace) -> list[dict[str, Any]]:
    print_header(
        f"Reading a CSV file of {len(COEFFICIENTS) + 1} columns (pandas keeps 16 digits)",
        ["Cells", "MB", "pandas", "Read", "Solve", "Both / pandas", "Peak MB (pandas)", "Result"],
    )
    results, programs = [], {}
    with tempfile.TemporaryDirectory() as folder:
        for kind in select(KINDS, options.cases):
            path = Path(folder, kind)
            for megabytes in MEGABYTES:
                grow(path, kind, megabytes)
                run = in_new_process(with_pandas, path) | in_new_process(with_exactfit, path)
                seconds = [run[f"{step}_seconds"] for step in ("pandas", "read", "solve")]
                print_row(
                    [
                        kind,
                        megabytes,
                        *map(duration, seconds),
                        f"{sum(seconds[1:]) / seconds[0]:.1f}x",
                        f"{figure(run['megabytes'])} ({figure(run['pandas_megabytes'])})",
                        "recovered" if run["recovered"] else "miss",
                    ]
                )
                results.append({"kind": kind, "file_megabytes": megabytes, **run})
            programs[kind] = whole_programs(path)
            results[-1] |= programs[kind]
            path.unlink()
    print_header(
        f"Whole programs on {MEGABYTES[-1]} MB, imports included",
        ["Cells", "pandas", "exactfit solve", "Ratio"],
    )
    for kind, times in programs.items():
        theirs, ours = times.values()
        print_row([kind, duration(theirs), duration(ours), f"{ours / theirs:.1f}x"])
    return results
