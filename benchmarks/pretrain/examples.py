"""From samples to the examples that the networks train on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from finestep.resamplers.core import Array, Task, track
from finestep.resamplers.upsamplers.shipped import baseline, describe, propose

from .corpus import Corpus, Sample
from .synthetic import between

# (coarse minutes, factor): how often it is posed.
JOBS = {
    (60, 4): 30, (60, 6): 10, (60, 12): 4, (60, 60): 6, (30, 6): 2, (15, 3): 7, (15, 15): 7,
    (30, 3): 2, (120, 4): 4, (180, 12): 2, (360, 6): 1, (5, 5): 2, (30, 2): 2,
}  # fmt: skip
LOOKAHEADS = {None: 50, 0: 35, 1: 8, 2: 3, 3: 2, 6: 2}
JOBS_PER_SAMPLE = 4
PAIRS_PER_JOB = 64

Slot = tuple[int, bool]  # factor, instant
Examples = dict[str, Array]  # each (examples, ...)


@dataclass(frozen=True)
class PosedSample:
    source: str
    task: Task
    truth: Array  # (1, intervals, factor)


def jobs(corpus: Corpus, rng: Generator, samples: int, guided: bool) -> Iterator[PosedSample]:
    sources = corpus.sources(guided)
    for _ in track(range(samples), "Making examples", samples):
        source = _pick(rng, {name: share for name, (share, _) in sources.items()})
        sample = sources[source][1](rng, int(rng.choice([3, 10, 21, 35], p=[0.1, 0.2, 0.3, 0.4])))
        for _ in range(JOBS_PER_SAMPLE):
            yield PosedSample(
                source, *_pose(sample if guided else replace(sample, guide=None), rng)
            )


def collect(all_jobs: Iterator[PosedSample], rng: Generator) -> dict[Slot, Examples]:
    """Pairs of neighbouring intervals, sorted by the factor and sort of job that they are from."""
    slots: dict[Slot, list[Examples]] = defaultdict(list)
    for job in all_jobs:
        if (examples := _examples(job, rng)) is not None:
            slots[job.task.factor, job.task.instant].append(examples)
    return {
        slot: {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        for slot, parts in slots.items()
    }


def _pick(rng: Generator, shares: dict[Any, Any]) -> Any:
    weights = np.array(list(shares.values()), float)
    return list(shares)[rng.choice(len(shares), p=weights / weights.sum())]


def _pose(sample: Sample, rng: Generator) -> tuple[Task, Array]:
    possible = {job: n for job, n in JOBS.items() if job[0] % (job[1] * sample.minutes) == 0}
    instant = rng.random() < 0.12
    minutes, factor = _pick(rng, possible)
    width = minutes // factor // sample.minutes
    # Measured data falls into other intervals each time, or the networks would learn it by heart.
    skip = 0 if sample.timed and rng.random() < 0.4 else rng.integers(width * factor)
    count = min((len(sample.values) - skip) // (width * factor), 2000)

    def parts(values: Array) -> Array:
        return values[skip:][: count * factor * width].reshape(1, count, factor, width).mean(-1)

    truth = parts(sample.values)
    if rng.random() < 0.15:  # a meter that counts in steps
        quantum = between(rng, 0.005, 0.15) * np.nan_to_num(truth).std() + 1e-12
        truth = np.round(truth / quantum) * quantum
    values = truth[..., 0].copy() if instant else truth.mean(-1)
    if rng.random() < 0.15:
        values[rng.random(values.shape) < between(rng, 0.005, 0.1)] = np.nan
    guides = None if sample.guide is None else parts(sample.guide)[None]
    if guides is not None and rng.random() < 0.15:
        guides[:, :, rng.random(count) < between(rng, 0.01, 0.7)] = np.nan
    task = Task(
        values,
        factor,
        60.0 * minutes,
        range(count),
        instant=instant,
        lookahead=_pick(rng, LOOKAHEADS),
        first=int(rng.integers(1000)),
        guides=guides,
    )
    return task, truth


def _examples(job: PosedSample, rng: Generator) -> Examples | None:
    """All values are in units of the baseline's error on the whole job, as the benchmarks' are."""
    task = job.task
    base, features = baseline(task), describe(task)
    error, scale = (job.truth - base)[0], features.scale[0]
    good = ~np.isnan(error).any(1)
    chance = np.where(good[:-1] & good[1:], np.abs(scale[:-1]) + np.abs(scale[1:]), 0)
    if np.count_nonzero(chance) < 10:
        return None
    # The floor keeps series that the baseline all but solves from drowning out the rest.
    unit = np.sqrt(np.mean(error[good] ** 2) + 0.02**2 * np.mean(scale**2))
    # Large changes make most of the error, so they are picked more often and weighted down.
    chance /= chance.sum()
    first = rng.choice(len(chance), min(PAIRS_PER_JOB, len(chance) // 2), p=chance)
    pairs = first[:, None] + np.arange(2)
    examples = {
        "features": features.columns.T[pairs].astype(np.float16),
        "error": error[pairs] / unit,
        "scale": scale[pairs] / unit,
        "of_houses": np.full(len(first), job.source in ("house", "feeder", "prosumer")),
        "weight": 1 / (chance[first] * np.count_nonzero(chance)),
    }
    if task.guides is None:
        examples["base"] = (base[0, pairs] - task.values[0, first, None, None]) / unit
    else:
        proposals = propose(task, base, features.change)
        examples["evidence"] = proposals.columns.T[pairs].astype(np.float16)
        examples["details"] = proposals.details[:, 0].swapaxes(0, 1)[pairs] / unit
        examples["usable"] = proposals.usable[0, pairs]
    examples["weight"] = examples["weight"].clip(max=20)
    return {
        key: a.astype(np.float32) if a.dtype != np.float16 else a for key, a in examples.items()
    }
