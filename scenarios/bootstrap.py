"""How far a figure depends on the days that happened to be run: a paired bootstrap."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd

from finestep.resamplers.core import Array

from .figures import of_totals
from .observation import week_numbers

RESAMPLES, QUANTILES = 2000, (0.025, 0.975)
FEWEST_DAYS = 5  # that give an interval
_FEWEST_WEEKS = 8  # from here on whole weeks are drawn, as one day's weather is like the next's


def bootstrapped(*seeds: pd.DataFrame) -> dict[str, Array]:
    """Each figure of a run's `by_day`: first as it is, and then for each resample.

    Of several seeds, the totals are averaged, and so are the highest values. All runs of the same
    days get the same resamples. Too few days get none.
    """
    index = seeds[0].index
    weeks = week_numbers(index)
    blocks = weeks if len(set(weeks)) >= _FEWEST_WEEKS else np.arange(len(index))
    totals = sum(days["total"].groupby(blocks).sum(min_count=1) for days in seeds) / len(seeds)
    counts = _counts(len(set(blocks)))
    sums = counts @ np.ascontiguousarray(totals)
    tops = [days["top"].groupby(blocks).max().to_numpy() for days in seeds]
    highest = np.mean([np.where(counts[..., None] > 0, top, -np.inf).max(1) for top in tops], 0)
    return of_totals(dict(zip(seeds[0]["total"], sums.T, strict=True))) | dict(
        zip(seeds[0]["top"], highest.T, strict=True)
    )


def interval(values: Array) -> tuple[float, float]:
    """The 95 % interval of a figure from `bootstrapped`. NaN if it has none."""
    if len(values) == 1 or not np.isfinite(values).all():
        return np.nan, np.nan
    low, high = np.quantile(values[1:], QUANTILES)
    return low, high


def least(errors: Mapping[str, Array]) -> list[str]:
    """The name with the least error, and after it those that the resamples cannot tell from it."""
    ranked = sorted(errors, key=lambda name: errors[name][0])
    return [name for name in ranked if not interval(errors[name] - errors[ranked[0]])[0] > 0]


@cache
def _counts(blocks: int) -> Array:
    """How often each block counts: once in the first row, and then as drawn."""
    as_run = np.ones((1, blocks))
    if blocks < FEWEST_DAYS:
        return as_run
    drawn = np.random.default_rng(0).multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES)
    return np.vstack([as_run, drawn])
