"""What the two sides of a gap say about its inside."""

import numpy as np

from ...core.statistics import ratio
from ...core.task import Array
from ..filler import DAY_S, HOUR_S, GappySeries
from ..runs import Runs, fading
from .pattern import blur, other_days, weighed


def edge_terms(residual: Array, shapes: Array, series: GappySeries, gaps: Runs) -> list[Array]:
    """Terms for the residual at `gaps.at`, from windows of several widths on both sides.

    A residual carries on as it is, or in proportion to one of `shapes`: a dull morning means a
    dull noon.
    """
    known = ~np.isnan(residual)
    shapes = np.stack([np.ones(gaps.shape), *shapes])
    # Running sums, so that a window of any width costs the same.
    products = np.stack([np.where(known, residual, 0) * shapes, known * shapes**2])
    sums = np.cumulative_sum(products, axis=-1, include_initial=True).reshape(2, len(shapes), -1)
    offset = gaps.row * (gaps.size + 1)
    unseen = 0.02 * (shapes**2).mean(-1)[:, None, gaps.row]  # a window in the night tells nothing
    inside = shapes.reshape(len(shapes), -1).take(gaps.at, axis=1)
    terms: list[Array] = []
    for width, memory_steps in _windows(series):
        first = offset + np.stack([(gaps.start - width).clip(0), gaps.stop])
        last = offset + np.stack([gaps.start, (gaps.stop + width).clip(max=gaps.size)])
        above, below = sums.take(last, axis=-1) - sums.take(first, axis=-1)
        factors = ratio(above, below + width * unseen, 0).repeat(gaps.length, axis=-1)
        terms.extend((factors * fading(gaps.distances, memory_steps)).sum(1) * inside)
    return terms


def day_terms(residual: Array, shapes: Array, series: GappySeries, gaps: Runs) -> list[Array]:
    """Terms from the residuals of the days next to the gap, and of the rest of its own day."""
    days = series.days
    grids = weighed(residual, days)
    terms = []
    for memory_days in (0.7, 3):
        total, weight = other_days(grids, memory_days)
        near = days.unfold(total / (weight + 0.3))
        terms += [near.take(gaps.at), blur(near, series, 2).take(gaps.at)]
    for shape in shapes:
        grid = np.nan_to_num(days.fold(shape))
        above, below = (grids[0] * grid).sum(2), (grids[1] * grid**2).sum(2)
        factors = ratio(above, below + 0.1 * below.mean(axis=1, keepdims=True), 0)
        terms.append(
            factors[gaps.series, days.cells[gaps.step] // days.slots] * shape.take(gaps.at)
        )
    return terms


def _windows(series: GappySeries) -> list[tuple[int, float]]:
    """How many steps to look at on each side, and how many they reach into the gap."""
    hours, day = max(series.steps(4 * HOUR_S), 6), max(series.steps(DAY_S), 12)
    between = round((2 * hours) ** 0.5)
    return [
        (1, 3),
        (1, 16),
        (2, 8),
        (between, 4 * between),
        (hours, 3 * hours),
        (day, 2 * day),
        (3 * day, 5 * day),
    ]
