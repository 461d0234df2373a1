"""One seeded draw: the best guess, plus what the best guess misses on a similar stretch."""

import numpy as np
from scipy.ndimage import maximum_filter

from ...core.task import Array
from ..filler import Filler, GappySeries
from ..runs import Runs
from .best_guess import BestGuess
from .pattern import HOUR_S, spread, typical

CANDIDATES = 28  # stretches on each side of a gap, a day apart
PASSES = 3  # a donor may have gaps too; what they leave open gets another donor
LENGTH_CLASS = 6  # gaps within this factor of each other's length are drawn together


class RealisticFiller(Filler):
    name = "realistic"
    takes_guides = True

    def fill(self, series: GappySeries, gaps: Runs) -> Array:
        best_guess, values = BestGuess(series), series.values.copy()
        usual = spread(values - typical(values, series.days), series)
        wanted = gaps.mask()
        for _ in range(PASSES):
            left = Runs.of(np.isnan(values) & wanted)
            if not len(left):
                break
            guess = best_guess(values)
            low, high = _envelope(series, guess)
            shifts = _donor_shifts(series, left, guess, usual)
            # A short donor inside a long one would seem as hard to guess as the long one.
            classes = np.emath.logn(LENGTH_CLASS + 0.1, left.length).astype(int)
            for each in np.unique(classes):
                at = left.at[classes[left.run] == each]
                donors = at + shifts[left.run][classes[left.run] == each]
                inside = (donors >= 0) & (donors < len(values))
                at, donors = at[inside], donors[inside]
                missed = _missed(best_guess, series.values, donors)
                draw = guess[at] + missed * (usual[at] / usual[donors]).clip(max=2)
                values[at] = draw.clip(low[at], high[at])
        return (best_guess(values) if np.isnan(values[gaps.at]).any() else values)[gaps.at]


def _missed(best_guess: BestGuess, values: Array, donors: Array) -> Array:
    """The error of the best guess at `donors`, were they hidden; NaN where they are unknown."""
    hidden = values.copy()
    hidden[donors] = np.nan
    if np.isnan(hidden).all():
        return hidden[donors]
    return (values - best_guess(hidden))[donors]


def _donor_shifts(series: GappySeries, gaps: Runs, guess: Array, usual: Array) -> Array:
    """For each gap, how many steps away its donor lies: whole, near, alike at both ends."""
    days = series.days
    day = days.slots if days.count > 2 else max(gaps.size // CANDIDATES, 1)
    further = np.tile(np.arange(CANDIDATES), 2)[:, None]
    apart = np.repeat([-1, 1], CANDIDATES)[:, None] * (gaps.length // day + 1 + further)
    donors = Runs(gaps.start + apart * day, gaps.stop + apart * day, gaps.size)
    unknown = 1 - donors.total(~np.isnan(series.values)) / gaps.length
    unlike = np.abs(donors.ends(guess) - gaps.ends(guess)[:, None]) / gaps.ends(usual)[:, None]
    weekday = days.cells[gaps.start] // days.slots + days.first_weekday
    other_sort = (weekday % 7 >= 5) != ((weekday + apart) % 7 >= 5)
    # The ends say much about a short gap, and little about a long one.
    likeness = 2 * np.nansum(unlike, 0) / (1 + gaps.length / series.steps(4 * HOUR_S))
    cost = 30 * unknown + likeness + other_sort + further / 10
    stamps = (series.first + gaps.start).view(np.uint64)
    luck = series.noise.normal(0, 1, len(apart), stamps)[0].T
    return day * np.take_along_axis(apart, (cost + luck).argmin(0)[None], 0)[0]


def _envelope(series: GappySeries, guess: Array) -> tuple[Array, Array]:
    """The range around this time of day and year: no sun above a clear sky, no load below base."""
    days, reach = series.days, (61, 2 * series.steps(HOUR_S / 4) + 1)
    if days.count < 14:  # too few days to show the range
        return np.full(len(guess), -np.inf), np.full(len(guess), np.inf)

    def highest(values: Array) -> Array:
        grid = np.nan_to_num(days.fold(values), nan=-np.inf)
        return days.unfold(maximum_filter(grid, reach))

    return -highest(-guess), highest(guess)
