"""Hours in which a series rests day after day, whether its logger then writes zeros or nothing."""

import numpy as np
import pandas as pd

from ..core.statistics import known_quantile, ratio
from ..core.task import Array
from .days import DayGrid
from .runs import Runs

NEAR_DAYS = 7  # on each side; days without any value are skipped
SHORTEST_NIGHT_H = 3
TWILIGHT_H = 2
SEASON_DAYS = 10  # over so many days without a value, dawn and dusk move noticeably
# Shares of the peak. They are not round, so that no reading lies on one in any unit.
QUIET, FAINT, DAWN = 0.01003, 0.1003, 0.3503
BASE = 0.0503  # no inverter waits for this much before it starts
FALL = 0.667  # what is left of the daily profile an hour nearer to the night, at the most


def find_nights(values: Array, days: DayGrid, step_s: float) -> tuple[Array, Array]:
    """The night's level at each step (NaN by day), and the gaps that are only a logger asleep."""
    missing, size = np.isnan(values), np.abs(values)
    if days.slots < 4 or days.count < 2:
        return np.full(values.shape, np.nan), np.zeros(values.shape, bool)
    peak = known_quantile(size, 0.995)  # a stray spike sets no scale
    peak = np.where(peak > 0, peak, np.nanmax(size, axis=1))
    hour = max(round(3600 / step_s), 1)
    dawn = DAWN if values.shape[1] >= 2 * days.slots else FAINT  # one silence may be any gap
    level, silent = _night_grid(days.fold(values), peak, hour, dawn)
    level, silent = level.take(days.cells, axis=1), silent.take(days.cells, axis=1)

    # A machine that runs on this one night, right up to the gap, did not stop for it.
    busy = size > FAINT * peak[:, None]
    spells = Runs.of(~np.isnan(level) & ~silent & (missing | busy))
    level.put(spells.select(spells.total(busy) > 0).at, np.nan)

    gaps = Runs.of(missing)
    by_day = gaps.total(np.isnan(level))
    faint_ends = ~(gaps.ends(size) > FAINT * peak[gaps.row]).any(0)
    brief = (by_day == 0) | (faint_ends & (by_day <= TWILIGHT_H * hour))
    asleep = gaps.select(brief & (gaps.total(silent) > 0) & (gaps.length < days.slots)).mask()
    level[asleep] = 0
    return level, asleep


def _night_grid(grid: Array, peak: Array, hour: int, dawn: float) -> tuple[Array, Array]:
    """The level of the night in each cell, and where that night is one without records.

    `grid` is (series, days, slots), and the results are (series, cells).
    """
    known = ~np.isnan(grid)
    quiet = np.abs(grid) <= QUIET * peak[:, None, None]
    has_values, rows = known.sum(axis=2) > 0, np.arange(len(grid))[:, None]
    first, last, near_days = _near_days(has_values)

    def near(cells: Array) -> Array:
        sums = np.cumulative_sum(cells, axis=1, include_initial=True)
        return (sums[rows, last + 1] - sums[rows, first]).reshape(len(grid), -1)

    stray = np.repeat(near_days // 10, grid.shape[2], axis=1)  # one odd day in ten spoils no night
    quiets, records = near(quiet), near(known)
    nights = Runs.of(records - quiets <= stray)
    nights = nights.select(nights.length >= SHORTEST_NIGHT_H * hour)

    # Without records, only a profile that falls towards zero on both sides tells a night from
    # a meter that is read by day alone.
    profile = ratio(near(np.abs(np.nan_to_num(grid))), records)
    edge = nights.ends(profile)
    further = nights.widened(hour, hour).ends(profile)
    steep = (edge > FALL * further) | (edge > dawn * peak[nights.row])
    falls = ~(steep & (edge > 2 * QUIET * peak[nights.row])).any(0) & ~np.isnan(further).all(0)
    dark = nights.total(records > quiets) * 4 < nights.length  # else it is only sparse
    falls &= dark
    recorded = nights.total(quiets > 0) * 2 > nights.length
    # The sun sets on every day. A load that happens to fall on some evenings has no night.
    judged = dark & ~recorded
    sun_sets = 2 * nights.count(falls & judged) >= nights.count(judged)
    falls &= (sun_sets & ~_has_base_load(grid, peak))[nights.row]
    night = nights.select(falls | recorded).mask()
    empty_days = Runs.of(~has_values)
    for row in np.unique(empty_days.row[empty_days.length >= SEASON_DAYS]):
        its_night, at_rest = night[row].reshape(grid.shape[1:]), quiet[row] | ~known[row]
        night[row] = _through_long_gaps(its_night, at_rest, np.flatnonzero(has_values[row])).ravel()
    level = ratio(near(np.where(quiet, grid, 0)), quiets, 0)
    return np.where(night, level, np.nan), night & (records <= stray)


def _near_days(has_values: Array) -> tuple[Array, Array, Array]:
    """Around each of (series, days): the first and last near day with values, and their number."""
    days_with_values = np.argsort(~has_values, axis=1, kind="stable")  # those come first
    earlier = has_values.cumsum(axis=1) - has_values
    start = (earlier - NEAR_DAYS).clip(0)
    stop = np.minimum(earlier + NEAR_DAYS + 1, has_values.sum(axis=1, keepdims=True))
    first, last = (np.take_along_axis(days_with_values, at, axis=1) for at in (start, stop - 1))
    return first, last, stop - start


def _has_base_load(grid: Array, peak: Array) -> Array:
    """Whether each series comes down to one level, well above zero, at many times of day."""
    lowest = np.fmin.reduce(np.abs(grid), axis=1)
    base = np.fmin.reduce(lowest, axis=1)
    share_at_base = (lowest < 1.5 * base[:, None]).sum(1) / (~np.isnan(lowest)).sum(1)
    return (base > BASE * peak) & (share_at_base > 1 / 3)


def twilight_limits(values: Array, night: Array, step_s: float) -> Array:
    """For each step of one series, the size that it seldom passes so near a night; else inf."""
    days, daylight = Runs.of(np.isnan(night)), round(TWILIGHT_H * 3600 / step_s) + 1
    depths = np.full(len(values), daylight, float)
    depths[days.at] = days.distances.min(0).clip(max=daylight)
    limits = pd.Series(np.abs(values)).groupby(depths).transform("quantile", 0.9)
    return limits.where(depths < daylight).fillna(np.inf).to_numpy()


def _through_long_gaps(night: Array, at_rest: Array, rows: Array) -> Array:
    """`night` (days, slots), with dawn and dusk moving evenly from one side of a gap to the other.

    `rows` are the days that have values, and `at_rest` the cells that show no activity.
    """
    night = night.copy()
    for at in np.flatnonzero(np.diff(rows) > SEASON_DAYS):
        sides = rows[max(at - NEAR_DAYS, 0) : at + 1], rows[at + 1 : at + 2 + NEAR_DAYS]
        nights: list[Array] = [np.asarray(at_rest[side].all(0)) for side in sides]
        days = np.arange(rows[at] + 1, rows[at + 1])
        if min(map(len, sides)) <= NEAR_DAYS or not all(n.any() and not n.all() for n in nights):
            continue
        shared = night[days[len(days) // 2]]
        # Only a night that both sides share moves, and by no more than the sun could move it.
        if shared.any() and (nights[0] ^ nights[1]).mean() < len(days) / 200:
            later = np.linspace(0, 1, len(days))[:, None]
            night[days] |= (1 - later) * _depth(nights[0]) + later * _depth(nights[1]) > 0
    return night


def _depth(night: Array) -> Array:
    """How many slots each time of day lies within the night; negative by day."""
    from scipy.ndimage import distance_transform_edt

    around = np.tile(night, 3)
    depth = distance_transform_edt(around) - distance_transform_edt(~around)
    return depth[len(night) : 2 * len(night)]
