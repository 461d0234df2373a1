"""Known totals over intervals of any length, with some of their fine values known too.

`observed`, a meter's gaps and uneven intervals all come down to this: take a guess, let it carry on
from the known values, and give each interval its total. Both steps take linear time.
"""

import numpy as np

from .task import Array

AGREEMENT = 1e-6  # how far parts may be from their total, relative to it: single precision passes


def carry_over(guess: Array, known: Array, owner: Array, totals: Array, links: Array) -> Array:
    """The likeliest values of the steps that are to be found, if the guess errs like an AR(1).

    This is kriging, and Denton's method in the limit of errors that never fade. Applied to a
    random draw, it gives a draw from the conditional distribution.

    Args:
        guess: (steps,), NaN where there is none.
        known: (steps,), NaN where not known.
        owner: (steps,): for a step to be found, its interval, in rising order; else -1.
        totals: For each interval, the sum of its steps that are to be found.
        links: (steps - 1,): the correlation between the errors of neighbouring steps.
    """
    from scipy.linalg import solveh_banded

    free = np.flatnonzero(owner >= 0)
    errors = known - guess
    takes_part = (owner >= 0) | ~np.isnan(errors)
    links = np.pad(links * (takes_part[:-1] & takes_part[1:]), 1)
    errors = np.pad(np.nan_to_num(errors), 1)

    # The inverse covariance of the errors is tridiagonal.
    coupling = -links / (1 - links**2)
    left, right = coupling[free], coupling[free + 1]
    diagonal = 1 - left * links[free] - right * links[free + 1]
    beside = np.append(right[:-1] * (np.diff(free) == 1), 0)
    pull = left * errors[free] + right * errors[free + 2]

    # Start from any changes that meet the totals. The unknowns are the amounts that each step
    # then passes on to the next one of its interval, which leaves the totals alone.
    intervals = owner[free]
    lacking = totals[intervals] - np.bincount(intervals, guess[free])[intervals]
    changes = lacking / np.bincount(intervals)[intervals]
    slope = diagonal * changes + beside * _next(changes) + _previous(beside * changes) + pull
    passes = np.diff(intervals, append=-1) == 0
    bands = [
        np.where(passes, diagonal + _next(diagonal) - 2 * beside, 1),
        (beside - _next(diagonal) + _next(beside)) * passes * _next(passes),
        -_next(beside) * passes * _next(_next(passes)),
    ]
    passed = solveh_banded(np.array(bands), (_next(slope) - slope) * passes, lower=True)
    return guess[free] + changes + passed - _previous(passed)


def keep_totals(
    values: Array,
    owner: Array,
    totals: Array,
    limits: tuple[Array | float, Array | float],
    shares: Array | float = 1.0,
    widths: Array | float = 1.0,
) -> Array:
    """`values`, moved within their limits until each interval has its total.

    Args:
        values: (steps,).
        owner: (steps,): each one's interval, as a position in `totals`.
        totals: For each interval, the sum of its values times their widths.
        limits: The lowest and highest value. They give way where a total needs it.
        shares: How much of a change each step takes, above 0.
        widths: The steps' lengths.
    """

    def summed(parts: Array) -> Array:
        return np.bincount(owner, parts * widths, len(totals))[owner]

    wanted = totals[owner]
    means = wanted / summed(np.ones(len(values)))
    pinned = (means <= limits[0]) | (means >= limits[1])
    low, high = (np.where(pinned, means, limit) for limit in limits)
    values = values.clip(low, high)
    # Each round takes more steps to their limit. A second clean round removes the rounding errors.
    clean_rounds = 0
    while clean_rounds < 2:
        lacking = wanted - summed(values)
        movable = shares * np.where(lacking > 0, values < high, values > low)
        moved = values + lacking * (movable / np.maximum(summed(movable), 1e-300))
        values = moved.clip(low, high)
        clean_rounds += not (np.abs(values - moved) > 1e-13 * np.abs(moved)).any()
    return values


def _next(values: Array) -> Array:
    return np.append(values[1:], 0)


def _previous(values: Array) -> Array:
    return np.append(0, values[:-1])
