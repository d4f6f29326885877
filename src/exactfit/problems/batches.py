"""Several targets against one X: what they can share is done once, and the rest side by side."""

import pickle
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from exactfit.errors import InputError
from exactfit.evidence.rewrite import Rewrite
from exactfit.evidence.verdict import verdict
from exactfit.model.posing import pose
from exactfit.numbers.convert import as_design, as_targets
from exactfit.numbers.matrix import Data
from exactfit.numbers.written import as_rounded
from exactfit.problems.solve import solve_data
from exactfit.results.fit import Fit
from exactfit.routes.table import investigate_together
from exactfit.runtime.effort import Effort
from exactfit.runtime.progress import Report, reporter
from exactfit.runtime.running import running
from exactfit.runtime.workers import Crew, WorkersLost, remote_backend

Job: TypeAlias = Callable[[Effort], Fit]
Fits: TypeAlias = Generator[Fit, None, None]

_THREAD_SECONDS = 0.003  # a quicker target is mostly Python, for which threads only queue
_BATCH_SECONDS = 0.15  # less than this in all does not repay loading joblib
_MOST_SHARED = 300  # columns of a wide table; a lattice on more is too slow to try before the rest


def solve_many(X: Any, Y: Any, *, progress: bool | Report = False, **options: Any) -> list[Fit]:
    """Solve for each column of Y against one X, with the options of `solve`.

    Given a `denominator`, or at least as many rows as unknowns, the targets share one reduction.
    The others run on threads, or on the backend that `joblib.parallel_config` has chosen.

    >>> [fit.formula() for fit in solve_many([[2, 1], [1, 3]], [[3, 1], [4, -2]])]
    ['y0 = x0 + x1', 'y1 = x0 - x1']
    """
    with reporter(progress) as report:
        return list(solve_each(X, Y, progress=report, **options))


def solve_each(
    X: Any,
    Y: Any,
    *,
    time_limit: float | None = None,
    n_jobs: int | None = None,
    progress: bool | Report = False,
    **options: Any,
) -> Fits:
    """As `solve_many`, yielding each Fit once it and those before it are ready.

    `time_limit` holds for each target. Closing the generator stops the work.

    >>> next(solve_each([[2, 1], [1, 3]], [[3, 1], [4, -2]])).formula()
    'y0 = x0 + x1'
    """
    exact = options.get("exact", False)
    data = as_design(X, exact=exact, flat="row")
    targets = as_targets(
        Y, "Y", exact=exact, flat="column" if data.real.shape[0] > 1 else "row", like=data
    )
    count = targets.real.shape[1]
    names = targets.names or (("y",) if count == 1 else tuple(f"y{k}" for k in range(count)))
    targets = replace(targets, names=names)
    shared: dict[int, Fit] = {}
    if count > 1:
        with running(time_limit, n_jobs, progress) as effort:
            shared = _solve_together(data, targets, effort, **options)
    unsolved = [k for k in range(count) if k not in shared]
    jobs: list[Job] = [
        partial(solve_data, data, take_targets(targets, [k]), **options) for k in unsolved
    ]
    if len(jobs) > 1 and remote_backend() is not None:
        _check_portable(options)
        rest = _side_by_side(jobs, time_limit, n_jobs, progress)
    else:
        rest = _in_this_process(jobs, time_limit, n_jobs, progress)
    try:
        with closing(rest):
            for k in range(count):
                yield shared[k] if k in shared else next(rest)
            next(rest, None)  # so that the workers are let go, not stopped
    except WorkersLost as error:
        error.finished = shared | {unsolved[job]: fit for job, fit in error.finished.items()}
        raise


def take_targets(targets: Data, columns: list[int]) -> Data:
    """Some of the columns, with their names."""
    return Data(
        targets.real.take(columns=columns),
        targets.imaginary and targets.imaginary.take(columns=columns),
        targets.names and tuple(targets.names[k] for k in columns),
    )


def _solve_together(
    X: Data,
    Y: Data,
    effort: Effort,
    *,
    alphabet: Any = None,
    real: Any = (),
    dependent: Any = "report",
    **options: Any,
) -> dict[int, Fit]:
    is_rewritten = alphabet is not None or len(real) or dependent != "report"
    if is_rewritten or as_rounded(X) is not X or as_rounded(Y) is not Y:
        return {}
    problem = pose(X, Y, **options)
    if problem.samples < X.real.shape[1] > _MOST_SHARED:
        return {}
    effort.shares *= len(problem.targets)
    is_provable = problem.equations.is_exact and X.real.shape[0] >= X.real.shape[1]
    return {
        found.target: verdict(Rewrite(own), found)
        for own, found in investigate_together(problem, effort)
        if found.answer in found.witnesses
        and (found.proof or not is_provable)
        and not (found.obstacle or found.dependencies)
    }


def _check_portable(options: dict[str, Any]) -> None:
    """Dask would wait for ever for a task that it has failed to send."""
    for name, value in options.items():
        try:
            pickle.dumps(value)
        except (TypeError, AttributeError, pickle.PicklingError) as error:
            raise InputError(
                f"{name} cannot be sent to the workers ({error}); give its numbers as text"
            ) from error


def _in_this_process(
    jobs: Sequence[Job], time_limit: float | None, n_jobs: int | None, progress: bool | Report
) -> Fits:
    """One at a time, until two in a row have been slow enough for threads to pay."""
    slow = 0
    for done, job in enumerate(jobs):
        if slow > 1 and len(jobs) - done > 1 and n_jobs != 1:
            yield from _side_by_side(jobs[done:], time_limit, n_jobs, progress)
            return
        began = time.monotonic()
        with running(time_limit, n_jobs, progress) as effort:
            fit = job(effort)
        enough = max(_THREAD_SECONDS, _BATCH_SECONDS / (len(jobs) - done))
        slow = slow + 1 if time.monotonic() - began > enough else 0
        yield fit


def _side_by_side(
    jobs: Sequence[Job], time_limit: float | None, n_jobs: int | None, progress: bool | Report
) -> Fits:
    with Crew(n_jobs).results(jobs, time_limit) as results:
        for done, fit in enumerate(results, 1):
            if callable(progress):  # a bar would capture what the caller prints meanwhile
                progress("solving targets", done / len(jobs))
            yield fit
