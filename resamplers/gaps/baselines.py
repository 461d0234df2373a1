"""The two methods that learn nothing."""

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.task import Array
from ..timeseries.frames import title
from .filler import Filler, GappySeries
from .runs import Runs, interpolate


class LinearFiller(Filler):
    """A straight line to the next known value, or to the night if that comes first."""

    name = "linear"

    def fill(self, series: GappySeries, gaps: Runs) -> Array:
        return interpolate(series.with_nights())[gaps.at]


class PreviousDayFiller(Filler):
    """The last known value at the same time of day or, before there is one, the next."""

    name = "previous_day"

    def fill(self, series: GappySeries, gaps: Runs) -> Array:
        guess = other_day(series)
        if np.isnan(guess[gaps.at]).all():
            raise InputError(
                f"{title(series.name)} has no other day with values at the times of its gaps. "
                "Use method='linear' or 'auto'."
            )
        guess = interpolate(np.where(np.isnan(guess), series.values, guess))
        return series.join(gaps, guess[gaps.at], gaps.ends(guess))


def other_day(series: GappySeries) -> Array:
    """For each step, the value of the previous day that has one, else of the next; else NaN."""
    grid = pd.DataFrame(series.days.fold(series.values))
    return series.days.unfold(grid.shift().ffill().fillna(grid.shift(-1).bfill()).to_numpy())
