"""Stretches of consecutive steps, and how a fill is joined to their ends."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.task import Array


@dataclass(frozen=True)
class Runs:
    """Stretches `start:stop` of a series with `size` steps, in order."""

    start: Array
    stop: Array
    size: int

    @classmethod
    def of(cls, mask: Array) -> Runs:
        edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
        return cls(edges[::2], edges[1::2], len(mask))

    def __len__(self) -> int:
        return len(self.start)

    def select(self, which: Array | slice) -> Runs:
        return Runs(self.start[which], self.stop[which], self.size)

    @cached_property
    def length(self) -> Array:
        return self.stop - self.start

    @cached_property
    def run(self) -> Array:
        """For each step inside a run, the number of that run."""
        return np.repeat(np.arange(len(self)), self.length)

    @cached_property
    def at(self) -> Array:
        """For each step inside a run, its position in the series."""
        return np.arange(len(self.run)) + (self.stop - self.length.cumsum())[self.run]

    @cached_property
    def distances(self) -> Array:
        """(2, steps): how far the value before and the one after its run are; inf if absent."""
        before = np.where(self.start > 0, self.start - 1, -np.inf)
        after = np.where(self.stop < self.size, self.stop, np.inf)
        return np.stack([self.at - before[self.run], after[self.run] - self.at])

    def mask(self) -> Array:
        inside = np.zeros(self.size, bool)
        inside[self.at] = True
        return inside

    def total(self, values: Array) -> Array:
        """The sum of `values` over each run. What lies past either end counts as 0."""
        sums = np.concatenate([[0], np.cumsum(values)])
        return sums[self.stop.clip(0, self.size)] - sums[self.start.clip(0, self.size)]

    def ends(self, values: Array) -> Array:
        """(2, runs): the value before and the one after each run; NaN past the series' ends."""
        sides = np.stack([self.start - 1, self.stop])
        return np.where((sides >= 0) & (sides < self.size), values.take(sides, mode="clip"), np.nan)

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
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known])
