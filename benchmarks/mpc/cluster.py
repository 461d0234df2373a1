"""The runs as tasks on Dask. Each is stored as it finishes, so a study resumes where it stopped."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker, as_completed
from threadpoolctl import threadpool_limits

from finestep.adapters.cluster import dask_client
from finestep.resamplers import InputError
from finestep.resamplers.core import atomic_path, track

from ..setting import StudyOptions
from . import tasks
from .protocol import Run
from .record import software
from .study import Study

# torch's random state belongs to the process, so a worker with several threads uses only one.
_ONE_AT_A_TIME = threading.Lock()


def execute(study: Study, paths: Mapping[Run, Path], options: StudyOptions) -> dict[Run, str]:
    """Do the runs whose file is missing. Returns the error of each that failed."""
    waiting = [run for run, path in paths.items() if not path.is_file()]
    if not waiting:
        return {}
    with dask_client(options.scheduler, options.workers, len(waiting)) as client:
        errors = _attempt(client, study, {run: paths[run] for run in waiting})
        # Dask blames all tasks that a dying worker held, so each suspect gets a turn alone.
        for run in [run for run, error in errors.items() if isinstance(error, KilledWorker)]:
            del errors[run]
            errors |= _attempt(client, study, {run: paths[run]})
    return {run: _message(error) for run, error in errors.items()}


def _attempt(client: Client, study: Study, paths: Mapping[Run, Path]) -> dict[Run, BaseException]:
    futures = _submit(client, study, list(paths))
    errors: dict[Run, BaseException] = {}
    for future in track(as_completed(futures, client.loop), "Simulating", len(futures)):
        run = futures.pop(future)
        try:
            series = future.result()
        except Exception as error:
            errors[run] = error
        else:
            with atomic_path(paths[run]) as scratch:
                series.to_parquet(scratch)
        future.release()
    return errors


def _submit(client: Client, study: Study, runs: list[Run]) -> dict[Future, Run]:
    """Runs share their models and their upsampled profiles."""

    def submit(job: Callable[..., Any], *arguments: Any, priority: int = 0) -> Future:
        return client.submit(_task, software(), job, *arguments, pure=False, priority=priority)

    # Unlike scattered data, a task's result comes back after its worker has died.
    cases = {pv: submit(replace, case) for pv, case in study.cases.items()}

    @cache
    def model(pv: str, name: str, step: str, fold: int | None) -> Future:
        method = study.methods.get(name, name)
        return submit(tasks.train, cases[pv], method, step, fold, study.size, priority=2)

    @cache
    def upsampled(run: Run) -> Future | None:
        if run.method == "truth":
            return None
        method = study.methods.get(run.method, run.method)
        folds = tasks.folds(method, run.lookahead)
        models = [model(run.pv, run.method, run.step, fold) for fold in folds]
        return submit(tasks.estimate, cases[run.pv], method, run, *models, priority=1)

    return {
        submit(
            tasks.simulate_run,
            cases[run.pv],
            run,
            study.size,
            study.controllers.get(run.controller),
            upsampled(Run(run.pv, run.method, run.lookahead, seed=run.seed, step=run.step)),
        ): run
        for run in runs
    }


def _task(expected: dict[str, str], job: Callable[..., Any], *arguments: Any) -> Any:
    if other := [name for name, value in software().items() if value != expected[name]]:
        raise InputError(f"A worker differs in {', '.join(other)}. Install the same everywhere.")
    with _ONE_AT_A_TIME, threadpool_limits(1):  # the same numbers on any machine
        try:
            return job(*arguments)
        except SystemExit as error:  # it would end the worker
            raise RuntimeError(f"the code called exit({error.code})") from None


def _message(error: BaseException) -> str:
    if isinstance(error, KilledWorker):
        return "Its worker died each time. Check its memory, and that it does not crash."
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
