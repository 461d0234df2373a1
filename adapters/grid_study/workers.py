"""Numbered tasks in this process, in local ones, or on a Dask cluster, with the same results."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from finestep.resamplers import InputError

Result = TypeVar("Result")
Task = Callable[[int], Result]
InOrder = Callable[[Task[Any]], Iterator[Any]]

# The limit on threads belongs to the process, so a worker with several threads uses only one.
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def workers_for(count: int, workers: int | None, scheduler: str | None) -> Iterator[InOrder]:
    """Yield a function that gives `task(0)` to `task(count - 1)` in order, few of them ahead."""
    if scheduler is None:
        processes = min(workers or 1, count, cpu_count())
        parallel = Parallel(processes, return_as="generator", batch_size=1)
        yield lambda task: parallel(delayed(_alone)(task, number) for number in range(count))
        return
    try:
        from ..cluster import dask_client
    except ModuleNotFoundError as error:
        raise InputError(
            "A scheduler needs Dask, which is not installed. In finestep's folder, run "
            'pip install ".[dask]".'
        ) from error
    with dask_client(scheduler, None, count) as client:
        yield lambda task: _on_cluster(client, task, count)


def _on_cluster(client: Any, task: Task[Result], count: int) -> Iterator[Result]:
    from distributed import KilledWorker

    # Unlike scattered data, a task's result comes back after its worker has died.
    shared = client.submit(copy, task, pure=False)
    running: deque[Any] = deque()
    try:
        for number in range(count):
            running.append(client.submit(_alone, shared, number, pure=False))
            if len(running) > 2 * len(client.nthreads()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except KilledWorker as error:
        raise InputError(
            "A draw's worker died each time. Check its memory, and that it has this finestep."
        ) from error


def _alone(task: Task[Result], number: int) -> Result:
    with _ONE_AT_A_TIME, threadpool_limits(1):  # the same numbers on any machine
        return task(number)
