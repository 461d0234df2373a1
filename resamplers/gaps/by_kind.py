"""Gaps in the kinds that no method shapes: set-points, angles and charges."""

import numpy as np

from ..core.kinds import unwrap, wrap
from ..core.task import Array
from .runs import Runs


def _held(values: Array, gaps: Runs) -> Array:
    """The value before each gap, or that after one at the start."""
    before, after = gaps.ends(values)
    return np.where(np.isnan(before), after, before)[gaps.run]


def _straight(values: Array, gaps: Runs) -> Array:
    return gaps.line(values)


def _short_way_round(values: Array, gaps: Runs) -> Array:
    unwrapped = values.copy()
    for row, known in enumerate(~np.isnan(values)):
        unwrapped[row, known] = unwrap(values[None, row, known])[0]
    return wrap(gaps.line(unwrapped), np.nanmin(values, axis=1)[gaps.series])


# Each takes values (series, steps) and their gaps, and gives a value for each of `gaps.at`.
FILL_BY_KIND = {
    "step": _held,
    "angle": _short_way_round,
    "stored": _straight,
    "stored-end": _straight,
}


def fill_by_kind(kind: str, values: Array, gaps: Runs) -> Array:
    """`values` (series, steps) with `gaps` filled in the way of their kind."""
    filled = values.copy()
    filled.put(gaps.at, FILL_BY_KIND[kind](values, gaps))
    return filled
