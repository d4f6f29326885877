"""Tasks on a Dask cluster, through its own client: joblib never hears of a task that Dask fails."""

import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias

from exactfit.runtime.effort import OutOfTime

Task: TypeAlias = Callable[[], tuple[int, Any]]  # gives its number and its result
Arrivals: TypeAlias = Generator[tuple[int, Any], None, None]

_LOOK_SECONDS = 0.5  # between looks at whether any worker is left
_TASKS_EACH = 2  # one runs while the next travels


class WorkersLost(ChildProcessError):
    """Workers died or could not run a job. `finished` has the others' results, by position."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.finished: dict[int, Any] = {}


def stop_signal(backend: Any) -> Any:
    from distributed import Event

    return Event(client=backend.client)


def arrivals(
    backend: Any, size: int, tasks: Iterator[Task], deadline: float | None, stop: Any
) -> Arrivals:
    """The results as they come. A task that kills its workers is reported after all others."""
    import cloudpickle
    from distributed import KilledWorker

    def run_exactfit(task: bytes) -> Any:  # local, so sent by value: the scheduler imports nothing
        import pickle

        try:
            job = pickle.loads(task)
        except AttributeError as error:
            raise ImportError(error) from error
        return job()

    client, pending, done = backend.client, set[Any](), SimpleQueue[Any]()
    options, killed = {"pure": False, **backend.submit_kwargs}, None
    try:
        while True:
            for task in islice(tasks, _TASKS_EACH * size - len(pending)):
                pending.add(
                    future := client.submit(run_exactfit, cloudpickle.dumps(task), **options)
                )
                future.add_done_callback(done.put)
            if not pending:
                break
            with backend.retrieval_context():  # inside a worker, frees its thread meanwhile
                future = _next_done(backend, done, deadline)
            pending.remove(future)
            try:
                yield future.result()
            except KilledWorker as error:
                killed = error
    except ImportError as error:
        raise WorkersLost(f"every worker needs the same version of exactfit: {error}") from error
    except WorkersLost:
        raise
    except (CancelledError, OSError) as error:
        raise WorkersLost(f"the Dask scheduler is gone or gave up the work: {error}") from error
    finally:
        if pending and client.status == "running":
            with suppress(OSError):
                stop.set()
                client.cancel(list(pending))
    if killed is not None:
        raise WorkersLost(f"a task killed every worker that ran it: {killed}") from killed


def _next_done(backend: Any, done: SimpleQueue[Any], deadline: float | None) -> Any:
    patience, staffed = backend.wait_for_workers_timeout, time.monotonic()
    while True:
        left = _LOOK_SECONDS if deadline is None else deadline - time.monotonic()
        with suppress(Empty):
            return done.get(timeout=max(0.0, min(left, _LOOK_SECONDS)))
        if left <= 0:
            raise OutOfTime
        if backend.client.status == "running" and backend.client.nthreads():
            staffed = time.monotonic()
        elif patience and time.monotonic() - staffed > patience:
            raise WorkersLost(
                f"the Dask cluster has had no worker for {patience} s; a task may have killed them"
            )
