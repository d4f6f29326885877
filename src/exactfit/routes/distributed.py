"""One hard problem on many workers, each of which starts from another random basis."""

import math
import time
from dataclasses import replace
from functools import partial

from exactfit.evidence.findings import TIMEOUT, Findings
from exactfit.model.problem import Problem
from exactfit.routes.table import attempt, investigate
from exactfit.runtime.effort import Effort, OutOfTime
from exactfit.runtime.workers import Crew, WorkersLost, remote_backend

_LOCAL_WORK = 0.3  # nominal seconds of deep search that are not worth a journey


def investigate_widely(problem: Problem, effort: Effort, depth: float | None = None) -> Findings:
    """`investigate`; given a time limit and a remote backend, from a different seed on each worker.

    The first worker to end has the answer, or has shown that depth cannot help.
    """
    if effort.deadline is None or remote_backend() is None:
        return investigate(problem, effort, depth)
    start = effort.work
    known = attempt(problem, effort, _LOCAL_WORK)
    # A search stops when two more tours would overrun, so a budget cuts none that used a third.
    if known.timed_out or _is_settled(problem, known) or 3 * (effort.work - start) < _LOCAL_WORK:
        return known
    if (crew := Crew()).size < 2:
        return investigate(problem, effort, depth)
    try:
        if problem.is_finite and not (known.witnesses or problem.any_solution):
            # A worker that went on to look for a second vector would take the first with it.
            known = _race(replace(problem, any_solution=True), crew, effort)
            if _is_settled(problem, known) or not known.witnesses:
                return known
        found = _race(problem, crew, effort)
    except OutOfTime:
        return known._replace(obstacle=TIMEOUT)
    except WorkersLost:  # the time that is left goes to this process
        found = investigate(problem, effort, depth)
    return found.including(Findings(witnesses=known.witnesses), problem)


def _race(problem: Problem, crew: Crew, effort: Effort) -> Findings:
    assert effort.deadline is not None
    effort.report(f"searching on {crew.size} workers", effort.share_used(0, math.inf))
    first = (problem.seed << 20) + 1 + crew.size * problem.any_solution
    jobs = [partial(investigate, replace(problem, seed=first + k)) for k in range(crew.size)]
    left = max(effort.deadline - time.monotonic(), 1e-3)
    with crew.results(jobs, left, race=True) as results:
        return next(results)


def _is_settled(problem: Problem, found: Findings) -> bool:
    """Whether a deeper search would end the same way."""
    is_enough = found.witnesses if problem.any_solution else found.shows_several(problem)
    is_explained = found.is_explained and not (found.dependencies and problem.is_finite)
    return bool(found.proof or is_enough or is_explained or found.suspect_rows)
