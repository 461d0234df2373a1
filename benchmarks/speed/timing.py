"""Measuring ways of doing one job, side by side."""

import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

Row = dict[str, Any]
Job = Callable[[], object]

TENTH = "a tenth"  # what a row of growth is held against


class Cost(NamedTuple):
    seconds: float
    memory_mb: float = np.nan


def row(case: str, seconds: float, against: str, against_seconds: float) -> Row:
    return compared(case, "", Cost(seconds), against, Cost(against_seconds))


def compared(case: str, size: str, own: Cost, against: str, other: Cost) -> Row:
    return {
        "case": case,
        "size": size,
        "seconds": own.seconds,
        "against": against,
        "against_seconds": other.seconds,
        "time_ratio": own.seconds / other.seconds,
        "memory_mb": own.memory_mb,
        "against_memory_mb": other.memory_mb,
        "memory_ratio": own.memory_mb / other.memory_mb,
    }


def least_seconds(*jobs: Job, repeats: int, enough_s: float = np.inf) -> list[float]:
    """The jobs run in turn, so that a busy moment does not favour one.

    A job is not repeated once it has taken `enough_s` in all.
    """
    runs: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats):
        for job, seconds in zip(jobs, runs, strict=True):
            if sum(seconds) < enough_s:
                started = time.perf_counter()
                job()
                seconds.append(time.perf_counter() - started)
    return list(map(min, runs))


def allocated_mb(job: Job) -> float:
    """The most that Python and numpy hold at once for `job`, with its result. Not torch's."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def least_costs[Key: Hashable](
    commands: Mapping[Key, Sequence[str]], repeats: int, enough_s: float
) -> dict[Key, Cost]:
    """The least time and the least peak memory of whole processes, which run in turn."""
    runs: dict[Key, list[Cost]] = {key: [] for key in commands}
    for _ in range(repeats):
        for key, command in commands.items():
            if sum(cost.seconds for cost in runs[key]) < enough_s:
                runs[key].append(run_process(command)[0])
    return {key: Cost(*np.min(costs, axis=0)) for key, costs in runs.items()}


def run_process(command: Sequence[str]) -> tuple[Cost, str]:
    """What a process costs, and what it prints. Its resident memory is read every 5 ms."""
    import psutil

    def watch() -> int:
        peak = 0
        with suppress(psutil.Error):
            watched = psutil.Process(process.pid)
            while process.returncode is None:
                peak = max(peak, watched.memory_info().rss)
                time.sleep(0.005)
        return peak

    with tempfile.TemporaryFile() as output, ThreadPoolExecutor(1) as pool:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output)
        peak = pool.submit(watch)
        process.wait()
        seconds = time.perf_counter() - started
        output.seek(0)
        said = output.read().decode(errors="replace")
    if process.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{said}")
    return Cost(seconds, peak.result() / 1e6 or np.nan), said
