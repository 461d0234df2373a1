"""One seeded draw: the best guess, plus what the best guess misses on a similar stretch."""

from dataclasses import replace

import numpy as np

from ...core.task import Array
from ..filler import HOUR_S, Filler, GappySeries
from ..runs import Runs
from .best_guess import BestGuess
from .pattern import spread, typical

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
            guess = best_guess(values, left.mask())
            low, high = _envelope(series, guess)
            shifts = _donor_shifts(series, left, guess, usual)[left.run]
            inside = (left.step + shifts >= 0) & (left.step + shifts < left.size)
            # A short donor inside a long one would seem as hard to guess as the long one.
            classes = np.emath.logn(LENGTH_CLASS + 0.1, left.length).astype(int)[left.run]
            for each in np.unique(classes[inside]):
                chosen = inside & (classes == each)
                at, donors = left.at[chosen], (left.at + shifts)[chosen]
                missed = _missed(best_guess, series.values, donors)
                draw = guess.take(at) + missed * (usual.take(at) / usual.take(donors)).clip(max=2)
                values.put(at, draw.clip(low.take(at), high.take(at)))
        return best_guess(values, np.isnan(values) & wanted).take(gaps.at)


def _missed(best_guess: BestGuess, values: Array, donors: Array) -> Array:
    """The error of the best guess at `donors`, were they hidden; NaN where they are unknown."""
    wanted = np.zeros(values.shape, bool)
    wanted.put(donors, True)
    return (values - best_guess(np.where(wanted, np.nan, values), wanted)).take(donors)


def _donor_shifts(series: GappySeries, gaps: Runs, guess: Array, usual: Array) -> Array:
    """For each gap, how many steps away its donor lies: whole, near, alike at both ends."""
    days = series.days
    day = days.slots if days.count > 2 else max(gaps.size // CANDIDATES, 1)
    further = np.tile(np.arange(CANDIDATES), 2)[:, None]
    apart = np.repeat([-1, 1], CANDIDATES)[:, None] * (gaps.length // day + 1 + further)
    donors = replace(gaps, start=gaps.start + apart * day, stop=gaps.stop + apart * day)
    unknown = 1 - donors.total(~np.isnan(series.values)) / gaps.length
    unlike = np.abs(donors.ends(guess) - gaps.ends(guess)[:, None]) / gaps.ends(usual)[:, None]
    weekday = days.cells[gaps.start] // days.slots + days.first_weekday
    other_sort = (weekday % 7 >= 5) != ((weekday + apart) % 7 >= 5)
    # The ends say much about a short gap, and little about a long one.
    likeness = 2 * np.nansum(unlike, 0) / (1 + gaps.length / series.steps(4 * HOUR_S))
    cost = 30 * unknown + likeness + other_sort + further / 10
    stamps = (series.first + gaps.start).view(np.uint64)
    luck = series.noise.select(gaps.row).normal(0, 1, len(apart), stamps[:, None])[:, 0].T
    return day * np.take_along_axis(apart, (cost + luck).argmin(0)[None], 0)[0]


def _envelope(series: GappySeries, guess: Array) -> tuple[Array, Array]:
    """The range around this time of day and year: no sun above a clear sky, no load below base."""
    from scipy.ndimage import maximum_filter  # slow to load

    days, reach = series.days, (1, 61, 2 * series.steps(HOUR_S / 4) + 1)
    if days.count < 14:  # too few days to show the range
        return np.full(guess.shape, -np.inf), np.full(guess.shape, np.inf)

    def highest(values: Array) -> Array:
        grid = np.nan_to_num(days.fold(values), nan=-np.inf)
        return days.unfold(maximum_filter(grid, reach))

    return -highest(-guess), highest(guess)
