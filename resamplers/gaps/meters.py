"""A gap in a meter's readings: its total is known, and only its shape is to be found."""

from dataclasses import replace

import numpy as np

from ..core.kinds import meter_use
from ..core.meters import count_on
from ..core.task import Array
from ..core.totals import keep_totals
from .contract import close
from .filler import Filler, GappySeries
from .regression.pattern import spread, typical
from .runs import Runs

FULL = 0.9  # of what a gap could hold at the highest known use


def gaps_between_readings(readings: Array) -> Runs:
    """The gaps whose total is known: those with a reading on both sides, and no reset."""
    gaps = Runs.of(np.isnan(readings))
    before, after = gaps.ends(readings)
    return gaps.select(before <= after)


def close_meters(
    model: Filler | type[Filler], use: GappySeries, readings: Array, gaps: Runs
) -> Array:
    """`readings` (series, steps) with their `gaps` closed, in the shape of the usual `use`."""
    use = replace(use, values=meter_use(readings) / use.scale)  # an unread night may have had use
    before, after = gaps.ends(readings)
    unknown = gaps.widened(1, 0)  # the use lies in the row of its start
    found = _use_in_gaps(model, use, unknown, (after - before) / use.scale.take(gaps.row))
    closed = count_on(readings.ravel(), unknown.at, found * use.scale.take(unknown.series))
    return closed.reshape(readings.shape)


def _use_in_gaps(
    model: Filler | type[Filler], use: GappySeries, gaps: Runs, totals: Array
) -> Array:
    """The use in each step of the `gaps`, so that each gap has its total.

    The method's guess gives the shape. What it lacks goes where the series is least predictable,
    so that a sunny spell raises the noons, and leaves the nights and a base load alone.
    """
    guess = close(model, use, Runs.of(np.isnan(use.values)))
    usual = spread(use.values - typical(use.values, use.days), use) * gaps.mask()
    shares = usual / usual.max(axis=1, keepdims=True) * np.isnan(use.night) + 1e-12
    highest = np.nanmax(use.values, axis=1)[gaps.row]
    # The known range gives way where a gap's total needs more than its days can hold.
    roomy = totals < FULL * highest * gaps.total(np.isnan(use.night))
    limits = 0.0, np.where(roomy, highest, np.inf)[gaps.run]
    return keep_totals(guess.take(gaps.at), gaps.run, totals, limits, shares.take(gaps.at))
