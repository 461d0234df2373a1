"""A method's fine values, made to agree with those that were observed. One rule for each kind."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.meters import count_on
from ..core.projection import SWING, swings
from ..core.task import Array
from ..core.totals import AGREEMENT, carry_over, keep_totals
from .frames import title
from .split import Split

MEMORY = 0.7  # of an interval: how long an error of the method takes to fade


@dataclass(frozen=True)
class Column:
    """One series of a split, with its observed values. Arrays have one entry a fine step."""

    split: Split
    row: int  # in the split's table
    known: Array  # NaN where nothing was observed
    plain: Array  # the method's own answer, whose range the result keeps
    bounds: Array
    causal: bool

    @property
    def given(self) -> Array:
        """The coarse values."""
        return self.split.table.values[self.row]

    @property
    def starts(self) -> Array:
        """The first fine step of each interval."""
        return self.split.counts.cumsum() - self.split.counts

    def fault(self, interval: int, finding: str) -> InputError:
        """The error for an interval whose observed values do not fit it."""
        table = self.split.table
        return InputError(
            f"{title(table.names[self.row])} is {self.given[interval]:.8g} at "
            f"{table.when(table.stamps[interval])}, and {finding}. Check the unit, kind and label "
            "of both, or correct one."
        )

    def check_bounds(self) -> None:
        """Refuse an observed value outside the bounds."""
        low, high = self.bounds
        outside = (self.known < low) | (self.known > high)
        if outside.any():
            at, split = int(outside.argmax()), self.split
            stamp = split.fine_edges[at + (split.columns.own_label == "end")]
            raise InputError(
                f"{title(split.table.names[self.row])} is {self.known[at]:g} in `observed` at "
                f"{split.table.when(stamp)}, outside the bounds ({low:g}, {high:g}). "
                "Widen the bounds, or clip the data first."
            )


def _intervals(column: Column, fine: Array) -> Array:
    """Means and totals: the steps that are not known share what is left of their interval."""
    split, known, bounds = column.split, column.known, column.bounds
    levels = column.given / split.counts if split.columns.kind == "sum" else column.given
    interval, unknown = np.repeat(np.arange(len(levels)), split.counts), np.isnan(known)

    # A standby draw elsewhere in the series may take an interval's rest a little past zero.
    lowest, highest = _range(column, levels, known)
    signed = ~swings(lowest, highest) & np.isinf(bounds).any()
    standby = np.where((lowest < 0) & (highest > 0), SWING * np.maximum(highest, -lowest), 0)
    low = np.where(signed & (highest >= -lowest), -standby, -np.inf).clip(*bounds)
    high = np.where(signed & (highest < -lowest), standby, np.inf).clip(*bounds)
    left = _left_over(column, levels, interval, low, high)

    free, result = unknown & ~np.isnan(left[interval]), known.copy()
    if not free.any():
        return result
    links = np.full(len(fine) - 1, np.exp(-1 / (MEMORY * split.factor)))
    if column.causal:  # nothing reaches back into an earlier interval
        links[(np.diff(interval) > 0) & unknown[:-1]] = 0
    values = carry_over(fine, known, np.where(free, interval, -1), left, links)
    floor, ceiling = _range(column, levels, known, column.plain)
    low = np.maximum(np.maximum(low, floor), np.where(signed & (left >= 0), 0, -np.inf))
    high = np.minimum(np.minimum(high, ceiling), np.where(signed & (left <= 0), 0, np.inf))
    owner = interval[free]
    result[free] = keep_totals(values, owner, left, (low[owner], high[owner]))
    return result


def _range(column: Column, levels: Array, *fine: Array) -> list[Array]:
    """For each interval, the lowest and the highest of all the values that it may know of."""
    ends = []
    for extreme in (np.fmin, np.fmax):
        own = extreme.reduce([levels, *(extreme.reduceat(each, column.starts) for each in fine)])
        so_far = extreme.accumulate(own)
        ends.append(so_far if column.causal else np.full(len(own), so_far[-1]))
    return ends


def _left_over(column: Column, levels: Array, interval: Array, low: Array, high: Array) -> Array:
    """The sum that each interval's unknown steps need. It must be possible within the limits."""
    counts, known = column.split.counts, np.nan_to_num(column.known)
    taken, open_steps = np.bincount(interval, known), np.bincount(interval, np.isnan(column.known))
    left = levels * counts - taken
    possible = (left / np.maximum(open_steps, 1)).clip(low, high) * open_steps
    sizes = np.bincount(interval, np.abs(known)) + np.abs(levels * counts)
    wrong = np.abs(left - possible) > AGREEMENT * sizes
    if wrong.any():
        at = int(wrong.argmax())
        amount = taken[at] / (1 if column.split.columns.kind == "sum" else counts[at])
        rest = f", which the others cannot make up for within ({low[at]:g}, {high[at]:g})"
        raise column.fault(
            at,
            f"{counts[at] - open_steps[at]:g} of its {counts[at]} parts in `observed` come to "
            f"{amount:.8g}{rest if open_steps[at] else ''}",
        )
    return np.where(np.abs(possible) > 1e-14 * sizes, possible, np.where(np.isnan(left), left, 0))


def _anchors(column: Column) -> Array:
    """The observed samples with the data's own, which they must not contradict."""
    anchors, given = column.known.copy(), column.given
    twice = anchors[column.starts]
    wrong = np.abs(twice - given) > AGREEMENT * np.abs(given)
    if wrong.any():
        raise column.fault(int(wrong.argmax()), f"{twice[wrong][0]:.8g} in `observed`")
    anchors[column.starts] = np.where(np.isnan(twice), given, twice)
    return anchors


def _samples(column: Column, fine: Array) -> Array:
    """The method's path, bent to pass through the observed samples too."""
    anchors = _anchors(column)
    at = np.flatnonzero(~np.isnan(anchors))
    bent = fine + np.interp(np.arange(len(fine)), at, np.nan_to_num(anchors - fine)[at])
    never_negative = np.fmin.accumulate(np.fmin(anchors, column.plain)) >= 0
    bent = np.where(never_negative, bent.clip(0), bent).clip(*column.bounds)
    return np.where(np.isnan(anchors), bent, anchors)


def _readings(column: Column, fine: Array) -> Array:
    """A meter: between any two readings, the method's use is scaled to what passed."""
    anchors = pd.Series(_anchors(column))
    before, after = anchors.ffill().to_numpy(), anchors.bfill().to_numpy()
    falls = (after[1:] < before[:-1]) & (np.diff(fine) >= 0)  # and not at a reset of the data's
    if falls.any():
        at = int(falls.argmax())
        interval = int(np.searchsorted(column.starts, at, "right")) - 1
        finding = f"with `observed` it then falls from {before[at]:.10g} to {after[at + 1]:.10g}"
        raise column.fault(interval, finding)
    steps = np.flatnonzero(~np.isnan(np.diff(fine) + before[:-1] + after[1:]))
    owner = anchors.notna().cumsum().to_numpy()[steps] - 1
    use = np.diff(fine)[steps]
    use = keep_totals(
        use,
        owner,
        np.diff(anchors.dropna()),
        (0, np.inf),
        use + 1e-12 * use.max(initial=0) + 1e-200,
    )
    return count_on(anchors.to_numpy(), steps, use)


KEEP_BY_KIND = {"mean": _intervals, "sum": _intervals, "instant": _samples, "cumulative": _readings}
