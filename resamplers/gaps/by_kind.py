"""Gaps in the kinds that no method shapes: set-points, angles and charges."""

import numpy as np

from ..core.kinds import unwrap, wrap
from ..core.task import Array
from .runs import Runs, interpolate


def _held(values: Array, gaps: Runs) -> Array:
    """The value before each gap, or that after one at the start."""
    before, after = gaps.ends(values)
    return np.where(np.isnan(before), after, before)[gaps.run]


def _straight(values: Array, gaps: Runs) -> Array:
    return interpolate(values)[gaps.at]


def _short_way_round(values: Array, gaps: Runs) -> Array:
    known = ~np.isnan(values)
    unwrapped = values.copy()
    unwrapped[known] = unwrap(values[None, known])[0]
    return wrap(_straight(unwrapped, gaps), values[known].min())


# Each takes a series and its gaps, and gives a value for each of `gaps.at`.
FILL_BY_KIND = {
    "step": _held,
    "angle": _short_way_round,
    "stored": _straight,
    "stored-end": _straight,
}
