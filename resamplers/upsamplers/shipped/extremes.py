"""What the coarse values of a whole series say about its highest and its lowest fine value.

A rating shows as a top that many days reach and that lasts for hours. The peak of a house stands
alone. Both ends are described alike: the low end of a series is the high end of its negative.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.task import Array, Task, cut
from .days import RANGE_BLOCKS, all_blocks, block_size, blocks_of, step_feature
from .network import bounded

_TINY_GAP = 3e-4  # of the span; smaller gaps all count as ties
_RANKS = np.array([0, 1, 2, 4, 9])  # of a block among the highest
_SHARES = np.array([0.1, 0.25, 0.5, 0.9])  # the same, as a share of all blocks
_MARGIN = 4  # earlier values that a block's fourth differences read
_VALUES_AT_ONCE = 32_768
CHARACTER = 12  # the first so many features also go to the other networks


@dataclass(frozen=True)
class Extremes:
    """For each end (high, low), series, and stretch of time that shares one estimate."""

    top: Array  # the highest coarse value, and minus the lowest
    span: Array  # from the lowest to the highest
    features: Array  # (features, 2, series, stretches)
    tie: Array  # how near another value comes to the top, as a share of the span
    roughness: Array  # fourth differences over first ones: 0.02 for a daily wave, 6 for noise
    count: Array  # of the values seen


@np.errstate(divide="ignore", invalid="ignore")
def describe_extremes(task: Task) -> Extremes:
    """Of the whole series or, with a finite look-ahead, of the blocks before each wanted one."""
    if task.lookahead is None:
        tops, sums = _by_block(task, *all_blocks(task))
        tops, sums = tops[..., None, :], sums.sum(-1, keepdims=True)
    else:
        blocks = blocks_of(task)
        tops, sums = _by_block(task, blocks[0] - RANGE_BLOCKS, blocks[-1])
        tops = sliding_window_view(tops, RANGE_BLOCKS, axis=-1)
        sums = sliding_window_view(sums, RANGE_BLOCKS, axis=-1).sum(-1)

    # Each kind of top, of the blocks at some ranks: (kinds, 2, series, stretches, ranks).
    known = np.count_nonzero(~np.isnan(tops[0]), axis=-1)[..., None]
    ranks = np.concatenate([np.minimum(_RANKS, known - 1), (_SHARES * known).astype(int)], axis=-1)
    ranked = -np.take_along_axis(np.sort(-tops, axis=-1), ranks.clip(0)[None], axis=-1)
    top = ranked[0, ..., 0]
    span = top[0] + top[1]
    gaps = np.moveaxis((top[..., None] - ranked) / span[..., None], -1, 1)
    single, two_in_a_row, three_in_a_row, mean_of_two, carried_on = gaps

    count, level, step, step_squared, fourth, fourth_squared, flat, unlike_yesterday = sums
    roughness = np.sqrt(fourth_squared / step_squared)
    side = np.array([1, -1])[:, None, None]
    below_top = (top - side * level / count) / span

    def near(gap: Array) -> Array:
        return np.log(gap.clip(0) + _TINY_GAP) / 2 + 1.5

    features = [
        *near(single[[2, 5, 7]]),
        *near(two_in_a_row[[0, 5]]),
        2 * below_top - 1,
        np.log(step / count / span + 1e-3) + 2.5,
        np.log(roughness + 0.01),
        np.log(fourth_squared * count / fourth**2) - 1,
        np.log(unlike_yesterday / step_squared + 0.01),
        np.log(count / 500) / 2,
        near(single[5, ::-1]),
        *near(single[[1, 3, 4, 6, 8]]),
        *near(two_in_a_row[[2, 7]]),
        *near(three_in_a_row[[0, 2, 5]]),
        *near(mean_of_two[[0, 2]]),
        *(3 * carried_on[[0, 2, 5]]),
        near(two_in_a_row[0, ::-1]),
        np.log(below_top + 0.01) + 1,
        np.log(step_squared * count / step**2) - 1,
        3 * flat / count,
        2 * top / (np.abs(top) + span),
        2 * top[::-1] / (np.abs(top[::-1]) + span),
        top / (np.abs(top) + 0.02 * span),
        step_feature(task.step_s),
        np.log(min(task.factor, 60)) - 2,
        task.instant,
    ]
    matrix = np.empty((len(features), *top.shape), np.float32)
    for row, feature in zip(matrix, features, strict=True):
        row[:] = feature
    tie = np.fmin(two_in_a_row[0], np.where(known[..., 0] > 1, single[1], np.nan))
    return Extremes(top, span, bounded(matrix), tie, roughness, count)


def _by_block(task: Task, start: int, stop: int) -> tuple[Array, Array]:
    """Five kinds of top (5, 2, series, blocks), and sums (8, series, blocks), of these blocks."""
    size = block_size(task.step_s)
    first, last = start * size - task.first, stop * size - task.first
    # A world asks for thousands of series at once, whose terms would take gigabytes.
    height = max(_VALUES_AT_ONCE // (last - first), 1)
    parts = [
        _tops_and_sums(cut(task.values[top : top + height], first - size - _MARGIN, last), size)
        for top in range(0, len(task.values), height)
    ]
    tops, sums = zip(*parts, strict=True)
    return np.concatenate(tops, axis=2), np.concatenate(sums, axis=1)


def _tops_and_sums(values: Array, size: int) -> tuple[Array, Array]:
    """Of each block of `size` values, but the first and a margin before it, which are only read."""
    steps = np.diff(values)
    step, yesterday = steps[:, size + _MARGIN - 1 :], steps[:, _MARGIN - 1 : -size]
    fourth = np.diff(steps[:, size:], 3)
    ends = np.array([values[:, size + _MARGIN - 2 :], -values[:, size + _MARGIN - 2 :]])
    now, before, earlier = ends[..., 2:], ends[..., 1:-1], ends[..., :-2]
    lasting = np.minimum(now, before)
    tops = [now, lasting, np.minimum(lasting, earlier), (now + before) / 2, 2 * now - before]
    terms = np.array(
        [
            ~np.isnan(now[0]),
            now[0],
            np.abs(step),
            step**2,
            np.abs(fourth),
            fourth**2,
            step == 0,
            (step - yesterday) ** 2,
        ]
    )
    terms[np.isnan(terms)] = 0
    starts = np.arange(0, now.shape[-1], size)
    return np.fmax.reduceat(tops, starts, axis=-1), np.add.reduceat(terms, starts, axis=-1)
