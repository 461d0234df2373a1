"""A series folded into rows of days, so that a column is one time of day."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.statistics import known_mean
from ..core.task import Array
from ..timeseries.clock import DAY_NS, nanoseconds, to_index
from ..timeseries.frames import Table


@dataclass(frozen=True)
class DayGrid:
    """Where each stamp lies in a grid (days, slots). A doubled hour shares its cells."""

    cells: Array
    slots: int
    first_weekday: int = 0  # of row 0; Monday is 0

    @classmethod
    def clocks(cls, table: Table) -> list[DayGrid]:
        """The table on the local clock, which people follow, and on the sun's, if that differs."""
        size, step = len(table.stamps), table.step
        wall = nanoseconds(to_index(table.stamps, table.zone).tz_localize(None))
        first_weekday = int(wall.min() // DAY_NS + 3) % 7  # 1970 began on a Thursday
        slots = DAY_NS // step.ns
        if slots <= 1:
            return [cls(np.arange(size), 1, first_weekday)]
        if size <= slots:  # no time of day comes twice
            return [cls(np.arange(size), size, first_weekday)]
        steady = table.stamps + (wall[0] - table.stamps[0])
        since = np.stack([wall, steady]) - wall.min() // DAY_NS * DAY_NS
        local, solar = since // DAY_NS * slots + since % DAY_NS // -(-DAY_NS // slots)
        clocks = [local] if (local == solar).all() else [local, solar]
        return [cls(cells, slots, first_weekday) for cells in clocks]

    @cached_property
    def count(self) -> int:
        """The number of days."""
        return int(self.cells.max()) // self.slots + 1

    def fold(self, values: Array) -> Array:
        """From (series, steps) to (series, days, slots), with NaN in cells that have no value."""
        sources, empty, shared = self._sources
        grid = values.take(sources, axis=1)
        grid[:, empty] = np.nan
        if len(shared):  # of two steps in a cell, a missing one must not hide a known one
            rows, known = np.nonzero(~np.isnan(values[:, shared]))
            grid[rows, self.cells[shared[known]]] = values[rows, shared[known]]
        return grid.reshape(len(values), -1, self.slots)

    def unfold(self, grid: Array) -> Array:
        """From (..., days, slots) to (..., steps)."""
        return grid.reshape(*grid.shape[:-2], -1).take(self.cells, axis=-1)

    @cached_property
    def _sources(self) -> tuple[Array, Array, Array]:
        """A step for each cell, the cells without any, and the steps that share a cell."""
        counts = np.bincount(self.cells, minlength=self.count * self.slots)
        sources = np.zeros(len(counts), int)
        sources[self.cells] = np.arange(len(self.cells))
        return sources, np.flatnonzero(counts == 0), np.flatnonzero(counts[self.cells] > 1)


def best_clocks(clocks: list[DayGrid], values: Array) -> Array:
    """For each series, the clock on which the weeks around a clock change are most alike."""
    if len(clocks) == 1:
        return np.zeros(len(values), int)
    local, solar = clocks
    changes = np.flatnonzero(np.diff(local.cells - solar.cells))
    change_days = np.unique(local.cells[changes] // local.slots)

    def mismatch(days: DayGrid) -> Array:
        grid, total = days.fold(values), np.zeros(len(values))
        for day in change_days:
            before = known_mean(grid[:, max(day - 14, 0) : day], axis=1)
            after = known_mean(grid[:, day + 1 : day + 15], axis=1)
            total += np.nansum((after - before) ** 2, axis=1)
        return total

    return (mismatch(solar) < 0.999 * mismatch(local)).astype(int)
