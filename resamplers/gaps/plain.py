"""The two methods that learn nothing."""

import numpy as np
import pandas as pd

from ..errors import InputError
from ..frames import title
from ..task import Array
from .filler import Filler, Record
from .runs import Runs, interpolate


class Linear(Filler):
    """A straight line to the next known value, or to the night if that comes first."""

    name = "linear"

    def fill(self, record: Record, gaps: Runs) -> Array:
        return interpolate(record.with_nights())[gaps.at]


class PreviousDay(Filler):
    """The last known value at the same time of day or, before there is one, the next."""

    name = "previous_day"

    def fill(self, record: Record, gaps: Runs) -> Array:
        guess = other_day(record)
        if np.isnan(guess[gaps.at]).all():
            raise InputError(
                f"{title(record.name)} has no other day with values at the times of its gaps. "
                "Use method='linear' or 'auto'."
            )
        guess = interpolate(np.where(np.isnan(guess), record.values, guess))
        return record.join(gaps, guess[gaps.at], gaps.ends(guess))


def other_day(record: Record) -> Array:
    """For each step, the value of the previous day that has one, else of the next; else NaN."""
    grid = pd.DataFrame(record.days.fold(record.values))
    return record.days.unfold(grid.shift().ffill().fillna(grid.shift(-1).bfill()).to_numpy())
