"""A Dask cluster for long work: local processes, or a scheduler that the user has started."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster

from finestep.resamplers import InputError

# Dask restarts a worker that is silent for five minutes, and one solve can hold it for longer.
_SILENCE_S = 3600.0
_CONFIG = {
    "distributed.admin.large-graph-warning-threshold": "1GB",  # the profiles travel in the graph
    "distributed.scheduler.worker-ttl": _SILENCE_S,
    # Dask's setting makes the allocator return memory at once, which halves torch's speed.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    "distributed.worker.profile.enabled": False,
}


@contextmanager
def dask_client(scheduler: str | None, workers: int | None, tasks: int) -> Iterator[Client]:
    """A client of the `scheduler` at that address, or else of `workers` local processes.

    Without `workers` there is one for each core, and never more than there are `tasks`.
    """
    if scheduler is not None:
        try:
            client = Client(scheduler, timeout="10s", set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler}. Start one with "
                "`dask scheduler`, or leave --scheduler out."
            ) from error
        with dask.config.set(_CONFIG), client, _patient(client):
            if not client.nthreads():
                print("Waiting for a worker to join the scheduler.", file=sys.stderr)
            yield client
        return
    with (
        dask.config.set(_CONFIG),
        LocalCluster(
            n_workers=min(workers or CPU_COUNT, tasks),
            threads_per_worker=1,
            memory_limit=None,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,  # failures are reported with their run
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def _patient(client: Client) -> Iterator[None]:
    """Raise a running scheduler's limit on silence for a while. It read its own at its start."""

    # Nested, so that it travels by value to a scheduler that has no finestep.
    def set_limit(seconds: float, raising: bool, dask_scheduler: Any) -> float | None:
        before: float | None = dask_scheduler.worker_ttl
        if before:  # else there is no limit
            dask_scheduler.worker_ttl = max(before, seconds) if raising else seconds
        return before

    before = client.run_on_scheduler(set_limit, _SILENCE_S, raising=True)
    try:
        yield
    finally:
        with suppress(OSError):  # the scheduler may be what has failed
            client.run_on_scheduler(set_limit, before, raising=False)
