"""How long a ranking may search. Running out is no error: the best so far is the answer."""

import math
import time

from exactfit.runtime.effort import Effort

DEFAULT_WORK = 3.0  # nominal seconds
SLICE = 4_000_000  # nodes between looks at the clock


class Budget:
    """A fixed amount of work, or all the time until the deadline if there is one."""

    def __init__(self, effort: Effort, work: float | None = None) -> None:
        self.effort, self.used = effort, 0.0
        default = DEFAULT_WORK if effort.deadline is None else math.inf
        self.work = default if work is None else max(work, 1e-6)

    def spend(self, work: float) -> None:
        self.used += work

    @property
    def is_spent(self) -> bool:
        deadline = self.effort.deadline
        return self.used >= self.work or (deadline is not None and time.monotonic() >= deadline)

    def report(self) -> None:
        timed = self.work == math.inf and not self.is_spent
        share = self.effort.share_used(0, math.inf) if timed else self.used / self.work
        self.effort.report("ranking", min(1.0, share))
