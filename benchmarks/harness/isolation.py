"""Run a contender in a process of its own, which dies when a timed call outlasts its limit."""

from __future__ import annotations

import multiprocessing
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from typing import TypeAlias, TypeVar

from benchmarks.harness.case import Case, decimals, doubles
from exactfit.paper.instances import Instance

T = TypeVar("T")
SOLVED, MISS, TIMEOUT, MISSING, FAILED = "solved", "miss", "timeout", "missing", "failed"
WARM_UP_LIMIT = 300.0  # room for a first compilation
WARM_UP = (decimals("warm-up", 8, 1, 40), doubles("warm-up", 8, 3))
REPEAT_BELOW = 1.0  # seconds; a first run this short is itself only a warm-up


@dataclass(frozen=True)
class Outcome:
    """One run. For a timeout, `seconds` is the limit."""

    state: str
    seconds: float = 0.0
    note: str = ""
    megabytes: float = 0.0


Contender: TypeAlias = Callable[[Case, Instance, float], Outcome]


class MissingError(Exception):
    """A contender needs something that is not installed."""


def judged(right: bool, seconds: float, note: str = "") -> Outcome:
    return Outcome(SOLVED if right else MISS, seconds, note)


def timed(call: Callable[[], T], limit: float) -> tuple[T, float]:
    """The result of a call and its seconds. Only for workers: the limit ends the process."""
    # The default action stops even C code that holds the GIL. Importing fpylll replaces it.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, max(limit, 1e-6))
    try:
        start = time.perf_counter()
        return call(), time.perf_counter() - start
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


class Worker:
    """A process that serves one contender on one case, so that it stays warm between seeds."""

    def __init__(self, contender: Contender, case: Case, warms_up: bool = True) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, contender, case, warms_up))
        self._process.start()
        far_end.close()

    def run(self, seed: int, limit: float) -> Outcome:
        try:
            self._pipe.send((seed, limit))
            return self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
        if self._process.exitcode == -signal.SIGALRM:
            return Outcome(TIMEOUT, limit)
        return Outcome(FAILED, note=f"exit code {self._process.exitcode}")

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _serve(pipe: Connection, contender: Contender, case: Case, warms_up: bool) -> None:
    seed, limit = pipe.recv()
    for small in WARM_UP if warms_up else ():
        _attempt(contender, small, small.make(seed=0), WARM_UP_LIMIT)
    outcome = _attempt(contender, case, case.make(seed=seed), limit)
    if warms_up and outcome.state in (SOLVED, MISS) and outcome.seconds < REPEAT_BELOW:
        outcome = _attempt(contender, case, case.make(seed=seed), limit)
    while True:
        pipe.send(replace(outcome, megabytes=_peak_megabytes()))
        seed, limit = pipe.recv()
        outcome = _attempt(contender, case, case.make(seed=seed), limit)


def _attempt(contender: Contender, case: Case, instance: Instance, limit: float) -> Outcome:
    try:
        return contender(case, instance, limit)
    except (ModuleNotFoundError, MissingError) as error:
        return Outcome(MISSING, note=str(error))
    except subprocess.TimeoutExpired:
        return Outcome(TIMEOUT, limit)
    except Exception as error:  # one contender's crash must not end a long run
        return Outcome(FAILED, note=f"{type(error).__name__}: {error}"[:200])


def _peak_megabytes() -> float:
    """The most that this process has held, the instance and the interpreter included."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
