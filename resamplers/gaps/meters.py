"""A gap in a meter's readings: its total is known, and only its shape is to be found."""

import numpy as np

from ..core.task import Array
from ..core.totals import keep_totals
from .contract import close
from .filler import Filler, GappySeries
from .runs import Runs

FULL = 0.9  # of what a gap could hold at the highest known use


def use_in_gaps(model: Filler, use: GappySeries, gaps: Runs, totals: Array) -> Array:
    """The use in each step of the `gaps`, so that each gap has its total.

    The method's guess gives the shape. What it lacks goes where the series is least predictable,
    so that a sunny spell raises the noons, and leaves the nights and a base load alone.
    """
    from .regression.pattern import spread, typical  # it loads scipy

    steps = Runs.of(np.isnan(use.values))
    guess = use.values.copy()
    guess[steps.at] = close(model, use, steps)
    usual = spread(use.values - typical(use.values, use.days), use)[gaps.at]
    shares = usual / usual.max() * np.isnan(use.night[gaps.at]) + 1e-12
    highest = np.full(len(gaps), np.nanmax(use.values))
    # The known range gives way where a gap's total needs more than its days can hold.
    roomy = totals < FULL * highest * gaps.total(np.isnan(use.night))
    limits = 0.0, np.where(roomy, highest, np.inf)[gaps.run]
    return keep_totals(guess[gaps.at], gaps.run, totals, limits, shares)
