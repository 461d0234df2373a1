"""What guides say about a series: where they leave their pattern, it leaves its own."""

import numpy as np

from ...core.task import Array
from ..days import ratio
from ..filler import GappySeries
from ..runs import interpolate
from .pattern import blur, other_days, shares, spread, typical

MOST_GUIDES = 3


def choose_guides(series: GappySeries) -> Array:
    """The few guides whose departures from the daily profile are most like the series' own."""
    own = series.values - typical(series.values, series.days)
    scores = np.zeros(len(series.guides))
    for row, guide in enumerate(series.guides):
        both = ~np.isnan(guide + own)
        if both.any() and np.ptp(guide[both]) > 0:
            departure = (guide - typical(guide, series.days))[both]
            scores[row] = abs(departure @ own[both]) / (np.linalg.norm(departure) or 1)
    best = np.argsort(-scores, kind="stable")[:MOST_GUIDES]
    return series.guides[best[scores[best] > 0]]


def guide_terms(residual: Array, guide: Array, departure: Array, series: GappySeries) -> Array:
    """(terms, steps) that may explain `residual`, from a guide and its departure from pattern."""
    # Clouds reach another site earlier or later, and a building follows the weather slowly.
    views = np.stack(
        [
            departure,
            np.append(departure[1:], 0),
            np.append(0, departure[:-1]),
            *(blur(departure, series, hours) for hours in (1, 4, 24)),
        ]
    )
    steady, recent = (_slope(residual, departure, series, memory_days) for memory_days in (20, 7))
    left = residual - steady * departure
    # Shade and orientation set two roofs apart under a clear sky, and not under clouds. So each
    # sky, from smooth to ragged and from dull to bright, gets its own correction.
    guide = interpolate(guide)
    raggedness = blur(np.abs(guide - blur(guide, series, 0.5)), series, 2)
    usual = typical(raggedness, series.days) + 1e-3 * np.abs(guide).max()
    skies = shares(raggedness / usual, [0, 0.7, 1.5])
    lights = shares(departure / spread(departure, series), [-1, 0, 1])
    by_sky = sum(_class_mean(left, sky * light, series) for sky in skies for light in lights)
    slopes = [steady * views, skies[:2] * steady * departure, recent * departure]
    return np.vstack([views, *slopes, by_sky])


def _slope(effect: Array, cause: Array, series: GappySeries, memory_days: float) -> Array:
    """Of `effect` on `cause`, at this time of day and year."""
    above, below = _near(effect * cause, cause**2, series, memory_days, 1)
    return ratio(above, below + 0.02 * below.mean(), 0)


def _class_mean(values: Array, share: Array, series: GappySeries) -> Array:
    """The mean of `values` in a class at this time of day and year, times each step's share."""
    total, weight = _near(values * share, share, series, 30, 0.5)
    return share * total / (weight + 0.5)


def _near(
    values: Array, weights: Array, series: GappySeries, memory_days: float, hours: float
) -> list[Array]:
    """The sums of `values` and of their `weights` around this time on the other days."""
    days = series.days
    grids = np.nan_to_num(
        [days.fold(values), days.fold(np.where(np.isnan(values), np.nan, weights))]
    )
    return [blur(days.unfold(grid), series, hours) for grid in other_days(grids, memory_days)]
