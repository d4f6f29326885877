"""A progress bar on standard error, which appears only once the work has become long."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeAlias

Report: TypeAlias = Callable[[str, float], None]
_QUIET_SECONDS = 0.7


@contextmanager
def reporter(progress: bool | Report) -> Iterator[Report]:
    """The function that a search tells its stage and the fraction done."""
    if callable(progress) or not progress:
        yield progress if callable(progress) else lambda stage, fraction: None
        return
    began, bars = time.monotonic(), list[Any]()
    with ExitStack() as stack:

        def report(stage: str, fraction: float) -> None:
            if not bars and time.monotonic() - began > _QUIET_SECONDS:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                bars.append((bar, bar.add_task(stage, total=1.0)))
            for bar, task in bars:
                bar.update(task, description=stage, completed=fraction)

        yield report
