"""What the other days say about each step. A day's own values never enter its pattern."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter1d

from ...core.task import Array
from ..days import DayGrid, ratio
from ..filler import GappySeries
from ..runs import interpolate

PROFILE_DAYS = 10.0
HOUR_S = 3600.0
BLOCK_DAYS = 32  # that one matrix product sums; scipy.signal would take longer to load


def other_days(grids: Array, memory_days: float) -> Array:
    """For grids (..., days, slots), the sum of the other days, fading with their distance."""
    fades = _fades(memory_days)
    sums = np.zeros(grids.shape)
    for order in (slice(None), slice(None, None, -1)):
        rows, totals, carried = (
            grids[..., order, :],
            sums[..., order, :],
            np.zeros_like(sums[..., :1, :]),
        )
        for at in range(0, rows.shape[-2], BLOCK_DAYS):
            block = np.concatenate([carried, rows[..., at : at + BLOCK_DAYS, :]], axis=-2)
            faded = fades[: block.shape[-2], : block.shape[-2]] @ block
            totals[..., at : at + BLOCK_DAYS, :] += faded[..., :-1, :]
            carried = faded[..., -1:, :]
    return sums


@cache
def _fades(memory_days: float) -> Array:
    """From what was carried into a block and from its days, to what reaches each and the next."""
    lags = np.arange(BLOCK_DAYS + 1)[:, None] - np.r_[0, np.arange(BLOCK_DAYS)]
    return np.tril(np.exp(-lags.clip(0) / memory_days))


def weighed(values: Array, days: DayGrid) -> Array:
    """(2, days, slots): the values with 0 where they are missing, and 1 where they are known."""
    grid = days.fold(values)
    known = ~np.isnan(grid)
    return np.stack([np.where(known, grid, 0), known])


def typical(values: Array, days: DayGrid, memory_days: float = PROFILE_DAYS) -> Array:
    """The mean of the other days at the same time of day; the overall mean if there are none."""
    profile = days.unfold(ratio(*other_days(weighed(values, days), memory_days)))
    if np.isnan(profile).all():
        return np.full(len(values), np.nanmean(values))
    return interpolate(profile) if np.isnan(profile).any() else profile


def blur(values: Array, series: GappySeries, hours: float) -> Array:
    """The centred mean over about `hours`, and over three steps at the least."""
    return uniform_filter1d(values, 2 * series.steps(hours * HOUR_S / 2) + 1, mode="nearest")


def profile_terms(values: Array, series: GappySeries) -> tuple[Array, Array]:
    """The daily profile, and how other profiles differ from it as (terms, steps).

    Those are of nearer and farther days, of working days or weekends, and of the same weekday;
    each also blurred in time.
    """
    days = series.days
    profile, grids = typical(values, days), weighed(values, days)
    weekend = ((np.arange(days.count) + days.first_weekday) % 7 >= 5)[:, None]
    by_sort = np.stack([grids * weekend, grids * ~weekend])
    weeks = np.pad(grids, ((0, 0), (0, -days.count % 7), (0, 0))).reshape(2, -1, 7 * days.slots)
    of_sort = (other_days(by_sort, memory_days) for memory_days in (4, 20))
    sums = [
        *(other_days(grids, memory_days) for memory_days in (3, 30)),
        *(np.where(weekend, off, working) for off, working in of_sort),
        *(other_days(weeks, memory_weeks) for memory_weeks in (2, 8)),
    ]
    # Where a sum rests on next to nothing, its term fades to 0.
    unfolded = ((days.unfold(total), days.unfold(weight)) for total, weight in sums)
    terms = np.stack([(total - profile * weight) / (weight + 0.1) for total, weight in unfolded])
    blurred = [blur(profile, series, hours) - profile for hours in (0.5, 2, 6)]
    return profile, np.vstack([terms, blur(terms, series, 2), *blurred])


def shares(values: Array, knots: ArrayLike) -> Array:
    """(knots, steps): how much each knot counts for a value, so that weights change smoothly."""
    knots = np.asarray(knots)
    return np.array([np.interp(values, knots, one) for one in np.eye(len(knots))])


def spread(residual: Array, series: GappySeries) -> Array:
    """How far the series usually is from its pattern at each step."""
    variance = blur(typical(residual**2, series.days, 20), series, 1)
    return np.sqrt(variance.clip(0) + 1e-6 * variance.mean() + 1e-18)
