"""Intervals of several lengths on a regular step: short ones are joined, and long ones shaped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.projection import beyond, sign_limits, swings
from ..core.task import Array
from ..core.totals import keep_totals
from ..timeseries.clock import DAY_NS, MAX_FACTOR, Step, nanoseconds, to_index
from ..timeseries.frames import title
from ..timeseries.intervals import Intervals, Pieces
from ..timeseries.regrid import clock_edges
from ..timeseries.spacing import calendar_step
from .fill_gaps import fill_gaps
from .upsample import upsample

LONGER = 1.05  # than the new step, to have a shape; a day of 25 hours is still a day
LONG_NS = DAY_NS // 4  # from here on, the daily pattern says more than the neighbours do
PATTERN_NS = 2 * DAY_NS  # of shorter intervals, to show that pattern
COMMON = 0.05  # the share of the long intervals' time from which a length is a step of its own
MOSTLY = 0.25  # the share of a log's time in long intervals, below which they are just held


@dataclass(frozen=True)
class Shaping:
    """The new step, and how intervals that are longer get their shape."""

    to: Step
    bounds: Array  # (2,)
    options: dict[str, Any]  # for `upsample`, with guides that are stamped at their starts


def shaped_pieces(intervals: Intervals, shaping: Shaping) -> Pieces:
    """The intervals, cut at the grid. Each keeps its mean, and the long ones have a shape."""
    _check_bounds(intervals, shaping.bounds)
    grid = clock_edges(
        int(intervals.edges[0]), int(intervals.edges[-1]), shaping.to, intervals.zone
    )
    pieces = intervals.cut(grid)
    coarse = (intervals.lengths > LONGER * shaping.to.ns) & ~np.isnan(intervals.levels)
    if shaping.options["method"] == "hold" or not coarse.any():
        return pieces
    long = coarse & (intervals.lengths >= LONG_NS)
    by_pattern = (
        shaping.options["method"] in ("auto", "realistic")
        and shaping.options["location"] is None
        and shaping.to.ns < LONG_NS
        and intervals.lengths[~long & ~np.isnan(intervals.levels)].sum() >= PATTERN_NS
    )
    levels = pieces.levels.copy()
    fine = pieces.means(np.where(pieces.of_intervals(coarse), np.nan, levels))
    for step, members in _by_step(intervals, coarse & ~(long & by_pattern), shaping.to):
        guess = _upsampled(intervals, step, members, grid, fine, shaping)
        _adopt(guess, members, intervals, pieces, levels, shaping)
    if by_pattern and long.any():
        known = pieces.means(np.where(pieces.of_intervals(long), np.nan, levels))
        if not np.isnan(known).all():
            _adopt(
                _filled(known, grid, intervals, shaping), long, intervals, pieces, levels, shaping
            )
    return replace(pieces, levels=levels)


def _by_step(intervals: Intervals, chosen: Array, to: Step) -> Iterator[tuple[Step, Array]]:
    """The steps at which a method sees the `chosen` intervals, each with its intervals."""
    lengths, rest = intervals.lengths, chosen.copy()
    whole = lengths[chosen].sum()
    hours = np.round(lengths[chosen] / (DAY_NS // 24))
    days = np.where(abs((hours + 12) % 24 - 12) <= 1, np.round(hours / 24), 0).astype(np.int64)
    keys = np.zeros(len(lengths), np.int64)
    keys[chosen] = np.where(
        days > 0, np.where(abs(days - 30) <= 2, 30, days) * DAY_NS, lengths[chosen]
    )
    values, counts = np.unique(keys[chosen], return_counts=True)
    for key in values[(counts > 1) & (values * counts >= COMMON * whole)]:
        members = keys == key
        rest &= ~members
        yield calendar_step(intervals.when(intervals.edges[members.argmax()]), key), members
    rest &= lengths >= 2 * to.ns
    if not to.months and lengths[rest].sum() > MOSTLY * lengths.sum():
        factor = min(int(np.median(lengths[rest]) // to.ns), MAX_FACTOR)
        yield Step(factor * to.ns, to.days * factor), rest


def _upsampled(
    intervals: Intervals, step: Step, members: Array, grid: Array, fine: Array, shaping: Shaping
) -> Intervals:
    """The method's guess, from all the intervals as a series at `step`."""
    zone, to = intervals.zone, shaping.to
    origin = int(intervals.edges[members.argmax()])
    if step.ns != intervals.lengths[members.argmax()] and step.fixed == to.fixed:
        origin = int(grid[0])  # they keep no step of their own
    earlier = 2 + (origin - int(intervals.edges[0])) // (step.ns * 9 // 10)
    first = int(step.stamps(origin, -earlier, 1 - earlier, zone)[0])
    edges = step.cover(first, int(intervals.edges[-1]), zone)
    coarse = pd.Series(
        intervals.cut(edges).means(), to_index(edges[:-1], zone), name=intervals.name
    )
    within = edges[(edges >= grid[0]) & (edges <= grid[-1])]
    aligned = np.array_equal(grid[np.searchsorted(grid, within)], within)
    observed = None
    if aligned and not np.isnan(fine).all() and (not step.fixed or step.ns % to.ns == 0):
        observed = pd.Series(fine, to_index(grid[:-1], zone))
    options: dict[str, Any] = shaping.options | {"bounds": tuple(shaping.bounds), "step": str(step)}
    if not aligned:
        options["guides"] = _moved(options["guides"], int(edges[0] - grid[0]) % to.ns, to)
    result = upsample(coarse, str(to), observed=observed, **options)
    starts = nanoseconds(result.index)
    ends = to.stamps(int(starts[-1]), 1, 2, zone)
    return Intervals(intervals.name, np.append(starts, ends), result.to_numpy(), zone)


def _moved(guides: Any, offset_ns: int, to: Step) -> Any:
    """Guides on the stamps of data that is off the clock, by less than half a step."""
    if guides is None or not to.fixed:
        return guides
    return guides.shift(freq=pd.Timedelta((offset_ns + to.ns // 2) % to.ns - to.ns // 2))


def _filled(known: Array, grid: Array, intervals: Intervals, shaping: Shaping) -> Intervals:
    """The guess of the gap method, from the cells that shorter intervals cover."""
    series = pd.Series(known, to_index(grid[:-1], intervals.zone), name=intervals.name)
    options = {name: shaping.options[name] for name in ("method", "guides", "seed")}
    guess = fill_gaps(series, max_gap=len(series), step=str(shaping.to), **options)
    return replace(intervals, edges=grid, levels=guess.to_numpy())


def _adopt(
    guess: Intervals,
    members: Array,
    intervals: Intervals,
    pieces: Pieces,
    levels: Array,
    shaping: Shaping,
) -> None:
    """Give the pieces of the `members` the guess's shape and their own total, in `levels`."""
    used = pieces.of_intervals(members)
    # Both rise already, and `np.union1d` would take a third of the whole call.
    edges = np.sort(np.append(pieces.edges, guess.edges[[0, -1]]), kind="stable")
    edges = edges[np.diff(edges, prepend=edges[0] - 1) > 0]
    first = np.searchsorted(edges, pieces.edges[:-1][used])
    held = pieces.levels[used]
    values = guess.cut(edges).means()[first]
    values = np.where(np.isnan(values), held, values)
    extremes = np.nanmin(intervals.levels), np.nanmax(intervals.levels)
    signed = np.isinf(shaping.bounds).any() & ~swings(*extremes)
    low, high = sign_limits(held, held, signed)
    limits = np.maximum(low, shaping.bounds[0]), np.minimum(high, shaping.bounds[1])
    # In proportion, so that a night stays dark.
    shares = np.abs(values) + 1e-12 * np.abs(held) + 1e-200 if signed else 1.0
    owner = pieces.of_intervals(np.arange(len(members)), -1)[used]
    totals = intervals.levels * (intervals.lengths / shaping.to.ns)
    widths = pieces.lengths[used] / shaping.to.ns
    levels[used] = keep_totals(values, owner, totals, limits, shares, widths)


def _check_bounds(intervals: Intervals, bounds: Array) -> None:
    if np.isinf(bounds).all():
        return
    outside = beyond(intervals.levels, *bounds)
    if outside.any():
        at = int(outside.argmax())
        raise InputError(
            f"{title(intervals.name)} comes to {intervals.levels[at]:g} for each new step from "
            f"{intervals.when(intervals.edges[at])} on, outside the bounds ({bounds[0]:g}, "
            f"{bounds[1]:g}). Widen the bounds, or clip the data first."
        )
