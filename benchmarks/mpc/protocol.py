"""The rules that every method runs under. `docs/study.md` spells them out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from finestep.scenarios.case import QUARTERS_A_DAY
from finestep.scenarios.observation import week_numbers

VERSION = 2  # raise it with any change that makes figures incomparable
SEEDS = {"quick": 1, "standard": 2, "paper": 10}  # of a method that draws
DRAWS = 6  # that the `peak` controller plans over
FORECAST_ERROR_SHARES = (0.1, 0.25, 0.5, 1.0)  # of the day-ahead forecast's error
QUICK_DAYS = 8
_BLOCKS, _BLOCK_WEEKS = 4, 3


@dataclass(frozen=True)
class Span:
    scored: range
    warm_up: int = 0  # quarters before those, so that the batteries' charge is the run's own

    @property
    def simulated(self) -> range:
        return range(self.scored.start - self.warm_up, self.scored.stop)


def quick_rows(index: pd.DatetimeIndex) -> slice:
    """The few days that a quick study uses. In a year they lie around 1 June, in two seasons."""
    spare_days = max(len(index) // QUARTERS_A_DAY - QUICK_DAYS, 0)
    first = index.get_loc(index[QUARTERS_A_DAY * int(0.412 * spare_days)].normalize())
    return slice(first, first + QUARTERS_A_DAY * QUICK_DAYS)


def spans(index: pd.DatetimeIndex, size: str, sampled: bool) -> list[Span]:
    """What is run of profiles with this index, unless the user names the days."""
    days = len(index) // QUARTERS_A_DAY
    if size == "quick":
        firsts = sorted({QUARTERS_A_DAY * (days // 4), QUARTERS_A_DAY * (3 * days // 4)})
        return [Span(range(first, first + QUARTERS_A_DAY)) for first in firsts]
    mondays = np.flatnonzero(np.diff(week_numbers(index))) + 1
    if not sampled or len(mondays) < 2 * _BLOCKS * _BLOCK_WEEKS:
        return [Span(range(len(index)))]
    starts = (2 * np.arange(_BLOCKS) + 1) * len(mondays) // (2 * _BLOCKS) - _BLOCK_WEEKS
    starts = np.maximum(starts, 1)
    return [Span(range(mondays[n], mondays[n + _BLOCK_WEEKS]), QUARTERS_A_DAY) for n in starts]
