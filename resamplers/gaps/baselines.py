"""The two methods that learn nothing."""

import numpy as np

from ..core.errors import InputError
from ..core.task import Array
from ..timeseries.frames import title
from .filler import Filler, GappySeries
from .runs import Runs, interpolate


class LinearFiller(Filler):
    """A straight line to the next known value, or to the night if that comes first."""

    name = "linear"

    def fill(self, series: GappySeries, gaps: Runs) -> Array:
        return interpolate(series.with_nights()).take(gaps.at)


class PreviousDayFiller(Filler):
    """The last known value at the same time of day or, before there is one, the next."""

    name = "previous_day"

    def fill(self, series: GappySeries, gaps: Runs) -> Array:
        guess = other_day(series)
        lacking = gaps.count(gaps.total(~np.isnan(guess)) > 0) == 0
        if lacking.any():
            raise InputError(
                f"{title(series.names[lacking.argmax()])} has no other day with values at the "
                "times of its gaps. Use method='linear' or 'auto'."
            )
        guess = interpolate(np.where(np.isnan(guess), series.values, guess))
        return series.join(gaps, guess.take(gaps.at), gaps.ends(guess))


def other_day(series: GappySeries) -> Array:
    """For each step, the value of the previous day that has one, else of the next; else NaN."""
    grid = series.days.fold(series.values)
    before, after = _last_known(grid), _last_known(grid[:, ::-1])[:, ::-1]
    return series.days.unfold(np.where(np.isnan(before), after, before))


def _last_known(grid: Array) -> Array:
    """For (series, days, slots), the value on the last earlier day that has one; else NaN."""
    earlier = np.concatenate([np.full_like(grid[:, :1], np.nan), grid[:, :-1]], axis=1)
    days = np.where(np.isnan(earlier), 0, np.arange(grid.shape[1])[:, None])
    return np.take_along_axis(earlier, np.maximum.accumulate(days, axis=1), axis=1)
