"""One drawn series, brought to a roughness and a peak with each interval's mean kept."""

import numpy as np

from finestep.resamplers.core import Array, project

_RAISED_INTERVALS = 5  # a year's peak stands alone, so only the highest few move up with it


def reshaped(fine: Array, means: Array, roughness: float, floor: float, peak: float) -> Array:
    """`fine` (intervals, steps) with `roughness` times its detail, from `floor` up to `peak`.

    Its highest value becomes `peak`, as far as that interval's energy allows.
    """
    detail = roughness * (fine - means[:, None])
    rise = detail.max(1)
    tops = means + rise
    knee = np.sort(tops)[-_RAISED_INTERVALS:][0]
    if knee < tops.max() < peak:
        lift = (peak - tops.max()) * ((tops - knee) / (tops.max() - knee)).clip(0)
        # An interval that is flat but for rounding has no shape to stretch.
        shaped = rise > 1e-9 * np.abs(means)
        detail[shaped] *= (1 + lift[shaped] / rise[shaped])[:, None]
    limits = np.full(len(means), floor), np.full(len(means), peak)
    return project(means[:, None] + detail, means, *limits)
