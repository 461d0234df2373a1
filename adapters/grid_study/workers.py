"""Numbered tasks in this process, in local ones, or on a Dask cluster, with the same results."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from copy import copy
from functools import partial
from typing import Any

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from finestep.resamplers import InputError

type Task[Result] = Callable[[int], Result]

_DIED = "A worker died during a draw. Check its memory, or give fewer `workers`."
# The limit on threads belongs to the process, so a worker with several threads uses only one.
_ONE_AT_A_TIME = threading.Lock()
_task_of_process: list[Task[Any]] = []  # it stays there, as it is quicker from its second draw on


@contextmanager
def results_of[Result](
    task: Task[Result], count: int, workers: int | None, scheduler: str | None
) -> Iterator[Iterator[Result]]:
    """Yield `task(0)` to `task(count - 1)` in order. Only a few are made ahead of their turn."""
    if scheduler is not None:
        with _on_cluster(task, count, scheduler) as results:
            yield results
    elif (workers or 1) == 1:
        yield (_alone(task, number) for number in range(count))
    else:
        with _in_processes(task, count, min(workers or 1, count, cpu_count())) as results:
            yield results


@contextmanager
def _in_processes[Result](
    task: Task[Result], count: int, processes: int
) -> Iterator[Iterator[Result]]:
    # Unlike the standard library's pool, this one does not run the user's script again.
    pool = ProcessPoolExecutor(processes, initializer=_keep, initargs=(task,))
    try:
        yield _in_order(partial(pool.submit, _run_kept), count, lambda: processes)
    except BrokenExecutor as error:
        raise InputError(_DIED) from error
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _on_cluster[Result](
    task: Task[Result], count: int, scheduler: str
) -> Iterator[Iterator[Result]]:
    try:
        from distributed import KilledWorker

        from ..cluster import dask_client
    except ModuleNotFoundError as error:
        raise InputError(
            "A scheduler needs Dask, which is not installed. In finestep's folder, run "
            'pip install ".[dask]".'
        ) from error
    with dask_client(scheduler, None, count) as client:
        # Unlike scattered data, a task's result comes back after its worker has died.
        shared = client.submit(copy, task, pure=False)
        submit = partial(client.submit, _alone, shared, pure=False)
        try:
            yield _in_order(submit, count, lambda: len(client.nthreads()))
        except KilledWorker as error:
            raise InputError(_DIED) from error


def _in_order(
    submit: Callable[[int], Any], count: int, workers: Callable[[], int]
) -> Iterator[Any]:
    """The results of the futures that `submit` gives, with two waiting for each worker."""
    running: deque[Any] = deque()
    for number in range(count):
        running.append(submit(number))
        if len(running) > 2 * workers():
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _keep(task: Task[Any]) -> None:
    _task_of_process.append(task)


def _run_kept(number: int) -> Any:
    return _alone(_task_of_process[0], number)


def _alone[Result](task: Task[Result], number: int) -> Result:
    with _ONE_AT_A_TIME, threadpool_limits(1):  # the same numbers on any machine
        return task(number)
