"""Linear methods: each fine value is a weighted sum of the coarse values around it."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ..core.projection import add_to_parts
from ..core.task import Array, Task

# (neighbours before, neighbours after, factor, instant) -> weights (before + 1 + after, factor).
# Each column sums to 1.
Stencil = Callable[[int, int, int, bool], Array]
Kernel = Callable[[Array], Array]

_VALUES_PER_ROW = 48  # of the matrix product; with fewer, copying its input takes most of the time


def apply_stencil(task: Task, stencil: Stencil, width: int) -> Array:
    """Apply `stencil` to up to `width` neighbours on each side, stopping at gaps and ends."""
    count, ahead = len(task.wanted), task.reach(width)
    centre, around = task.present, task.around(width, ahead)
    # Working on changes keeps a constant exactly constant.
    changes = around[:, 1:] - around[:, :-1]
    missing = np.isnan(changes)
    changes[missing] = 0
    weights = _on_changes(stencil(width, ahead, task.factor, task.instant), width)
    fine = add_to_parts(moving_sums(changes, weights), centre)

    # Near a gap or an end, an interval has fewer neighbours, and so another stencil.
    near_gap = _any_in_window(missing, width + ahead) & ~np.isnan(centre)
    series, intervals = np.divmod(np.flatnonzero(near_gap), count)
    if len(series):
        windows = around[series[:, None], intervals[:, None] + np.arange(width + 1 + ahead)]
        fine[series, intervals] = _with_fewer_neighbours(windows, width, stencil, task)
    return fine


def _on_changes(weights: Array, before: int) -> Array:
    """The weights that the changes between neighbours have in a departure from the centre."""
    earlier, later = weights[:before], weights[:before:-1]
    return np.concatenate([-earlier.cumsum(0), later.cumsum(0)[::-1]])


def moving_sums(values: Array, weights: Array) -> Array:
    """(series, windows, factor): each window of `values` times `weights` (window, factor).

    Neighbouring windows overlap, so a group of them is one row against a band matrix.
    """
    length, factor = weights.shape
    count = values.shape[1] - length + 1
    group = max(1, min(_VALUES_PER_ROW // factor, count // _VALUES_PER_ROW))
    band = np.zeros((group + length - 1, group, factor))
    shifts = np.arange(group)[:, None]
    band[shifts + np.arange(length), shifts] = weights
    groups = -(-count // group)
    padded = np.zeros((len(values), groups * group + length - 1))
    padded[:, : values.shape[1]] = values
    by_series, by_value = padded.strides
    rows = as_strided(
        padded, (len(values), groups, len(band)), (by_series, group * by_value, by_value)
    )
    sums = np.ascontiguousarray(rows).reshape(-1, len(band)) @ band.reshape(len(band), -1)
    return np.ascontiguousarray(sums.reshape(len(values), -1, factor)[:, :count])


def _any_in_window(flags: Array, length: int) -> Array:
    """Whether any of `length` flags is set, from each place on. Each round doubles the reach."""
    reach = 1
    while shift := min(reach, length - reach):
        flags = flags[:, shift:] | flags[:, :-shift]
        reach += shift
    return flags


def _with_fewer_neighbours(windows: Array, width: int, stencil: Stencil, task: Task) -> Array:
    """The fine values of the middle of each window, from its neighbours up to the nearest NaN."""
    known = ~np.isnan(windows)
    before = np.logical_and.accumulate(known[:, width::-1], axis=1).sum(1) - 1
    after = np.logical_and.accumulate(known[:, width:], axis=1).sum(1) - 1
    # Sorted by their stencil, the windows that share one are a slice.
    shapes = before * (width + 1) + after
    order = shapes.argsort()
    centre = windows[:, width, None]
    offsets, departures = (windows - centre)[order], np.empty((len(windows), task.factor))
    start = 0
    for shape, same in Counter(shapes[order].tolist()).items():
        left, right = divmod(shape, width + 1)
        rows = slice(start, start + same)
        weights = stencil(left, right, task.factor, task.instant)
        offsets[rows, width - left : width + 1 + right].dot(weights, out=departures[rows])
        start += same
    return centre + departures[order.argsort()]


def krige_samples(kernel: Kernel, known: Array, wanted: Array, trend: bool = False) -> Array:
    """Best linear weights for values at `wanted` from samples at `known`."""
    orders = np.arange(2 if trend and len(known) > 1 else 1)
    return _solve(
        kernel(np.abs(known[:, None] - known)),
        kernel(np.abs(known[:, None] - wanted)),
        known[:, None] ** orders,
        wanted[:, None] ** orders,
    )


def krige_means(twice_integrated: Kernel, known: Array, wanted: Array) -> Array:
    """Best linear weights for the means between the edges `wanted` from those between `known`."""

    def covariance(rows: Array, columns: Array) -> Array:
        corners = twice_integrated(np.abs(rows[:, None] - columns))
        areas = np.outer(np.diff(rows), np.diff(columns))
        return -np.diff(np.diff(corners, axis=0), axis=1) / areas

    return _solve(
        covariance(known, known),
        covariance(known, wanted),
        np.ones((len(known) - 1, 1)),
        np.ones((len(wanted) - 1, 1)),
    )


def _solve(among: Array, towards: Array, drift: Array, drift_wanted: Array) -> Array:
    system = np.block([[among, drift], [drift.T, np.zeros((drift.shape[1],) * 2)]])
    return np.linalg.solve(system, np.vstack([towards, drift_wanted.T]))[: len(among)]
