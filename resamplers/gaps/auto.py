"""The best guess."""

import numpy as np

from ..task import Array
from .days import ratio
from .filler import Filler, Record
from .runs import Runs, interpolate


class Auto(Filler):
    name = "auto"
    takes_guides = True

    def fill(self, record: Record, gaps: Runs) -> Array:
        grid = record.days.fold(record.values)
        rows = np.arange(len(grid))
        weights = np.exp(-np.abs(rows - rows[:, None]) / 7) - np.eye(len(grid))
        profile = ratio(weights @ np.nan_to_num(grid), weights @ ~np.isnan(grid))
        guess = record.days.unfold(profile)
        guess = interpolate(np.where(np.isnan(guess), record.values, guess))
        return record.join(gaps, guess[gaps.at], gaps.ends(guess))
