"""What the other days say about each step. A day's own values never enter its pattern."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from ...core.statistics import known_mean, ratio
from ...core.task import Array
from ..days import DayGrid
from ..filler import HOUR_S, GappySeries
from ..runs import interpolate

PROFILE_DAYS = 10.0
BLOCK_DAYS = 32  # so many are summed by one matrix product; scipy.signal is slow to load


def other_days(grids: Array, memory_days: float) -> Array:
    """For grids (..., days, slots), the sum of the other days, fading with their distance."""
    count = grids.shape[-2]
    if count <= BLOCK_DAYS:
        return _fades(count, memory_days)[0] @ grids
    within, carry = _fades(BLOCK_DAYS, memory_days)
    blocks = np.zeros((*grids.shape[:-2], count + -count % BLOCK_DAYS, grids.shape[-1]))
    blocks[..., :count, :] = grids
    blocks = blocks.reshape(*grids.shape[:-2], -1, BLOCK_DAYS, grids.shape[-1])
    # What each block passes on to the day after it, and to the day before it.
    leaving = np.stack([carry[::-1], carry]) @ blocks * carry[1]
    arriving, passing = np.zeros_like(leaving), carry[-1] * carry[1]
    for at in range(1, blocks.shape[-3]):
        arriving[..., at, 0, :] = leaving[..., at - 1, 0, :] + passing * arriving[..., at - 1, 0, :]
        arriving[..., -at - 1, 1, :] = leaving[..., -at, 1, :] + passing * arriving[..., -at, 1, :]
    sums = within @ blocks + np.stack([carry, carry[::-1]], axis=1) @ arriving
    return sums.reshape(*grids.shape[:-2], -1, grids.shape[-1])[..., :count, :]


@cache
def _fades(count: int, memory_days: float) -> tuple[Array, Array]:
    """Among `count` days: how much each counts for each other, and what is left after 0, 1, ..."""
    days = np.arange(count)
    left = np.exp(-days / memory_days)
    return left[np.abs(days - days[:, None])] - np.eye(count), left


def weighed(values: Array, days: DayGrid) -> Array:
    """(2, series, days, slots): the values with 0 for a missing one, and 1 for each known one."""
    grid = days.fold(values)
    known = ~np.isnan(grid)
    return np.stack([np.where(known, grid, 0), known])


def typical(values: Array, days: DayGrid, memory_days: float = PROFILE_DAYS) -> Array:
    """The mean of the other days at the same time of day; the overall mean if there are none."""
    profile = days.unfold(ratio(*other_days(weighed(values, days), memory_days)))
    if not np.isnan(profile).any():
        return profile
    profile = interpolate(profile)
    return np.where(np.isnan(profile), known_mean(values, axis=1)[:, None], profile)


def blur(values: Array, series: GappySeries, hours: float) -> Array:
    """The centred mean over about `hours`, and over three steps at the least."""
    from scipy.ndimage import uniform_filter1d  # slow to load

    return uniform_filter1d(values, 2 * series.steps(hours * HOUR_S / 2) + 1, mode="nearest")


def profile_terms(values: Array, series: GappySeries) -> tuple[Array, Array]:
    """The daily profile, and how other profiles differ from it as (terms, series, steps).

    Those are of nearer and farther days, of working days or weekends, and of the same weekday;
    each also blurred in time.
    """
    days = series.days
    profile, grids = typical(values, days), weighed(values, days)
    weekend = ((np.arange(days.count) + days.first_weekday) % 7 >= 5)[:, None]
    by_sort = np.stack([grids * weekend, grids * ~weekend])
    weeks = np.pad(grids, ((0, 0), (0, 0), (0, -days.count % 7), (0, 0)))
    weeks = weeks.reshape(2, len(values), -1, 7 * days.slots)
    of_sort = (other_days(by_sort, memory_days) for memory_days in (4, 20))
    sums = [
        *(other_days(grids, memory_days) for memory_days in (3, 30)),
        *(np.where(weekend, off, working) for off, working in of_sort),
        *(other_days(weeks, memory_weeks) for memory_weeks in (2, 8)),
    ]
    # Where a sum rests on next to nothing, its term fades to 0.
    unfolded = map(days.unfold, sums)
    terms = np.stack([(total - profile * weight) / (weight + 0.1) for total, weight in unfolded])
    blurred = [blur(profile, series, hours) - profile for hours in (0.5, 2, 6)]
    return profile, np.vstack([terms, blur(terms, series, 2), blurred])


def shares(values: Array, knots: ArrayLike) -> Array:
    """(knots, ...): how much each knot counts for a value, so that weights change smoothly."""
    knots = np.asarray(knots)
    return np.array([np.interp(values, knots, one) for one in np.eye(len(knots))])


def spread(residual: Array, series: GappySeries) -> Array:
    """How far the series usually is from its pattern at each step."""
    variance = blur(typical(residual**2, series.days, 20), series, 1)
    return np.sqrt(variance.clip(0) + 1e-6 * variance.mean(axis=1, keepdims=True) + 1e-18)
