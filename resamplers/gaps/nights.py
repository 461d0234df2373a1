"""Hours in which a series rests day after day, whether its logger then writes zeros or nothing."""

import numpy as np
import pandas as pd

from ..core.task import Array
from .days import DayGrid, ratio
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
        return np.full(len(values), np.nan), np.zeros(len(values), bool)
    peak = np.nanquantile(size, 0.995) or np.nanmax(size)  # a stray spike sets no scale
    hour = max(round(3600 / step_s), 1)
    dawn = DAWN if len(values) >= 2 * days.slots else FAINT  # one silence may be any gap
    level, silent = _night_grid(days.fold(values), peak, hour, dawn)
    level, silent = days.unfold(level), days.unfold(silent)

    # A machine that runs on this one night, right up to the gap, did not stop for it.
    busy = size > FAINT * peak
    spells = Runs.of(~np.isnan(level) & ~silent & (missing | busy))
    level[spells.select(spells.total(busy) > 0).at] = np.nan

    gaps = Runs.of(missing)
    by_day = gaps.total(np.isnan(level))
    faint_ends = ~(gaps.ends(size) > FAINT * peak).any(0)
    brief = (by_day == 0) | (faint_ends & (by_day <= TWILIGHT_H * hour))
    asleep = gaps.select(brief & (gaps.total(silent) > 0) & (gaps.length < days.slots)).mask()
    level[asleep] = 0
    return level, asleep


def _night_grid(grid: Array, peak: float, hour: int, dawn: float) -> tuple[Array, Array]:
    """The level of the night in each cell, and where that night is one without records."""
    known = ~np.isnan(grid)
    quiet = np.abs(grid) <= QUIET * peak
    rows = np.flatnonzero(known.any(1))
    middle = np.searchsorted(rows, np.arange(len(grid)))
    first, last = (middle - NEAR_DAYS).clip(0), (middle + NEAR_DAYS + 1).clip(max=len(rows))

    def near(cells: Array) -> Array:
        sums = np.pad(cells[rows].cumsum(0), ((1, 0), (0, 0)))
        return (sums[last] - sums[first]).ravel()

    stray = np.repeat((last - first) // 10, grid.shape[1])  # one odd day in ten spoils no night
    quiets, records = near(quiet), near(known)
    nights = Runs.of(records - quiets <= stray)
    nights = nights.select(nights.length >= SHORTEST_NIGHT_H * hour)

    # Without records, only a profile that falls towards zero on both sides tells a night from
    # a meter that is read by day alone.
    profile = ratio(near(np.abs(np.nan_to_num(grid))), records)
    edge = nights.ends(profile)
    further = Runs(nights.start - hour, nights.stop + hour, nights.size).ends(profile)
    steep = (edge > FALL * further) | (edge > dawn * peak)
    falls = ~(steep & (edge > 2 * QUIET * peak)).any(0) & ~np.isnan(further).all(0)
    dark = nights.total(records > quiets) * 4 < nights.length  # else it is only sparse
    falls &= dark
    recorded = nights.total(quiets > 0) * 2 > nights.length
    # The sun sets on every day. A load that happens to fall on some evenings has no night.
    judged = dark & ~recorded
    falls &= 2 * falls[judged].sum() >= judged.sum() and not _has_base_load(grid, peak)
    night = nights.select(falls | recorded).mask()
    night = _through_long_gaps(night.reshape(grid.shape), quiet | ~known, rows).ravel()
    level = ratio(near(np.where(quiet, grid, 0)), quiets, 0)
    return np.where(night, level, np.nan), night & (records <= stray)


def _has_base_load(grid: Array, peak: float) -> bool:
    """Whether the series comes down to one level, well above zero, at many times of day."""
    lowest = np.fmin.reduce(np.abs(grid), axis=0)
    lowest = lowest[~np.isnan(lowest)]
    return lowest.min() > BASE * peak and np.mean(lowest < 1.5 * lowest.min()) > 1 / 3


def twilight_limits(values: Array, night: Array, step_s: float) -> Array:
    """For each step, the size that the series seldom passes so near to a night; else inf."""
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
