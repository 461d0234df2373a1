"""The runs as tasks on Dask. Each is stored as it finishes, so a study resumes where it stopped."""

import sys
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
from finestep.scenarios.runs import Run
from finestep.scenarios.training import Fold, folds, train
from finestep.scenarios.upsampling import upsampled_forecasts, upsampled_profiles

from ..setting import StudyOptions
from . import tasks
from .duration import announcement
from .record import software
from .study import Study

# torch's random state belongs to the process, so a worker with several threads uses only one.
_ONE_AT_A_TIME = threading.Lock()
_UPSAMPLING, _TRAINING = 1, 2  # priorities, as the runs wait for these


def execute(study: Study, paths: Mapping[Run, Path], options: StudyOptions) -> dict[Run, str]:
    """Do the runs whose file is missing. Returns the error of each that failed."""
    waiting = [run for run, path in paths.items() if not path.is_file()]
    if not waiting:
        return {}
    with dask_client(options.scheduler, options.workers, len(waiting)) as client:
        print(announcement(study, waiting, len(client.nthreads())), file=sys.stderr, flush=True)
        errors = _attempt(client, study, {run: paths[run] for run in waiting})
        # Dask blames all tasks that a dying worker held, so each suspect gets a turn alone.
        for run in [run for run, error in errors.items() if isinstance(error, KilledWorker)]:
            del errors[run]
            errors |= _attempt(client, study, {run: paths[run]})
    return {run: _message(error) for run, error in errors.items()}


def _attempt(client: Client, study: Study, paths: Mapping[Run, Path]) -> dict[Run, BaseException]:
    futures, preparations = _submit(client, study, list(paths))
    if count := len(preparations):
        prepared = as_completed(preparations, client.loop)
        preparations.clear()  # so that Dask can drop each once its runs are done
        for _ in track(prepared, "Training and upsampling", count, logged=True):
            pass  # a failure shows in the runs that wait for it
    errors: dict[Run, BaseException] = {}
    for future in track(
        as_completed(futures, client.loop), "Simulating", len(futures), logged=True
    ):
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


def _submit(
    client: Client, study: Study, runs: list[Run]
) -> tuple[dict[Future, Run], list[Future]]:
    """The runs, and what they share: their models, forecasts and upsampled profiles."""
    preparations: list[Future] = []

    def submit(job: Callable[..., Any], *arguments: Any, priority: int = 0) -> Future:
        future = client.submit(_task, software(), job, *arguments, pure=False, priority=priority)
        if priority:
            preparations.append(future)
        return future

    # Unlike scattered data, a task's result comes back after its worker has died.
    cases = {pv: submit(replace, case) for pv, case in study.cases.items()}
    choices, quick = study.choices, study.size == "quick"

    @cache
    def model(pv: str, name: str, step: str, fold: Fold) -> Future:
        return submit(train, cases[pv], choices.method(name), step, fold, quick, priority=_TRAINING)

    def models(run: Run) -> dict[Fold, Future]:
        method, causal = choices.method(run.method), run.lookahead == "causal"
        needed = [] if run.method == "truth" else folds(study.cases[run.pv], method, causal)
        return {fold: model(run.pv, run.method, run.step, fold) for fold in needed}

    @cache
    def upsampled(run: Run) -> Future | None:
        if run.method == "truth":
            return None
        arguments = cases[run.pv], run, choices.method(run.method), models(run)
        return submit(upsampled_profiles, *arguments, priority=_UPSAMPLING)

    @cache
    def issued(pv: str, name: str, step: str, sampled: bool) -> Future:
        arguments = cases[pv], step, choices.user_forecasts.get(name), study.spans(sampled)
        return submit(tasks.forecast, *arguments, priority=_UPSAMPLING)

    @cache
    def upsampled_issues(run: Run) -> Future | None:
        if not run.has_issued_forecasts:
            return None
        coarse = issued(run.pv, run.forecast, run.step, run.sampled)
        arguments = cases[run.pv], run, choices.method(run.method), models(run), coarse
        return submit(upsampled_forecasts, *arguments, priority=_UPSAMPLING)

    def simulated(run: Run) -> Future:
        source = Run(run.pv, run.method, run.lookahead, seed=run.seed, step=run.step)
        forecast = replace(
            source,
            forecast=run.forecast,
            forecast_error_share=run.forecast_error_share,
            sampled=run.sampled,
        )
        return submit(
            tasks.simulate_run,
            cases[run.pv],
            run,
            study.spans(run.sampled),
            replace(choices, user_methods={}, user_forecasts={}),  # which may be large
            upsampled(source),
            upsampled_issues(forecast),
        )

    return {simulated(run): run for run in runs}, preparations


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
