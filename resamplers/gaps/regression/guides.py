"""What guides say about a series: where they leave their pattern, it leaves its own."""

import numpy as np

from ...core.statistics import ratio
from ...core.task import Array
from ..filler import GappySeries
from ..runs import interpolate
from .pattern import blur, other_days, shares, spread, typical

MOST_GUIDES = 3


def choose_guides(series: GappySeries) -> Array:
    """The few guides whose departures from the daily profile are most like each series' own.

    Returns (guides, series, steps), the best first, and all NaN where a series has too few.
    """
    guides = series.guides
    chosen = np.full((min(len(guides), MOST_GUIDES), *series.values.shape), np.nan)
    if not len(guides):
        return chosen
    departures = guides - typical(guides, series.days)
    for row, own in enumerate(series.values - typical(series.values, series.days)):
        shared = np.where(np.isnan(own), np.nan, guides)
        usable = np.fmax.reduce(shared, axis=1) > np.fmin.reduce(shared, axis=1)
        theirs = np.where(np.isnan(shared), 0, departures)
        scores = ratio(np.abs(theirs @ np.nan_to_num(own)), np.linalg.norm(theirs, axis=1), 0)
        scores *= usable & ~series.is_guide[row]
        best = np.argsort(-scores, kind="stable")[: min(np.count_nonzero(scores), MOST_GUIDES)]
        chosen[: len(best), row] = guides[best]
    return chosen


def guide_terms(residual: Array, guide: Array, departure: Array, series: GappySeries) -> Array:
    """(terms, series, steps) that may explain `residual`, from a guide and its departure."""
    # Clouds reach another site earlier or later, and a building follows the weather slowly.
    views = np.stack(
        [
            departure,
            np.pad(departure[:, 1:], ((0, 0), (0, 1))),
            np.pad(departure[:, :-1], ((0, 0), (1, 0))),
            *(blur(departure, series, hours) for hours in (1, 4, 24)),
        ]
    )
    steady, recent = (_slope(residual, departure, series, memory_days) for memory_days in (20, 7))
    left = residual - steady * departure
    # Shade and orientation set two roofs apart under a clear sky, and not under clouds. So each
    # sky, from smooth to ragged and from dull to bright, gets its own correction.
    guide = interpolate(guide)
    raggedness = blur(np.abs(guide - blur(guide, series, 0.5)), series, 2)
    usual = typical(raggedness, series.days) + 1e-3 * np.abs(guide).max(axis=1, keepdims=True)
    skies = shares(raggedness / usual, [0, 0.7, 1.5])
    lights = shares(departure / spread(departure, series), [-1, 0, 1])
    by_sky = sum(_class_mean(left, sky * light, series) for sky in skies for light in lights)
    slopes = [steady * views, skies[:2] * steady * departure, [recent * departure]]
    return np.vstack([views, *slopes, [by_sky]])


def _slope(effect: Array, cause: Array, series: GappySeries, memory_days: float) -> Array:
    """Of `effect` on `cause`, at this time of day and year."""
    above, below = _near(effect * cause, cause**2, series, memory_days, 1)
    return ratio(above, below + 0.02 * below.mean(axis=1, keepdims=True), 0)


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
