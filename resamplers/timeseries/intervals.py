"""One series as intervals of any length, and those cut at the edges of a regular step."""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.task import Array
from ..core.totals import AGREEMENT
from .frames import title


@dataclass(frozen=True)
class Intervals:
    """Intervals end to end. What lies between the given ones is an interval of NaN."""

    name: Hashable
    edges: Array  # ns
    levels: Array  # each interval's mean; for totals, per `unit_ns`
    zone: tzinfo | None

    @classmethod
    def of(
        cls,
        name: Hashable,
        starts: Array,
        ends: Array,
        values: Array,
        zone: tzinfo | None,
        unit_ns: int | None = None,
    ) -> Intervals:
        """From intervals in any order. With `unit_ns` the values are totals, and else means.

        An interval may lie within another, which then keeps what is left of its total.
        """
        levels = values if unit_ns is None else values * (unit_ns / (ends - starts))
        if np.array_equal(starts[1:], ends[:-1]):
            return cls(name, np.append(starts, ends[-1]), levels, zone)
        edges = np.unique(np.concatenate([starts, ends]))
        result = cls(name, edges, np.full(len(edges) - 1, np.nan), zone)
        first, stop = np.searchsorted(edges, starts), np.searchsorted(edges, ends)
        known = np.flatnonzero(~np.isnan(values))
        whole = known[stop[known] == first[known] + 1]
        whole = whole[np.unique(first[whole], return_index=True)[1]]
        result.levels[first[whole]] = levels[whole]
        overlapping = np.setdiff1d(known, whole)
        one_sign = not (np.fmin.reduce(levels) < 0 < np.fmax.reduce(levels))
        rows = np.full(len(edges) - 1, -1)  # which of the overlapping ones gave each level
        for row in overlapping[np.argsort((ends - starts)[overlapping], kind="stable")]:
            parts = slice(first[row], stop[row])
            in_unit = 1 if unit_ns is None else (ends[row] - starts[row]) / unit_ns
            others = np.unique(rows[parts][rows[parts] >= 0])
            crossing = others[(first[others] < first[row]) | (stop[others] > stop[row])]
            for other in crossing:
                if not np.isclose(levels[other], levels[row], AGREEMENT, 0):
                    raise result._disagreement(
                        parts, values[row], f"one that reaches beyond it is {values[other]:.8g}"
                    )
            rows[parts] = np.where(np.isnan(result.levels[parts]), row, rows[parts])
            result._share_rest(parts, levels[row], in_unit, one_sign)
        return result

    def _share_rest(self, parts: slice, level: float, in_unit: float, one_sign: bool) -> None:
        levels, lengths = self.levels[parts], self.lengths[parts]
        shares, unknown = lengths / lengths.sum(), np.isnan(levels)
        taken = np.nansum(levels * shares)
        exceeds = abs(taken) > abs(level) and one_sign
        agrees = abs(level - taken) <= AGREEMENT * np.nansum(np.abs(levels) * shares)
        if not agrees and (exceeds or not unknown.any()):
            found = f"those within it come to {taken * in_unit:.8g}"
            raise self._disagreement(parts, level * in_unit, found)
        if unknown.any():
            levels[unknown] = 0 if exceeds else (level - taken) / shares[unknown].sum()

    def _disagreement(self, parts: slice, value: float, found: str) -> InputError:
        start, end = (self.when(edge) for edge in self.edges[[parts.start, parts.stop]])
        return InputError(
            f"{title(self.name)} has intervals that overlap and disagree: that from {start} to "
            f"{end} is {value:.8g}, and {found}. Correct or drop one of them."
        )

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.edges)

    def when(self, stamp: int) -> pd.Timestamp:
        return pd.Timestamp(stamp, tz=self.zone)

    def cut(self, grid: Array) -> Pieces:
        """Cut at the edges `grid`, which span these intervals."""
        at = np.searchsorted(self.edges, grid)
        new = self.edges.take(at, mode="clip") != grid
        # A piece before the first interval or after the last has the owner -1, and is NaN.
        counts = np.bincount(at[new], minlength=len(self.edges) + 1) + 1
        counts[[0, -1]] -= 1
        levels = np.repeat(np.concatenate([[np.nan], self.levels, [np.nan]]), counts)
        edges = np.insert(self.edges, at[new], grid[new])
        return Pieces(edges, levels, counts, at + new.cumsum() - new)


@dataclass(frozen=True)
class Pieces:
    """Each lies within one interval and one cell of a grid."""

    edges: Array
    levels: Array  # those of their intervals, until they are shaped
    counts: Array  # how many lie before the intervals, in each of them, and after them
    cuts: Array  # the grid's edges, as positions in `edges`

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.edges)

    def of_intervals(self, values: Array, outside: object = False) -> Array:
        """Each piece's entry in `values`, which has one for each interval."""
        return np.repeat(np.concatenate([[outside], values, [outside]]), self.counts)

    def means(self, levels: Array | None = None) -> Array:
        """The mean of each cell; NaN unless all of it is known."""
        levels, firsts = self.levels if levels is None else levels, self.cuts[:-1]
        means = np.add.reduceat(levels * self.lengths, firsts) / np.diff(self.edges[self.cuts])
        return np.where(np.diff(self.cuts) == 1, levels[firsts], means)  # no rounding for those
