"""Moving values between grids by plain averaging."""

from datetime import tzinfo

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.kinds import SAMPLED
from ..core.task import Array
from .clock import Step


def rebin(fine: Array, parts: int) -> Array:
    """The last axis as `parts` equal parts, each the mean of what it overlaps."""
    given = fine.shape[-1]
    if given % parts == 0:
        return fine.reshape(*fine.shape[:-1], parts, -1).mean(-1)
    edges = np.union1d(np.arange(given + 1) * parts, np.arange(parts + 1) * given)
    pieces = fine[..., edges[:-1] // parts] * (np.diff(edges) / given)
    return np.add.reduceat(pieces, np.searchsorted(edges, np.arange(parts) * given), axis=-1)


def restep(samples: Array, end: Array, parts: int) -> Array:
    """Samples that run up to `end`, read off at `parts` equal steps instead."""
    path = np.concatenate([samples, end[..., None]], axis=-1)
    whole, share = np.divmod(np.arange(parts) * samples.shape[-1] / parts, 1)
    left, right = path[..., whole.astype(int)], path[..., whole.astype(int) + 1]
    return np.where(share == 0, left, left + share * (right - left))


def clock_edges(first: int, last: int, to: Step, zone: tzinfo | None, whole_ns: int = 1) -> Array:
    """Edges of the step `to` from `first` to `last`, counted from local midnight or new year.

    Intervals of `whole_ns` that are off the clock (hh:11) cannot be split, and keep their offset.
    """
    wall = pd.Timestamp(first, tz=zone).tz_localize(None).normalize()
    if to.months:
        wall = wall.replace(day=1, month=1 + (wall.month - 1) // to.months * to.months)
    origin = wall.tz_localize(zone, ambiguous=True, nonexistent="shift_forward").value
    origin += (first - origin) % whole_ns
    if to.fixed:
        origin += (first - origin) // to.ns * to.ns
    return to.cover(origin, last, zone)


def coarsen(
    values: Array, edges: Array, step: Step, to: Step, zone: tzinfo | None, kind: str
) -> tuple[Array, Array]:
    """The edges at the step `to` that carry a result, and that (series, intervals or samples).

    An interval that is not wholly known is NaN.
    """
    wanted = clock_edges(int(edges[0]), int(edges[-1]), to, zone, step.ns if step.fixed else 1)
    if step.fixed and to.fixed and kind not in (*SAMPLED, "stored-end"):
        return wanted, _in_equal_groups(values, edges, wanted, to.ns // step.ns, kind)
    inside = (wanted >= edges[0]) & (wanted <= edges[-1])
    cuts = np.searchsorted(edges, wanted[inside])
    if (edges[cuts] != wanted[inside]).any():
        raise InputError(
            "The new intervals do not start where the data's intervals do, as when a clock change "
            "falls inside one. Upsample to a step that divides both first, or work in UTC."
        )
    if kind in SAMPLED:
        return wanted[inside], values[:, cuts]
    result = np.full((len(values), len(wanted) - 1), np.nan)
    if kind == "stored-end":  # the charge at an interval's end is that of its last part
        result[:, inside[1:] & (wanted[1:] > edges[0])] = values[:, cuts[cuts > 0] - 1]
    elif len(cuts) > 1:
        whole = values[:, : cuts[-1]]
        lengths = np.diff(edges[: cuts[-1] + 1])
        weights = np.ones(len(lengths)) if kind == "sum" else lengths / lengths[0]
        totals = np.add.reduceat(whole if (weights == 1).all() else whole * weights, cuts[:-1], 1)
        sizes = 1 if kind == "sum" else np.add.reduceat(weights, cuts[:-1])
        result[:, inside[:-1] & inside[1:]] = totals / sizes
    return wanted, result


def _in_equal_groups(values: Array, edges: Array, wanted: Array, size: int, kind: str) -> Array:
    """`coarsen` where every interval has `size` values, which is several times faster."""
    result = np.full((len(values), len(wanted) - 1), np.nan)
    skipped = int(wanted[0] < edges[0])
    whole = values[:, np.searchsorted(edges, wanted[skipped]) :]
    count = whole.shape[1] // size
    groups = whole[:, : count * size].reshape(len(values), count, size)
    result[:, skipped : skipped + count] = groups @ np.ones(size) / (1 if kind == "sum" else size)
    return result
