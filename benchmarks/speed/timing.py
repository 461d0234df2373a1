"""Measuring two ways of doing one job, side by side."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

Row = dict[str, Any]


def least_seconds(*jobs: Callable[[], object], repeats: int) -> list[float]:
    """The jobs run in turn, so that a busy moment does not favour one."""

    def seconds(job: Callable[[], object]) -> float:
        started = time.perf_counter()
        job()
        return time.perf_counter() - started

    return np.min([[seconds(job) for job in jobs] for _ in range(repeats)], axis=0).tolist()


def row(case: str, seconds: float, against: str, against_seconds: float) -> Row:
    return {
        "case": case,
        "seconds": seconds,
        "against": against,
        "against_seconds": against_seconds,
        "time_ratio": seconds / against_seconds,
    }


def made_up_loads(hours: int, series: int) -> pd.DataFrame:
    """Half are loads with a daily shape and noise, and half are PV plants."""
    index = pd.date_range("2021-01-01", periods=hours, freq="h")
    wave = -np.cos(index.hour.to_numpy() * np.pi / 12)[:, None]
    shapes = np.where(np.arange(series) % 2, wave.clip(0), 2 + wave)
    return pd.DataFrame(shapes * np.random.default_rng(1).lognormal(0, 0.3, shapes.shape), index)


def compare_processes(
    case: str, command: Sequence[str], against: str, other: Sequence[str], repeats: int
) -> Row:
    runs = [[_measure(command), _measure(other)] for _ in range(repeats)]
    (seconds, mb), (other_seconds, other_mb) = np.min(runs, axis=0)
    memory = {"memory_mb": mb, "against_memory_mb": other_mb, "memory_ratio": mb / other_mb}
    return row(case, seconds, against, other_seconds) | memory


def _measure(command: Sequence[str]) -> tuple[float, float]:
    """The seconds and the peak megabytes of one process."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *command],
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


# A process's peak memory starts at that of its parent, so a small parent starts it.
_LAUNCHER = """import resource, subprocess, sys, time
began = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
if done.returncode:
    sys.exit(done.stderr)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
