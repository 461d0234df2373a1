"""Linear methods: each fine value is a weighted sum of the coarse values around it."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.task import Array, Task

# (neighbours before, neighbours after, factor, instant) -> weights (before + 1 + after, factor).
# Each column sums to 1.
Stencil = Callable[[int, int, int, bool], Array]
Kernel = Callable[[Array], Array]


def apply_stencil(task: Task, stencil: Stencil, width: int) -> Array:
    """Apply `stencil` to up to `width` neighbours on each side, stopping at gaps and ends."""
    ahead = task.reach(width)
    centre = task.present
    around = task.around(width, ahead)
    # Differences from the centre keep a constant exactly constant.
    # Neighbour by neighbour in memory, the subtraction runs along whole series.
    neighbours = sliding_window_view(around, centre.shape[1], axis=1).swapaxes(0, 1)
    offsets = np.subtract(neighbours, centre, order="C").reshape(-1, centre.size).T
    fine = offsets @ stencil(width, ahead, task.factor, task.instant)

    short = np.flatnonzero(np.isnan(fine[:, 0]) & ~np.isnan(centre).ravel())
    known = ~np.isnan(offsets[short])
    before = np.logical_and.accumulate(known[:, width::-1], axis=1).sum(1) - 1
    after = np.logical_and.accumulate(known[:, width:], axis=1).sum(1) - 1
    shapes = before * (width + 1) + after
    for shape in set(shapes.tolist()):
        left, right = divmod(shape, width + 1)
        rows = short[shapes == shape]
        weights = stencil(left, right, task.factor, task.instant)
        fine[rows] = offsets[rows, width - left : width + 1 + right] @ weights
    fine = fine.reshape(*centre.shape, task.factor)
    fine += np.repeat(centre[..., None], task.factor, axis=2)
    return fine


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
