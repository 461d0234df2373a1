"""How a table's intervals divide into finer ones, on a clock whose days and months vary."""

from dataclasses import dataclass
from functools import cached_property
from math import gcd

import numpy as np

from ..core.contract import Rules, outside_bounds
from ..core.errors import InputError
from ..core.kinds import INTERPOLATED, SAMPLED, wrap
from ..core.task import Array, Task
from .clock import DAY_NS, MAX_FACTOR, Step, check_size
from .columns import Columns, check_meters
from .frames import Table, title
from .regrid import rebin, restep


@dataclass(frozen=True)
class Split:
    """Every interval is split into `factor` parts, and then fitted to its true count of steps."""

    table: Table
    columns: Columns
    step: Step  # the fine one: the greatest that divides both the table's and the wanted step
    coarse_edges: Array
    fine_edges: Array
    counts: Array  # fine steps in each interval
    factor: int

    @classmethod
    def of(cls, table: Table, columns: Columns, to: Step) -> Split:
        check_meters(table, columns)
        step = _common_step(table.step, to)
        edges = table.edges(columns.own_label)
        first, last = int(edges[0]), int(edges[-1])
        check_size(len(table.values) * ((last - first) // step.ns), f"the result at {step}")
        factor = table.step.ns // step.ns
        if factor > MAX_FACTOR:
            raise InputError(
                f"Going from {table.step} to {to} splits each value into {factor:,}, and the "
                f"limit is {MAX_FACTOR:,}. Check the step, or upsample in two stages."
            )
        fine_edges = edges if step == table.step else step.cover(first, last, table.zone)
        if table.step.fixed:
            counts = np.full(len(edges) - 1, factor)
            return cls(table, columns, step, edges, fine_edges, counts, factor)
        cuts = (edges - first) // step.ns if step.fixed else np.searchsorted(fine_edges, edges)
        if (fine_edges[cuts] != edges).any():
            raise InputError(
                f"A step of {to} does not divide the days on which the clocks change. "
                "Choose one that divides an hour, or work in UTC."
            )
        return cls(table, columns, step, edges, fine_edges, np.diff(cuts), factor)

    @cached_property
    def even(self) -> bool:
        return bool((self.counts == self.factor).all())

    def task(self) -> Task:
        """The job for its columns. Totals are scaled to the usual length."""
        table, kind, rows = self.table, self.columns.kind, self.columns.rows
        values = table.values if len(rows) == len(table.values) else table.values[rows]
        if kind == "sum" and not self.even:
            values = values * (self.factor / self.counts)
        return Task(
            values,
            self.factor,
            table.step.seconds,
            range(values.shape[1]),
            instant=kind in INTERPOLATED,
            first=int(self.coarse_edges[0]) // table.step.ns,
            offset_s=int(self.coarse_edges[0]) % table.step.ns / 1e9,
            edges_s=None if table.step.fixed else self.coarse_edges / 1e9,
        )

    def check_bounds(self, rules: Rules) -> None:
        """Refuse a value that leaves no way to keep the bounds."""
        if np.isinf(rules.bounds).all():
            return
        table, rows = self.table, self.columns.rows
        values = table.values[rows]
        outside = outside_bounds(values, self.counts, rules)
        if outside.any():
            row, column = np.argwhere(outside)[0]
            low, high = rules.bounds[row]
            each = f" for each {self.step}" if rules.kind == "sum" else ""
            raise InputError(
                f"{title(table.names[rows[row]])} is {values[row, column]:g} at "
                f"{table.when(table.stamps[column])}, outside the bounds ({low:g}, {high:g})"
                f"{each}. Widen the bounds, or clip the data first."
            )

    def flatten(self, fine: Array) -> tuple[Array, Array]:
        """From (series, intervals, factor) to (series, fine steps), with their edges or stamps."""
        in_line = self.even or fine.ndim == 2  # with `observed`, they come flattened
        flat = fine.reshape(len(fine), -1) if in_line else self._fitted_to_counts(fine)
        if self.columns.kind not in SAMPLED:
            return flat, self.fine_edges
        kept = len(self.fine_edges) - self.counts[-1]  # nothing is known after the last sample
        return flat[:, :kept], self.fine_edges[:kept]

    def _fitted_to_counts(self, fine: Array) -> Array:
        kind = self.columns.kind
        flat = np.empty((len(fine), self.counts.sum()))
        ends = np.roll(fine[..., 0], -1, axis=1)
        for count, which, cells in self._by_count():
            parts = fine[:, which]
            if kind == "angle":
                turned = _restep_angles(parts, ends[:, which], count)
                flat[:, cells] = wrap(turned, np.fmin.reduce(fine, (1, 2), keepdims=True))
            elif kind in SAMPLED:
                flat[:, cells] = restep(parts, ends[:, which], count)
            elif kind == "stored-end":  # a straight line, read backwards from its known end
                start = 2 * parts[..., 0] - parts[..., 1]
                flat[:, cells] = restep(parts[..., ::-1], start, count)[..., ::-1]
            else:
                flat[:, cells] = rebin(parts, count)
        return flat

    def gather(self, fine: Table, label: str, what: str) -> Array:
        """Fine data of any span, cut to (series, intervals, factor); NaN where it has no values."""
        return self.fold(self.lay(fine, label, what))

    def lay(self, fine: Table, label: str, what: str) -> Array:
        """Fine data of any span, cut to (series, fine steps); NaN where it has no values."""
        if (fine.zone is None) != (self.table.zone is None):
            raise InputError(
                f"Only one of the data and `{what}` has a time zone. Use tz_localize on the other."
            )
        starts = fine.edges(label)[:-1]
        rows = np.searchsorted(starts, self.fine_edges[:-1]).clip(max=len(starts) - 1)
        found = starts[rows] == self.fine_edges[:-1]
        if not found.any():
            raise InputError(
                f"`{what}` ({fine.when(starts[0])} to {fine.when(starts[-1])}) shares no stamp "
                f"with the data ({self.table.when(self.coarse_edges[0])} to "
                f"{self.table.when(self.coarse_edges[-1])}). Check its span, clock and zone."
            )
        return np.where(found, fine.values[:, rows], np.nan)

    def fold(self, flat: Array) -> Array:
        """From (series, fine steps) to (series, intervals, factor)."""
        parts = np.empty((len(flat), len(self.counts), self.factor))
        for _, which, cells in self._by_count():
            parts[:, which] = rebin(flat[:, cells], self.factor)
        return parts

    def _by_count(self) -> list[tuple[int, Array, Array]]:
        """For each length of interval: its count, those intervals, and their fine positions."""
        starts = self.counts.cumsum() - self.counts
        lengths = {int(n): np.flatnonzero(self.counts == n) for n in np.unique(self.counts)}
        return [(n, which, starts[which, None] + np.arange(n)) for n, which in lengths.items()]


def _common_step(step: Step, to: Step) -> Step:
    if step.months and to.months:
        months = gcd(step.months, to.months)
        return Step(months * 30 * DAY_NS, months=months)
    ns = gcd(*(DAY_NS if each.months else each.ns for each in (step, to)))
    return Step(ns) if step.fixed or to.fixed else Step(ns, days=ns // DAY_NS)


def _restep_angles(samples: Array, end: Array, parts: int) -> Array:
    path = np.unwrap(np.concatenate([samples, end[..., None]], axis=-1), period=360)
    return restep(path[..., :-1], path[..., -1], parts)
