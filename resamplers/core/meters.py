"""A meter's readings, and what goes wrong with them: dropouts, resets, rollovers and freezes.

Each function takes one meter's readings in order, with NaN where there is none.
"""

import numpy as np
import pandas as pd

from .kinds import is_reset
from .task import Array

NEAR_ZERO = 0.01  # of the reading before
CATCH_UP = 2  # times the largest usual use, before a rise after a standstill is no real one
FIRST_JUMP = 100  # the same, for the rise from a first reading of 0
_FEWEST_RISES = 10  # that show what is usual


def dropouts(readings: Array) -> Array:
    """Where a meter reads about 0 and then returns to where it was, as no reset one would."""
    rows = np.flatnonzero(~np.isnan(readings))
    known, found = readings[rows], np.zeros(len(readings), bool)
    falls = np.flatnonzero((known[:-1] > 0) & (np.abs(known[1:]) <= NEAR_ZERO * known[:-1])) + 1
    changes = np.flatnonzero(np.diff(known)) + 1
    returns = np.append(changes, len(known))[np.searchsorted(changes, falls, "right")]
    for fall, back in zip(falls, returns, strict=True):
        if back < len(known) and known[back] >= known[fall - 1]:
            found[rows[fall:back]] = True
    # A logger may also write 0 until it first hears from the meter.
    if len(changes) > 2 and known[0] == 0:
        real = rows[~found[rows]]
        rates = (np.diff(readings[real]) / np.diff(real))[changes[0] - 1 :]
        found[rows[: changes[0]]] = rates[0] > FIRST_JUMP * rates[1:].max(initial=0) > 0
    return found


def without_dropouts(readings: Array) -> Array:
    """The readings with NaN at their dropouts."""
    return np.where(dropouts(readings), np.nan, readings)


def restarts(readings: Array) -> tuple[Array, Array]:
    """The rows at which a meter has started again, and the count at which each rolled over.

    That count is a power of ten that the usual use would have reached. It is NaN for a reset.
    """
    rows = np.flatnonzero(~np.isnan(readings))
    before, after, steps = readings[rows[:-1]], readings[rows[1:]], np.diff(rows)
    again = np.flatnonzero(is_reset(before, after))
    usual = np.max((after - before) / steps, initial=0)
    tops = 10 ** np.ceil(np.log10(before[again]))
    reached = tops - before[again] + after[again] <= CATCH_UP * usual * steps[again]
    return rows[again + 1], np.where(reached & (usual < NEAR_ZERO * tops), tops, np.nan)


def freezes(readings: Array) -> Array:
    """Where a meter repeats a reading, and then catches up with about what it missed."""
    rows = np.flatnonzero(~np.isnan(readings))
    rates = np.diff(readings[rows]) / np.diff(rows)
    resting = rates == 0
    # How many repeats in a row come just before each rise.
    rested = np.append(0, pd.Series(resting).groupby((~resting).cumsum()).cumsum())[:-1]
    usual, first_rises = rates[(rates > 0) & (rested == 0)], rates[(rates > 0) & (rested > 0)]
    found = np.zeros(len(readings), bool)
    if len(usual) < _FEWEST_RISES:
        return found
    # A water heater starts at full power after every rest, and that is no catching up.
    largest = max(np.quantile(usual, 0.99), np.median(first_rises) if len(first_rises) > 4 else 0)
    missed = (rested + 1) * rates[rates >= 0].mean()
    caught_up = (rates > CATCH_UP * largest) & (rates > missed / 4) & (rates < missed * 4)
    for rise in np.flatnonzero(caught_up & (rested > 1)):
        found[rows[rise - rested[rise] + 1 : rise + 1]] = True
    return found


def count_on(readings: Array, steps: Array, use: Array) -> Array:
    """The readings with their gaps closed by the `use` from each of `steps` to the next row."""
    known = pd.Series(readings)
    counted = pd.Series(use).groupby(known.notna().cumsum().to_numpy()[steps]).cumsum()
    result = readings.copy()
    # Rounding must not take a meter past its next reading.
    result[steps + 1] = np.minimum(
        known.ffill().to_numpy()[steps] + counted, known.bfill().to_numpy()[steps + 1]
    )
    return np.where(np.isnan(readings), result, readings)
