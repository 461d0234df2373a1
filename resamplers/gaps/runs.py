"""Stretches of consecutive steps, and how a fill is joined to their ends."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..core.task import Array


@dataclass(frozen=True)
class Runs:
    """Stretches `start:stop` of an array (series, steps) or (steps,), in order."""

    start: Array
    stop: Array
    row: Array  # the series that each lies in
    shape: tuple[int, ...]

    @classmethod
    def of(cls, mask: Array) -> Runs:
        """The stretches in which `mask` is True."""
        edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
        rows, edges = np.divmod(edges, mask.shape[-1] + 1)
        return cls(edges[::2], edges[1::2], rows[::2], mask.shape)

    def __len__(self) -> int:
        return len(self.start)

    def select(self, which: Array | slice) -> Runs:
        return Runs(self.start[which], self.stop[which], self.row[which], self.shape)

    def of_series(self, chosen: Array) -> Runs:
        """The runs of the series where `chosen` is True, as if there were no other series."""
        runs, new_rows = self.select(chosen[self.row]), chosen.cumsum() - 1
        return replace(runs, row=new_rows[runs.row], shape=(int(chosen.sum()), self.size))

    def widened(self, before: Array | int, after: Array | int) -> Runs:
        """The runs with more steps on each side. They may then reach past the series' ends."""
        return replace(self, start=self.start - before, stop=self.stop + after)

    @property
    def size(self) -> int:
        """The number of steps in a series."""
        return self.shape[-1]

    @cached_property
    def length(self) -> Array:
        return self.stop - self.start

    @cached_property
    def run(self) -> Array:
        """For each step inside a run, the number of that run."""
        return np.repeat(np.arange(len(self)), self.length)

    @cached_property
    def step(self) -> Array:
        """For each step inside a run, its position in its series."""
        return np.arange(len(self.run)) + (self.stop - self.length.cumsum())[self.run]

    @cached_property
    def series(self) -> Array:
        """For each step inside a run, the number of its series."""
        return self.row[self.run]

    @cached_property
    def at(self) -> Array:
        """For each step inside a run, its position in the flattened array, for `take` and `put`."""
        return self.series * self.size + self.step

    @cached_property
    def distances(self) -> Array:
        """(2, steps): how far the value before and the one after its run are; inf if absent."""
        before = np.where(self.start > 0, self.start - 1, -np.inf)
        after = np.where(self.stop < self.size, self.stop, np.inf)
        return np.stack([self.step - before[self.run], after[self.run] - self.step])

    def mask(self) -> Array:
        inside = np.zeros(self.shape, bool)
        inside.put(self.at, True)
        return inside

    def count(self, which: Array | None = None) -> Array:
        """For each series, how many runs it has; with `which`, how many of those."""
        return np.bincount(self.row if which is None else self.row[which], minlength=self.shape[0])

    def total(self, values: Array) -> Array:
        """The sum of `values` over each run. What lies past either end counts as 0."""
        sums = np.cumulative_sum(values, axis=-1, include_initial=True)
        first = self.row * (self.size + 1)
        start, stop = (first + edge.clip(0, self.size) for edge in (self.start, self.stop))
        return sums.take(stop) - sums.take(start)

    def ends(self, values: Array) -> Array:
        """(2, runs): the value before and the one after each run; NaN past the series' ends."""
        sides = np.stack([self.start - 1, self.stop])
        found = values.take(self.row * self.size + sides, mode="clip")
        return np.where((sides >= 0) & (sides < self.size), found, np.nan)

    def line(self, values: Array) -> Array:
        """A straight line through each run, between its ends. A single end is held."""
        ends = self.ends(values)
        before, after = np.where(np.isnan(ends), ends[::-1], ends)
        slope = (after - before) / (self.length + 1)
        return slope[self.run] * (self.step - self.start[self.run] + 1) + before[self.run]

    def bridge(self, offsets: Array, memory_steps: float) -> Array:
        """Carry `offsets` (2, runs) from the ends into the runs, fading over `memory_steps`."""
        return (fading(self.distances, memory_steps) * np.nan_to_num(offsets)[:, self.run]).sum(0)


def fading(distances: Array, memory_steps: float) -> Array:
    """The weights of two ends at `distances`: the mean of an Ornstein-Uhlenbeck bridge.

    They are those of a straight line where the ends are close, and vanish far from both.
    """
    kept = np.exp(-distances / memory_steps)
    return kept * (1 - kept[::-1] ** 2) / (1 - kept.prod(0) ** 2)


def interpolate(values: Array) -> Array:
    """Straight lines through the gaps; the first and the last known value are held."""
    gaps, filled = Runs.of(np.isnan(values)), values.copy()
    filled.put(gaps.at, gaps.line(values))
    return filled


def slices(rows: Array, count: int) -> list[slice]:
    """For each of `count` series, the part of the sorted `rows` that names it."""
    edges = np.searchsorted(rows, np.arange(count + 1)).tolist()
    return [slice(start, stop) for start, stop in pairwise(edges)]
