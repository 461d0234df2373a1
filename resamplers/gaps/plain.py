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
        grid = pd.DataFrame(record.days.fold(record.values))
        other_day = grid.shift().ffill().fillna(grid.shift(-1).bfill()).to_numpy()
        guess = record.days.unfold(other_day)
        if np.isnan(guess[gaps.at]).all():
            raise InputError(
                f"{title(record.name)} has no other day with values at the times of its gaps. "
                "Use method='linear' or 'auto'."
            )
        guess = interpolate(np.where(np.isnan(guess), record.values, guess))
        return record.join(gaps, guess[gaps.at], gaps.ends(guess))
