"""One hard problem on many workers, each of which starts from another random basis."""

import itertools
import math
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from exactfit.evidence.findings import TIMEOUT, Findings
from exactfit.model.problem import Problem
from exactfit.routes.table import attempt, investigate
from exactfit.runtime.effort import Effort, OutOfTime
from exactfit.runtime.workers import Crew, WorkersLost, remote_backend

_LOCAL_WORK = 0.6  # nominal seconds of deep search that are not worth a journey
_GROWTH = 4  # each round starts afresh, so the earlier ones must be a small part of the whole


def investigate_widely(problem: Problem, effort: Effort) -> Findings:
    """`investigate`; given a time limit and a remote backend, from a different seed on each worker.

    The rounds of seeds grow deeper until one has an answer, or shows that depth cannot help.
    """
    if effort.deadline is None or remote_backend() is None:
        return investigate(problem, effort)
    work, start = _LOCAL_WORK, effort.work
    local = attempt(problem, effort, work)
    if local.timed_out or _is_final(problem, local, effort.work - start, work):
        return local
    crew, work = Crew(), max(work, effort.work - start)
    if crew.size < 2:
        return investigate(problem, effort)
    seeds = itertools.count((problem.seed << 20) + 1)
    with suppress(OutOfTime, WorkersLost):
        while (left := effort.deadline - time.monotonic()) > 0:
            effort.report(f"searching on {crew.size} workers", effort.share_used(0, math.inf))
            work *= _GROWTH
            jobs = [
                partial(_search, replace(problem, seed=seed), work)
                for seed in itertools.islice(seeds, crew.size)
            ]
            with crew.results(jobs, left, race=True) as results:
                if found := next(filter(None, results), None):
                    return found
    # With the workers lost, the time that is left goes to this process.
    return local._replace(obstacle=TIMEOUT) if effort.is_spent else investigate(problem, effort)


def _search(problem: Problem, work: float, effort: Effort) -> Findings | None:
    found = attempt(problem, effort, work)
    return found if not found.timed_out and _is_final(problem, found, effort.work, work) else None


def _is_final(problem: Problem, found: Findings, used: float, work: float) -> bool:
    """Whether a search with more than `work` would end the same way."""
    is_settled = found.proof or found.is_explained or found.shows_several(problem)
    is_final = bool(is_settled or found.suspect_rows)
    # A search stops when two more tours would overrun, so a budget cuts none that used a third.
    return is_final or 3 * used < work
