"""Energy and bounds: what each interval's fine values may be, and the nearest ones that are."""

from typing import Literal

import numpy as np

from .task import Array

SWING = 0.01  # of the peak, on each side, before a series counts as one of both signs
_FEW_PARTS = 15


def swings(lowest: Array, highest: Array) -> Array:
    """Whether a series with these extremes clearly goes both ways."""
    threshold = SWING * np.maximum(highest, -lowest)
    return (highest > threshold) & (lowest < -threshold)


def sign_limits(start: Array, end: Array, applies: Array | bool = True) -> tuple[Array, Array]:
    """Limits that keep an interval on the side of zero where both its `start` and `end` are."""
    low = np.where(applies & (np.fmin(start, end) >= 0), 0.0, -np.inf)
    high = np.where(applies & (np.fmax(start, end) <= 0), 0.0, np.inf)
    return low, high


def beyond(means: Array, low: Array | float, high: Array | float) -> Array:
    """Where a mean lies outside the limits. One of values at a limit may round past it."""
    slack = 1e-12 * np.abs(means)
    return (means + slack < low) | (means - slack > high)


def project(fine: Array, means: Array, low: Array, high: Array) -> Array:
    """Move each row of `fine` the least distance to its mean, within its limits. In place."""
    shift = means - row_means(fine)
    shift[np.abs(shift) <= 1e-14 * np.abs(means)] = 0  # so that an exact zero stays one
    if shifted := shift.any():
        add_to_parts(fine, shift)
    if (pinned := np.flatnonzero((means <= low) | (means >= high))).size:
        fine[pinned] = means[pinned, None]
    order = _quickest_order(fine.shape[1])
    outside = np.less(fine.T, low, order=order) | np.greater(fine.T, high, order=order)
    if (rows := np.flatnonzero(outside.any(0))).size:
        fine[rows] = _water_fill(fine[rows], means[rows], low[rows, None], high[rows, None])
    if shifted or rows.size:
        _undo_rounding(fine, means, low, high)
    return fine


def _undo_rounding(fine: Array, means: Array, low: Array, high: Array) -> None:
    """Next to a far larger neighbour, rounding alone can be more than 1e-9 of an interval."""
    rows = np.flatnonzero(np.abs(row_means(fine) - means) > 1e-11 * np.abs(means))
    rows = rows[(low[rows] >= 0) | (high[rows] <= 0)]
    if rows.size:
        shares = np.abs(fine[rows]) + np.finfo(float).tiny
        rescaled = shares / row_means(shares)[:, None] * means[rows, None]
        fine[rows] = rescaled.clip(low[rows, None], high[rows, None])


def add_to_parts(fine: Array, values: Array) -> Array:
    """Add each interval's value to all its parts, which are the last axis of `fine`. In place."""
    by_part = fine.transpose(-1, *range(fine.ndim - 1))
    np.add(by_part, values, out=by_part, order=_quickest_order(len(by_part)))
    return fine


def _quickest_order(parts: int) -> Literal["C", "K"]:
    """numpy is slow along a short axis, so with few parts it is told to go part by part."""
    return "C" if parts <= _FEW_PARTS else "K"


def row_means(values: Array) -> Array:
    """The mean over a short last axis; a matrix product is several times faster than `mean`."""
    return values @ np.ones(values.shape[-1]) / values.shape[-1]


def _water_fill(fine: Array, means: Array, low: Array, high: Array) -> Array:
    """Variable fixing (Bitran and Hax 1981): each round settles the worse side for good."""
    free = np.ones(fine.shape, bool)
    for _ in range(fine.shape[1]):
        clipped = fine.clip(low, high)
        excess = row_means(clipped - fine)[:, None]
        settled = np.where(excess > 0, fine < low, fine > high)
        if not settled.any():
            break
        free &= ~settled
        fine = np.where(settled, clipped, fine)
        share = np.maximum(row_means(free), 1 / fine.shape[1])
        fine += free * ((means - row_means(fine)) / share)[:, None]
    # On one side of zero, not even rounding may make a part larger than the whole.
    whole = fine.shape[1] * means[:, None]
    return fine.clip(
        np.where(high <= 0, np.maximum(low, whole), low),
        np.where(low >= 0, np.minimum(high, whole), high),
    )
