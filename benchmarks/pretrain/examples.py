"""From samples to the examples that the networks train on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from finestep.resamplers.core import Array, Task, track
from finestep.resamplers.upsamplers.shipped import (
    LEAST_MARGIN,
    baseline,
    describe,
    describe_extremes,
    find_limits,
    propose,
    switched,
)

from .corpus import Corpus, Sample
from .synthetic import between

# (coarse minutes, factor): how often it is posed.
JOBS = {
    (60, 4): 36, (60, 6): 10, (60, 12): 4, (60, 60): 6, (30, 6): 2, (15, 3): 7, (15, 15): 7,
    (30, 3): 2, (120, 4): 4, (180, 12): 2, (360, 6): 1, (5, 5): 2, (30, 2): 2,
}  # fmt: skip
LOOKAHEADS = {None: 50, 0: 35, 1: 8, 2: 3, 3: 2, 6: 2}
DAYS = {3: 8, 10: 17, 28: 35, 56: 20, 365: 20}  # of a sample; made-up ones are shorter
POSES_PER_SAMPLE = 6
RUN = 64  # pairs of neighbouring intervals from one series, which are trained on together
_DESCRIBED_INTERVALS = 700  # of a long series, that the pairs are picked from

Slot = tuple[int, bool]  # factor, instant
Examples = dict[str, Array]  # each (examples, ...)


def posed(
    corpus: Corpus, rng: Generator, samples: int, guided: bool
) -> Iterator[tuple[Task, Array]]:
    """Tasks of one series, each with its true fine values (1, intervals, factor)."""
    sources = corpus.sources(guided)
    for _ in track(range(samples), "Making examples", samples):
        source = _pick(rng, {name: share for name, (share, _) in sources.items()})
        sample = sources[source][1](rng, _pick(rng, DAYS))
        for _ in range(POSES_PER_SAMPLE):
            yield _pose(sample if guided else replace(sample, guide=None), rng)


def of_ranges(tasks: Iterator[tuple[Task, Array]], rng: Generator) -> dict[Slot, Examples]:
    """For both ends of each series and of a part of it: how far the fine values pass the coarse."""
    features, margins = [], []
    for whole, truth in tasks:
        count = whole.values.shape[1]
        length = int(between(rng, min(4, count), count))
        start = rng.integers(count - length + 1)
        for span in (slice(None), slice(start, start + length)):
            values = whole.values[:, span]
            extremes = describe_extremes(replace(whole, values=values, lookahead=None))
            if not extremes.span.item() > 0:
                continue
            fine = truth[:, span][~np.isnan(values)]
            beyond = np.array([np.nanmax(fine), -np.nanmin(fine)]) - extremes.top.ravel()
            features.append(extremes.features[..., 0, 0].T)
            margins.append(beyond.clip(0) / extremes.span.item())
    target = np.log(np.concatenate(margins) + LEAST_MARGIN).astype(np.float32)
    return {(1, False): {"features": np.concatenate(features), "target": target}}


def of_intervals(
    tasks: Iterator[tuple[Task, Array]], rng: Generator, weights: dict[str, Array]
) -> dict[Slot, Examples]:
    """Pairs of neighbouring intervals, by factor and sort. `weights` are the range network's."""
    slots: dict[Slot, list[Examples]] = defaultdict(list)
    for task, truth in tasks:
        count = min(len(task.wanted), _DESCRIBED_INTERVALS)
        start = int(rng.integers(len(task.wanted) - count + 1))
        part = replace(task, wanted=range(start, start + count))
        if (examples := _pairs(part, truth[0, start : start + count], rng, weights)) is not None:
            slots[task.factor, task.instant].append(examples)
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
    count = min((len(sample.values) - skip) // (width * factor), 9000)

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


def _pairs(task: Task, truth: Array, rng: Generator, weights: dict[str, Array]) -> Examples | None:
    """All values are in units of the baseline's error on the whole task, as the benchmarks' are."""
    limits = find_limits(task, weights)
    base, features = baseline(task), describe(task, limits)
    level, scale = task.present[0], features.scale[0]
    error = truth - base[0]
    good = ~np.isnan(error).any(1)
    chance = np.where(good[:-1] & good[1:], np.abs(scale[:-1]) + np.abs(scale[1:]), 0)
    if np.count_nonzero(chance) < 10:
        return None
    # The floor keeps series that the baseline all but solves from drowning out the rest.
    unit = np.sqrt(np.mean(error[good] ** 2) + 0.02**2 * np.mean(scale**2))
    # Large changes make most of the error, so they are picked more often and weighted down.
    chance /= chance.sum()
    first = rng.choice(len(chance), RUN, p=chance)
    pairs = first[:, None] + np.arange(2)

    def room(limit: Array) -> Array:
        distance = ((limit[:, 0] - np.array([level, -level])).T[pairs] / unit).clip(0)
        return np.where(distance < 1e4, distance, 1e9)  # so far away, it is no limit

    examples = {
        "features": features.columns.T[pairs].astype(np.float16),
        "level": (level[pairs] - level[first].mean()) / unit,
        # These three are departures from the level.
        "truth": (truth - level[:, None])[pairs] / unit,
        "base": (base[0] - level[:, None])[pairs] / unit,
        "switch": switched(task)[0, pairs] / unit,
        "scale": scale[pairs] / unit,
        "guess_room": room(limits.of_guess),
        "draw_room": room(limits.of_draws),
        "hard": limits.hard[:, 0].T[pairs],
        "weight": (1 / (chance[first] * np.count_nonzero(chance))).clip(max=20),
    }
    if task.guides is not None:
        proposals = propose(task, base, features.change)
        examples["evidence"] = proposals.columns.T[pairs].astype(np.float16)
        examples["details"] = proposals.details[:, 0].swapaxes(0, 1)[pairs] / unit
        examples["usable"] = proposals.usable[0, pairs]
    return {
        key: a.astype(np.float32) if a.dtype != np.float16 else a for key, a in examples.items()
    }
