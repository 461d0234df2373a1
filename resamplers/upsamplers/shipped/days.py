"""Evidence from the days around an interval, in blocks that are fixed on the clock.

Fixed blocks make a stream and a batch agree, and let a stream work each block out once.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, reduce

import numpy as np

from ...core.statistics import known_mean
from ...core.task import Array, Task, cut

LONGEST_TRAINED_S = 21_600  # the coarsest step that the networks have seen
DAYS = 7  # compared with on each visible side
PAST_BLOCKS = 7  # that a finite look-ahead adapts on
SIDE_BLOCKS = 14  # on each side, when all is visible
RANGE_BLOCKS = 28  # that a finite look-ahead reads a series' limits from
MARGIN = 8  # intervals before a block that its terms may read

# The terms (terms, series, stop - start) of the intervals from start to stop.
Terms = Callable[[int, int], Array]


def period(step_s: float) -> int:
    """Intervals in a day, or 0 where the step is too long or too short for a daily pattern."""
    count = 86_400 / step_s
    return int(count) if count == int(count) and 4 <= count <= 288 else 0


def block_size(step_s: float) -> int:
    return max(period(step_s), 24)


def history(step_s: float) -> int:
    """The blocks that limits are read from, the one before them, and the present one."""
    return (RANGE_BLOCKS + 2) * block_size(step_s) + MARGIN


def blocks_of(task: Task) -> Array:
    """The number of the block that each wanted interval lies in."""
    return (task.first + np.arange(task.wanted.start, task.wanted.stop)) // block_size(task.step_s)


def all_blocks(task: Task) -> tuple[int, int]:
    """The first block that the task's values reach into, and the one after the last."""
    size = block_size(task.step_s)
    return task.first // size, -(-(task.first + task.values.shape[1]) // size)


def step_feature(step_s: float) -> float:
    """Steps past those seen in training count as the nearest seen."""
    return math.log(min(max(step_s, 300), LONGEST_TRAINED_S) / 3600) / 2


def nearby(task: Task) -> Task:
    """The task without the data that is too far away to reach its wanted intervals."""
    reach = 2 * (SIDE_BLOCKS + 1) * block_size(task.step_s) + MARGIN
    span = slice(max(task.wanted.start - reach, 0), task.wanted.stop + reach)
    return replace(
        task,
        values=task.values[:, span],
        guides=None if task.guides is None else task.guides[:, :, span],
        first=task.first + span.start,
        wanted=range(task.wanted.start - span.start, task.wanted.stop - span.start),
    )


def other_days(task: Task, values: Array, start: int, stop: int) -> Iterator[tuple[int, Array]]:
    """The same intervals on each visible day around, with its distance in days."""
    count, ahead = period(task.step_s), DAYS if task.lookahead is None else 0
    within_series = range(1 - stop, values.shape[1] - start)
    shifts = [
        d * count for d in range(-DAYS, ahead + 1) if d * count and d * count in within_series
    ]
    if shifts:
        padded = cut(values, start + shifts[0], stop + shifts[-1])
        for shift in shifts:
            yield abs(shift) // count, padded[:, shift - shifts[0] :][:, : stop - start]


class Usual:
    """What the intervals from `start` to `stop` were on other days; NaN where none is known."""

    def __init__(self, task: Task, start: int, stop: int) -> None:
        self._days = list(other_days(task, task.values, start, stop))
        self._unknown = np.full_like(cut(task.values, start, stop), np.nan)

    @cached_property
    def mean(self) -> Array:
        return _mean_of(self._at())

    @cached_property
    def nearest(self) -> Array:
        """The mean of the days a day away."""
        return _mean_of(self._at(1))

    @cached_property
    def weekly(self) -> Array:
        """The mean of the days a week away."""
        return _mean_of(self._at(DAYS))

    @cached_property
    def highest(self) -> Array:
        return reduce(np.fmax, self._at())

    @cached_property
    def lowest(self) -> Array:
        return reduce(np.fmin, self._at())

    def _at(self, distance: int | None = None) -> list[Array]:
        """The days that are so many days away, or else all of them."""
        return [day for away, day in self._days if distance in (None, away)] or [self._unknown]


def _mean_of(arrays: list[Array]) -> Array:
    """The mean of the arrays, each where it is not NaN."""
    mean = sum(arrays[1:], arrays[0]) / len(arrays)
    if len(arrays) > 1 and (holes := np.isnan(mean)).any():
        mean[holes] = known_mean(np.array([array[holes] for array in arrays]), axis=0)
    return mean


def block_statistics(
    task: Task, name: str, terms: Terms, finish: Callable[[Array], Array] = np.asarray
) -> Array:
    """`finish` of the sums of `terms` over the visible blocks, for each wanted interval."""
    blocks = blocks_of(task)
    low, high = int(blocks[0]), int(blocks[-1])
    span, statistics = task.memo.get(name, (None, None))
    if span != (low, high):
        back, ahead = (SIDE_BLOCKS,) * 2 if task.lookahead is None else (PAST_BLOCKS, -1)
        sums = _block_sums(task, name, terms, low - back, high + ahead + 1)
        totals = sum(sums[..., i : i + high - low + 1] for i in range(back + ahead + 1))
        statistics = finish(np.asarray(totals))
        task.memo[name] = (low, high), statistics
    return np.repeat(statistics, np.bincount(blocks - low), axis=-1)


def _block_sums(task: Task, name: str, terms: Terms, start: int, stop: int) -> Array:
    """(terms, series, blocks). Blocks outside the data are empty, and known ones are reused."""
    size = block_size(task.step_s)
    known_start, known = task.memo.get((name, "sums"), (stop, None))
    known = known[..., start - known_start : stop - known_start] if known_start <= start else None
    fresh = start if known is None else start + known.shape[-1]
    data_start, data_stop = all_blocks(task)
    first = min(max(fresh, data_start), stop - 1)
    last = max(min(stop, data_stop), first + 1)
    each = terms(first * size - task.first, last * size - task.first)
    each[np.isnan(each)] = 0
    sums = np.zeros((*each.shape[:2], stop - start))
    sums[..., first - start : last - start] = each.reshape(*each.shape[:2], -1, size) @ np.ones(
        size
    )
    if known is not None:
        sums[..., : fresh - start] = known
    task.memo[name, "sums"] = start, sums
    return sums
