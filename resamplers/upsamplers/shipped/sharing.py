"""How much of their noise several series share, as their coarse values show it.

Fourth differences are the finest detail that coarse values have. Their correlations, as a few
common factors, say which plants see the same clouds. Their mean daily pattern says which houses are
switched at the same times, and that factor's noise repeats each day.
"""

from dataclasses import replace

import numpy as np

from ...core.noise import CommonNoise, Noise
from ...core.task import Array, Task, cut
from .days import RANGE_BLOCKS, all_blocks, block_size, blocks_of, period

FACTORS = 6
_WEEK = 7  # blocks after which a finite look-ahead estimates anew
_MONTH = 28  # blocks that share a daily pattern
_LONGEST = 2**15  # intervals that are read; more would add only time
_LEAST_INTERVALS = 12
_TOGETHER_OVER_CHANCE = 2.5  # standard errors, before a factor that moves all series is believed
_ITERATIONS = 5
_SAMPLES_PER_CHANCE = 2.6  # neighbouring fourth differences overlap, and so count as fewer
# Draws vary in size and are bent, which hides a part of a small correlation. These factors on
# it, for passing detail and for the daily pattern, give true sums on the validation data.
GAINS = (1.3, 10.0)


def with_common_noise(task: Task, width: int) -> Noise:
    """The task's noise, with the factors that its series share. `width` numbers an interval."""
    noise, rows = task.noise, np.flatnonzero(task.noise.sharing)
    if len(rows) < 2:
        return noise
    # From the interval before the first wanted one, whose edge that one shares.
    longer = replace(task, wanted=range(task.wanted.start - 1, task.wanted.stop))
    spans, span_of_interval = _spans(longer)
    known = task.memo.get("loadings", {})
    task.memo["loadings"] = known = {
        span: known[span] if span in known else _estimate(task, rows, *span) for span in spans
    }
    loadings = np.stack([each for each, _ in known.values()], axis=1)
    used = np.flatnonzero(loadings.any((0, 1)))
    if not used.size:
        return noise

    # Keyed by all its series and by their changes, so that another frame gets other numbers.
    first, count = task.first + longer.wanted.start, len(longer.wanted)
    keys = noise.keys[rows].sum() + used.astype(np.uint64)
    salt = noise.fingerprint(task.around(3, 0)).sum(0)
    numbers = Noise(keys).normal(first, count, width, salt)
    if used[-1] == FACTORS:
        time_of_day = (first + np.arange(count)) % period(task.step_s)
        salts = np.array([salt for _, salt in known.values()], np.uint64)[span_of_interval]
        daily_salt = (salts << np.uint64(16)) + time_of_day.astype(np.uint64)
        numbers[-1] = Noise(keys[-1:]).normal(0, 1, width, daily_salt)[0]
    return replace(noise, common=CommonNoise(loadings[..., used], span_of_interval, numbers, first))


def _spans(task: Task) -> tuple[list[tuple[int, int]], Array]:
    """The blocks (start, stop) that estimates are read from, and which is each interval's."""
    size, blocks = block_size(task.step_s), blocks_of(task)
    if task.lookahead is None:
        start, stop = all_blocks(task)
        stop = min(stop, start + max(_LONGEST // size, _MONTH))
        return [(start, stop)], np.zeros(len(blocks), int)
    spans = {}
    for block in range(blocks[0], blocks[-1] + 1):
        stop = block // _WEEK * _WEEK
        week_before = (stop - _WEEK) * size - task.first
        if np.isnan(cut(task.values, week_before, week_before + size)).all():
            stop = block  # a young series cannot wait for the next week
        spans[block] = stop - RANGE_BLOCKS + _WEEK, stop
    distinct = list(dict.fromkeys(spans.values()))
    numbers = {span: number for number, span in enumerate(distinct)}
    return distinct, np.array([numbers[span] for span in spans.values()])[blocks - blocks[0]]


def _estimate(task: Task, rows: Array, start: int, stop: int) -> tuple[Array, int]:
    """The loadings of all series from these blocks, and a number that stands for their values."""
    size = block_size(task.step_s)
    values = cut(task.values, start * size - task.first - 4, stop * size - task.first)
    loadings = np.zeros((len(values), FACTORS + 1), np.float32)
    loadings[rows] = _loadings(values[rows], size, daily=size == period(task.step_s))
    return loadings, int(task.noise.fingerprint(values[:, -_WEEK * size :]).sum())


@np.errstate(divide="ignore", invalid="ignore")
def _loadings(values: Array, size: int, daily: bool) -> Array:
    """(series, FACTORS + 1): each series' weight of each factor's noise, the daily one last."""
    detail = np.diff(values, 4)
    known = ~np.isnan(detail)
    detail[~known] = 0
    # Detail at the level of rounding says nothing.
    norms = np.sqrt((detail**2).sum(1)) + 1e-7 * np.fmax.reduce(np.abs(values), axis=1)
    long_enough = known.sum(1) >= _LEAST_INTERVALS
    detail *= np.where(long_enough, np.nan_to_num(1 / norms, posinf=0), 0)[:, None]
    pattern = _daily_pattern(detail, known, size) if daily else np.zeros_like(detail)

    days_alike = min(known.sum(1).max() / size, _MONTH)
    found = np.hstack([_factors(detail - pattern, FACTORS, 1), _factors(pattern, 1, days_alike)])
    alone = (1 - (found**2).sum(1, keepdims=True)).clip(0)
    found *= np.sqrt(np.repeat(GAINS, [FACTORS, 1]))
    return found / np.sqrt((found**2).sum(1, keepdims=True) + alone)


def _daily_pattern(detail: Array, known: Array, size: int) -> Array:
    """The mean of each time of day, month by month. It fades in over a month's first days."""
    days = detail.shape[1] // size
    starts = np.arange(0, max(days - _MONTH // 2, 1), _MONTH)
    totals, counts = (
        np.add.reduceat(a.reshape(len(a), days, size), starts, 1, float) for a in (detail, known)
    )
    means = totals * (counts > 6) / np.maximum(counts, 1)
    return np.repeat(means, np.diff(starts, append=days), axis=1).reshape(detail.shape) * known


def _factors(detail: Array, count: int, repeats: float) -> Array:
    """(series, count): loadings whose products are the products of different series' rows.

    Subspace iteration keeps the cost linear in the number of series. A factor that chance could
    have given is dropped. `repeats` says how often each value stands in a row.
    """
    series, squares = len(detail), detail**2
    own = squares.sum(1, keepdims=True)

    def between_series(vectors: Array) -> Array:
        return detail @ (detail.T @ vectors) - own * vectors

    vectors = np.cos(
        np.outer(np.arange(series) + 0.5, np.arange(min(count + 3, series))) * np.pi / series
    )
    for _ in range(_ITERATIONS if series > vectors.shape[1] else 0):
        vectors = np.linalg.qr(between_series(vectors) + own.max() * vectors)[0]
    vectors = np.linalg.qr(vectors)[0]
    sizes, turns = np.linalg.eigh(vectors.T @ between_series(vectors))
    sizes, vectors = sizes[::-1][:count], (vectors @ turns)[:, ::-1][:, :count]
    # An eigenvector's sign is open. This one does not jump when the data changes a little.
    vectors *= np.where(np.sqrt(np.arange(2, series + 2)) @ vectors < 0, -1, 1)

    # The spread of one product between unrelated series, and the largest factor that it gives.
    by_time = squares.sum(0)
    chance = np.sqrt(
        _SAMPLES_PER_CHANCE * repeats * max(by_time @ by_time - (squares**2).sum(), 0) / series**2
    )
    by_chance = 2 * np.sqrt(series) * chance + series * chance**2 / (own.mean() + 1e-300)
    # Chance rarely moves all series the same way, so such a factor needs less to be believed.
    together = vectors.sum(0) ** 2 / series
    evidence = np.maximum(sizes / by_chance, sizes * together / (_TOGETHER_OVER_CHANCE * chance))
    believed = np.nan_to_num(2 * evidence - 1.5).clip(0, 1) * (sizes > 1e-9)
    # What a series shares with itself is not among those products, and is added back.
    with_itself = believed[:, None] * ((vectors**2).T @ vectors**2) * (1 - 1e-6)
    sizes = np.linalg.solve(np.eye(len(sizes)) - with_itself, believed * sizes)
    loadings = vectors * np.sqrt(sizes.clip(0))
    return np.pad(loadings, [(0, 0), (0, count - loadings.shape[1])])
