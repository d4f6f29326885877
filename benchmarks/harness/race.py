"""Run contenders on the same seeds, one at a time, and sum up how each did."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any

from benchmarks.harness.case import Case
from benchmarks.harness.isolation import MISS, MISSING, SOLVED, TIMEOUT, Contender, Outcome, Worker
from benchmarks.harness.ours import OURS, command

HOPELESS = 3  # a peer this many times slower than the best one is not run again
PATIENCE = 10.0  # seconds that a peer gets even when it is already that slow


def median_seconds(outcomes: Iterable[Outcome]) -> float | None:
    """Over the solved runs only: a miss is not a time."""
    times = [outcome.seconds for outcome in outcomes if outcome.state == SOLVED]
    return median(times) if times else None


@dataclass(frozen=True)
class Result:
    """Each contender's outcomes on one case, in the order of the seeds."""

    case: Case
    ours: dict[str, list[Outcome]]
    peers: dict[str, list[Outcome]]

    @property
    def seconds(self) -> float | None:
        return median_seconds(self.ours[OURS])

    @property
    def megabytes(self) -> float:
        return max(outcome.megabytes for outcome in self.ours[OURS])

    @property
    def best_peer_seconds(self) -> float | None:
        return min(filter(None, map(median_seconds, self.peers.values())), default=None)

    @property
    def ratio(self) -> float | None:
        """The best peer's time over ours; a lower bound if the peers only timed out."""
        runs = [outcome for outcomes in self.peers.values() for outcome in outcomes]
        limit = min((run.seconds for run in runs if run.state == TIMEOUT), default=None)
        theirs = self.best_peer_seconds or limit
        return theirs / self.seconds if theirs and self.seconds else None

    @property
    def meets_target(self) -> bool | None:
        """None where the peers' runs do not settle it."""
        target, runs = self.case.target, self.ours[OURS]
        if (
            sum(run.state == SOLVED for run in runs) / len(runs) < target.success
            or (self.seconds or math.inf) > (target.seconds or math.inf)
            or self.megabytes > (target.megabytes or math.inf)
        ):
            return False
        if target.ratio is None or (self.ratio or 0) >= target.ratio:
            return True
        return False if self.best_peer_seconds else None

    def record(self) -> dict[str, Any]:
        everyone = self.ours | self.peers
        return {
            "case": self.case.name,
            "p": self.case.p,
            "n": self.case.n,
            "data": self.case.data,
            "target": asdict(self.case.target),
            "ratio": self.ratio,
            "met": self.meets_target,
            "runs": {name: [asdict(run) for run in runs] for name, runs in everyone.items()},
        }


def race(
    case: Case, ours: dict[str, Contender], peers: dict[str, Contender], seeds: range, limit: float
) -> Result:
    result = Result(case, {name: [] for name in ours}, {name: [] for name in peers})
    for name, contender in ours.items():
        result.ours[name] = _run_ours(contender, case, seeds, limit)
    workers: dict[str, Worker] = {}
    try:
        for seed in seeds:
            for name, runs in result.peers.items():
                best = result.best_peer_seconds or math.inf
                if runs and not _worth_repeating(runs, best):
                    continue
                if name not in workers:
                    workers[name] = Worker(peers[name], case)
                # Only a first run is cut short, so that a peer's own luck never limits it.
                allowed = limit if runs else min(limit, max(PATIENCE, HOPELESS * best))
                runs.append(workers[name].run(seed, allowed))
    finally:
        for worker in workers.values():
            worker.close()
    return result


def _worth_repeating(runs: list[Outcome], best: float) -> bool:
    typical = median(run.seconds for run in runs)
    return runs[-1].state in (SOLVED, MISS) and typical <= HOPELESS * best


def _run_ours(contender: Contender, case: Case, seeds: range, limit: float) -> list[Outcome]:
    """Every seed counts, so a worker that timed out or crashed is replaced."""
    runs: list[Outcome] = []
    while len(runs) < len(seeds):
        worker = Worker(contender, case, warms_up=contender is not command)  # it starts afresh
        try:
            for seed in seeds[len(runs) :]:
                runs.append(worker.run(seed, limit))
                if runs[-1].state == MISSING:
                    return runs
                if runs[-1].state not in (SOLVED, MISS):
                    break
        finally:
            worker.close()
    return runs
