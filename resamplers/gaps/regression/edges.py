"""What the two sides of a gap say about its inside."""

import numpy as np

from ...core.task import Array
from ..days import ratio
from ..filler import GappySeries
from ..runs import Runs, fading
from .pattern import HOUR_S, blur, other_days, weighed

DAY_S = 24 * HOUR_S


def edge_terms(
    residual: Array, shapes: Array, series: GappySeries, gaps: Runs
) -> list[tuple[Array, float]]:
    """Terms for the residual at `gaps.at`, each with the weight it has before any learning.

    A residual carries on as it is, or in proportion to one of `shapes`: a dull morning means a
    dull noon.
    """
    known = ~np.isnan(residual)
    shapes = np.vstack([np.ones(gaps.size), shapes])
    # Running sums, so that a window of any width costs the same.
    sums = np.pad([np.nan_to_num(residual) * shapes, known * shapes**2], ((0, 0), (0, 0), (1, 0)))
    sums = sums.cumsum(-1)
    unseen = 0.02 * (shapes**2).mean(1)[:, None, None]  # a window in the night tells nothing
    inside = shapes[:, gaps.at]
    terms: list[tuple[Array, float]] = []
    for width, memory_steps, prior in _windows(series):
        first = np.stack([(gaps.start - width).clip(0), gaps.stop])
        last = np.stack([gaps.start, (gaps.stop + width).clip(max=gaps.size)])
        above, below = sums[..., last] - sums[..., first]
        factors = ratio(above, below + width * unseen, 0)[..., gaps.run]
        carried = (factors * fading(gaps.distances, memory_steps)).sum(1) * inside
        terms += zip(carried, (prior, 0, 0), strict=True)
    return terms


def day_terms(residual: Array, shapes: Array, series: GappySeries, gaps: Runs) -> list[Array]:
    """Terms from the residuals of the days next to the gap, and of the rest of its own day."""
    days = series.days
    grids = weighed(residual, days)
    terms = []
    for memory_days in (0.7, 3):
        total, weight = other_days(grids, memory_days)
        near = days.unfold(total / (weight + 0.3))
        terms += [near[gaps.at], blur(near, series, 2)[gaps.at]]
    for shape in shapes:
        grid = np.nan_to_num(days.fold(shape))
        above, below = (grids[0] * grid).sum(1), (grids[1] * grid**2).sum(1)
        factors = ratio(above, below + 0.1 * below.mean(), 0)
        terms.append(factors[days.cells[gaps.at] // days.slots] * shape[gaps.at])
    return terms


def _windows(series: GappySeries) -> list[tuple[int, float, float]]:
    """How many steps to look at on each side, how many they reach into the gap, and the prior."""
    hours, day = max(series.steps(4 * HOUR_S), 6), max(series.steps(DAY_S), 12)
    between = round((2 * hours) ** 0.5)
    return [
        (1, 3, 0.45),
        (1, 16, 0.3),
        (2, 8, 0),
        (between, 4 * between, 0),
        (hours, 3 * hours, 0.15),
        (day, 2 * day, 0.1),
        (3 * day, 5 * day, 0),
    ]
