"""exactfit through each of its interfaces, timed from the user's numbers to the verdict."""

from __future__ import annotations

import csv
import json
import subprocess
import sysconfig
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from flint import fmpq

import exactfit
from benchmarks.harness.case import Case
from benchmarks.harness.isolation import Contender, Outcome, judged, timed
from exactfit.paper.instances import Instance

OURS = "exactfit"
GRACE = 2.0  # seconds in which `time_limit` may end a search before the harness does


def _verdict(fit: exactfit.Fit, instance: Instance, seconds: float) -> Outcome:
    right = (fit.coef or ()) == instance.coef
    if fit.coef and not right:
        return judged(False, seconds, f"WRONG coef, {fit.status}")
    if not right and instance.coef in fit.candidates:
        return judged(False, seconds, f"{fit.status}, answer among the candidates")
    return judged(right, seconds, str(fit.status))


def function(case: Case, instance: Instance, limit: float) -> Outcome:
    fit, seconds = timed(partial(exactfit.solve, instance.X, instance.y, **case.hints), limit)
    return _verdict(fit, instance, seconds)


def deepening(case: Case, instance: Instance, limit: float) -> Outcome:
    """The function, told how long it may search."""
    return function(case.but(hints=case.hints | {"time_limit": limit}), instance, limit + GRACE)


def estimator(case: Case, instance: Instance, limit: float) -> Outcome:
    model = exactfit.LatticeRegressor(**case.hints)
    _, seconds = timed(partial(model.fit, instance.X, instance.y), limit)
    return _verdict(model.result_, instance, seconds)


def command(case: Case, instance: Instance, limit: float) -> Outcome:
    """The whole process on a CSV file, start-up included."""
    program = Path(sysconfig.get_path("scripts"), "exactfit")
    hints = []
    for name, value in case.hints.items():
        hints += [f"--{name.replace('_', '-')}", *map(str, value if name == "bounds" else [value])]
    with TemporaryDirectory() as folder:
        table = Path(folder, "samples.csv")
        with table.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow([*(f"x{j}" for j in range(case.p)), "y"])
            writer.writerows([*row, y] for row, y in zip(instance.X, instance.y, strict=True))
        arguments = [str(program), "solve", str(table), "--json", *hints]
        start = time.perf_counter()
        done = subprocess.run(arguments, capture_output=True, text=True, timeout=limit)
        seconds = time.perf_counter() - start
    if not done.stdout:
        raise RuntimeError(done.stderr[-150:])
    report = json.loads(done.stdout)
    found = [fmpq(text) for text in report["coef"] or ()]
    right = found == [fmpq(value.numerator, value.denominator) for value in instance.coef]
    return judged(right, seconds, "WRONG coef, " * (bool(found) and not right) + report["status"])


INTERFACES: dict[str, Contender] = {"estimator": estimator, "command": command}
