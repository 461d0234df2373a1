"""Whether what is learnt on coarser copies of a series can hold for the series itself.

The thresholds were set on the validation data.
"""

import numpy as np

from ...core.task import Array


def unlike_noise(windows: Array) -> Array:
    """(windows, 1): 0 where means look like noise, as under a device that cycles about once a step.

    Coarser copies average such cycles away, and teach to flatten what should be sharpened.
    """
    return np.interp(_jaggedness(windows, 1), [1.5, 2.3], [1, 0])


def unlike_cycle(windows: Array) -> Array:
    """(windows, 1): 0 where samples repeat every 2 to 4 steps, as under a device that cycles.

    A coarser copy catches such a cycle at other phases, and teaches to bend the wrong way. In
    other series, noise included, samples that lie further apart differ at least as much.
    """
    changes = (windows[:, lag:] - windows[:, :-lag] for lag in range(1, 5))
    with np.errstate(invalid="ignore"):
        variogram = np.array([np.nansum(each**2, 1) / (~np.isnan(each)).sum(1) for each in changes])
        deepest_dip = np.fmin.reduce(variogram / np.fmax.accumulate(variogram), initial=1)
    return np.reshape(np.interp(deepest_dip, [0.4, 0.6], [0, 1]), (-1, 1))


def like_coarser_copy(values: Array) -> float:
    """0 where a copy at twice the step is far more jagged than the `values` (length,), up to 1.

    A morning's rise that is smooth in hours is a jump in the copy, which teaches to sharpen it.
    """
    own, coarser = (_jaggedness(values[None], lag).item() for lag in (1, 2))
    return float(np.interp(coarser / (own + 1e-12), [1.15, 1.4], [1, 0]))


def _jaggedness(windows: Array, lag: int) -> Array:
    """The power of second differences over that of first ones, in means of `lag` values.

    It is 3 in white noise, 2 in a random walk, and near 0 in a smooth curve.
    """
    means = np.lib.stride_tricks.sliding_window_view(windows, lag, axis=1).mean(-1)
    first = means[:, lag:] - means[:, :-lag]
    second = first[:, lag:] - first[:, :-lag]
    first_power, second_power = (np.nansum(each**2, 1, keepdims=True) for each in (first, second))
    return second_power / (first_power + 1e-12)
