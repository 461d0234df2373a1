"""A series folded into rows of days, so that a column is one time of day."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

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

    @classmethod
    def best(cls, clocks: list[DayGrid], values: Array) -> DayGrid:
        """The clock on which the weeks before and after a clock change are most alike."""
        if len(clocks) == 1:
            return clocks[0]
        changes = np.flatnonzero(np.diff(clocks[0].cells - clocks[1].cells))
        rows = np.unique(clocks[0].cells[changes] // clocks[0].slots)

        def mismatch(days: DayGrid) -> float:
            grid = days.fold(values)
            before = np.stack([known_mean(grid[max(row - 14, 0) : row]) for row in rows])
            after = np.stack([known_mean(grid[row + 1 : row + 15]) for row in rows])
            return float(np.nansum((after - before) ** 2))

        return clocks[int(mismatch(clocks[1]) < 0.999 * mismatch(clocks[0]))]

    @cached_property
    def count(self) -> int:
        return int(self.cells.max()) // self.slots + 1

    def fold(self, values: Array) -> Array:
        grid = np.full(self.count * self.slots, np.nan)
        known = ~np.isnan(values)
        grid[self.cells[known]] = values[known]
        return grid.reshape(-1, self.slots)

    def unfold(self, grid: Array) -> Array:
        return grid.ravel()[self.cells]


def known_mean(values: Array, axis: int = 0) -> Array:
    """`np.nanmean` that gives NaN for nothing known, without a warning."""
    return ratio(np.nansum(values, axis), (~np.isnan(values)).sum(axis))


def ratio(above: Array, below: Array, empty: float = np.nan) -> Array:
    return np.divide(above, below, out=np.full(np.shape(above), empty, float), where=below > 0)
