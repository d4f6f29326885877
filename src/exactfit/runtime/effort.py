"""What a search may spend: threads, time, and work counted in a way that every run repeats."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from exactfit.runtime.blas import serial_thread

Item = TypeVar("Item")
Result = TypeVar("Result")


class OutOfTime(Exception):
    """The deadline has passed, or the search was abandoned."""


class NoRoom(OutOfTime):
    """One step would take too long. There may be time for others."""


class _EnoughLooks(Exception):
    """Not an OutOfTime, so that it passes the searches within a second look."""


class Effort:
    """The meter and the threads of one search.

    `work` is in nominal seconds, reckoned from operation counts and never from a clock, so that
    a search with a budget of work ends at the same place on any machine.
    """

    GRACE = 0.25  # seconds after the deadline in which a part may still finish a step
    MOST_WORK = 30.0  # what `afford` grants in all, if there is no deadline
    # With no time limit, the work at which a call ends, and at which its second looks do. The first
    # is about 40 s on one core, and has room for Bailey's Poisson polynomial of degree 196, at 33.
    SEARCH_WORK, LOOK_WORK = 50.0, 35.0
    LIST_WORK = 15.0  # and that of a list of candidates, which then holds about a gigabyte
    OVERRUN = 0.75  # seconds past the deadline at which a step may be expected to end

    interrupted_at: float | None = None  # set on the class, it is a deadline for every search
    has_skipped = False  # whether a second look was cut short or left out
    _afforded = 0.0
    _is_looking_again = False
    budget = float("inf")  # the work after which `is_spent`
    _whole: "Effort | None" = None

    def __init__(
        self,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        report: Callable[[str, float], None] = lambda stage, fraction: None,
        is_capped: bool = False,
    ) -> None:
        self.report = report
        self.shares = 1.0 if is_capped else float("inf")  # how many times the caps it may spend
        self.work = 0.0
        self._began = time.monotonic()
        self.deadline = None if time_limit is None else self._began + time_limit
        self._n_jobs = n_jobs
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> "Effort":
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self.deadline = -float("inf")  # after Ctrl-C, the threads stop at their next check
            self._pool.shutdown(cancel_futures=True)

    def check(self) -> None:
        """Raise OutOfTime once the deadline has passed."""
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise OutOfTime
        if self.interrupted_at is not None and (
            self._whole is None or time.monotonic() > self.interrupted_at + self.GRACE
        ):
            raise OutOfTime

    @property
    def is_interrupted(self) -> bool:
        return self.interrupted_at is not None

    def share_used(self, start: float, budget: float) -> float:
        """How far the work has gone from `start` to `budget`, or the time to its limit."""
        whole = self._whole or self
        if whole.deadline is not None and budget == float("inf"):
            return (time.monotonic() - whole._began) / (whole.deadline - whole._began)
        return min(1.0, (self.work - start) / (budget - start))

    def spend(self, work: float) -> None:
        """Count work that has been done, and raise OutOfTime if no more may be."""
        self.work += work
        self.check()
        if self._is_looking_again and self.spare < 0:
            raise _EnoughLooks
        if self.work > self.SEARCH_WORK * self.shares:
            raise OutOfTime

    def has_room(self, work: float) -> bool:
        """Whether a step that cannot be interrupted would end in time, or within the cap."""
        ends = [end for end in (self.deadline, self.interrupted_at) if end is not None]
        if ends:
            return work <= max(0.0, min(ends) - time.monotonic()) + self.OVERRUN
        return work <= max(0.0, self.SEARCH_WORK * self.shares - self.work) + self.OVERRUN

    def reserve(self, work: float) -> None:
        """Raise NoRoom unless the search `has_room`."""
        if not self.has_room(work):
            raise NoRoom

    @property
    def spare(self) -> float:
        """The work that is left for second looks."""
        return self.LOOK_WORK * self.shares - self.work

    def look_again(self, look: Callable[[], Result]) -> Result | None:
        """The result of a search that a verdict can do without; None once such work is used up."""
        was_looking, self._is_looking_again = self._is_looking_again, True
        try:
            if self.spare > 0:
                return look()
        except _EnoughLooks:
            pass
        finally:
            self._is_looking_again = was_looking
        self.has_skipped = True
        return None

    def part(self, budget: float = float("inf")) -> "Effort":
        """A meter of its own, for a search that winds up with its best so far once `is_spent`."""
        whole, part = self._whole or self, Effort(report=self.report)
        part.budget, part._whole = budget, whole
        part.deadline = None if whole.deadline is None else whole.deadline + self.GRACE
        return part

    def for_listing(self) -> "Effort":
        """The `part` for a list of candidates, which ends once it `is_overdue`."""
        return self.part(self.LIST_WORK * self.shares)

    @property
    def room(self) -> float:
        """The most work that `afford` would grant. Estimates may be out by a factor of two."""
        if self.deadline is None:
            return self.MOST_WORK - (self._whole or self)._afforded
        return (self.deadline - time.monotonic()) / 2

    def afford(self, work: float, divisible: bool = False) -> None:
        """Raise OutOfTime rather than begin a step, such as a call of FLINT, that would run over.

        `divisible` work checks the deadline as it goes, so only MOST_WORK can rule it out.
        """
        self.check()
        if work > self.room and not (divisible and self.deadline is not None):
            raise OutOfTime
        (self._whole or self)._afforded += work

    @property
    def is_spent(self) -> bool:
        """Whether the budget or the time is used up, so that a search should wind up."""
        deadline = (self._whole or self).deadline
        is_late = deadline is not None and time.monotonic() >= deadline
        return self.work >= self.budget or is_late or self.is_interrupted

    @property
    def is_overdue(self) -> bool:
        """`is_spent`, for a part that may do a little work even after the deadline."""
        return self.work > self.GRACE and self.is_spent

    def map(self, job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`job` on every item, in order, on as many threads as are allowed."""
        if self._whole is not None:
            return self._whole.map(job, items)
        if len(items) < 2 or self._n_jobs == 1:
            return [job(item) for item in items]
        if self._pool is None:
            self._pool = ThreadPoolExecutor(_thread_count(self._n_jobs), initializer=serial_thread)
        return list(self._pool.map(job, items))


def _thread_count(n_jobs: int | None) -> int:
    """As in joblib, except that None means all cores: -1 does too, and -2 all but one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = -1 if n_jobs is None else n_jobs
    return wanted if wanted > 0 else max(1, (cores or 1) + 1 + wanted)
