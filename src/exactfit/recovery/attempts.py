"""One of several searches within a call, which must leave time for the others."""

from collections.abc import Callable, Sequence

from exactfit.lattice.effort import Effort, Item, Result
from exactfit.recovery.findings import Findings
from exactfit.recovery.problem import Problem
from exactfit.recovery.routes import investigate


class _Share(Effort):
    """Stops at the call's deadline, but shows none: a search would deepen until it came."""

    def __init__(self, whole: Effort) -> None:
        super().__init__(report=whole.report)
        self._whole = whole

    def check(self) -> None:
        self._whole.check()

    def map(self, job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return self._whole.map(job, items)


def attempt(problem: Problem, effort: Effort, work: float | None = None) -> Findings:
    """`investigate` to a fixed depth, even under a time limit."""
    return investigate(problem, _Share(effort), work)
