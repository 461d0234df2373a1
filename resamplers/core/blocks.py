"""Large jobs in blocks that fit the processor's cache, on all cores."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from .contract import Rules, as_methods_see, needs_method, refine
from .model import Model
from .progress import track
from .task import Array, Task

BLOCK_INTERVALS = 16_384
BLOCK_VALUES = 1_000_000
LONG_JOB_BLOCKS = 64


def refine_all(model: Model, task: Task, rules: Rules) -> Array:
    """`refine`, with memory that grows only with the result."""
    series, wanted = len(task.values), task.wanted
    size = max(1, min(BLOCK_INTERVALS, BLOCK_VALUES // task.factor))
    if model.draws and series > 1 and needs_method(task, rules):
        task = replace(task, noise=model.common_noise(as_methods_see(task, rules.kind)))
    if series * len(wanted) <= size or model.holds or not needs_method(task, rules):
        return refine(model, task, rules)
    fine = np.empty((series, len(wanted), task.factor))
    height = max(1, size // len(wanted))

    def fill(top: int) -> None:
        rows = slice(top, top + height)
        guides = task.guides if task.guides is None or len(task.guides) == 1 else task.guides[rows]
        part = replace(
            task,
            values=task.values[rows],
            guides=guides,
            noise=task.noise.select(rows),
            memo=task.memo.setdefault((top, height), {}),
        )
        own = rules.select(rows)
        for left in range(0, len(wanted), size):
            block = replace(part, wanted=wanted[left : left + size])
            own = own.having_seen(part.values, wanted[left] + task.reach(task.values.shape[1]))
            fine[rows, left : left + size] = refine(model, block, own)
        if task.lookahead is None:  # only a stream comes back for more
            del task.memo[top, height]

    tops = range(0, series, height)
    if len(tops) < 4:
        for top in tops:
            fill(top)
        return fine
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(os.cpu_count()) as pool:
        list(track(pool.map(fill, tops), "Upsampling", len(tops), len(tops) > LONG_JOB_BLOCKS))
    return fine
