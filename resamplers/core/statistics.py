"""Statistics that skip NaN, for many series at once and without numpy's warnings."""

import numpy as np

from .task import Array


def ratio(above: Array, below: Array, empty: float = np.nan) -> Array:
    """`above / below`, and `empty` where `below` is not positive."""
    return np.divide(above, below, out=np.full(np.shape(above), empty, float), where=below > 0)


def known_mean(values: Array, axis: int) -> Array:
    """`np.nanmean`, with NaN where nothing is known."""
    return ratio(np.nansum(values, axis), (~np.isnan(values)).sum(axis))


def known_quantile(values: Array, share: float) -> Array:
    """`np.nanquantile` of each series in (series, steps). numpy's own loops over the series."""
    ordered = np.sort(values)  # NaN comes last
    rank = share * ((~np.isnan(values)).sum(1) - 1).clip(0)
    rows = np.arange(len(values))
    below, above = ordered[rows, rank.astype(int)], ordered[rows, np.ceil(rank).astype(int)]
    return below + (above - below) * (rank % 1)
