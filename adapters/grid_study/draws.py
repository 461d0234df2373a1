"""The draws of a study: the task that solves one, and what is kept of them all."""

from dataclasses import dataclass

import numpy as np

from finestep.resamplers.core import Array

from .grid import Grid
from .sampler import Sampler
from .year import Solver, Year


@dataclass(frozen=True)
class SolveDraw:
    """Called with a draw's number, it gives that year and its `Solver.shares`."""

    grid: Grid
    sampler: Sampler
    seed: int
    show_progress: bool = False

    def __call__(self, number: int) -> tuple[Year, Array]:
        fine = self.sampler.draw(self.seed, number)
        step_h = self.sampler.step.total_seconds() / 3600
        solver = Solver(self.grid, step_h, fine.shape[1] * step_h)
        year = solver.year(fine, step_h, f"Draw {number + 1}" if self.show_progress else None)
        return year, solver.shares(year, fine, self.sampler.coarse)


class Draws:
    """Two numbers for each draw and watched figure. All else is summed up as it arrives."""

    def __init__(self, hourly: Year, count: int) -> None:
        self._hourly, self._added, self.count = hourly, 0, count
        self.worst, self.violation_h = np.full((2, count, len(hourly.worst)), np.nan)
        self.lowest_curve, self.highest_curve = np.full((2, *hourly.curve.shape), np.nan)
        self.mean_curve = np.zeros(hourly.curve.shape)
        self.miss_by_kind: Array = np.zeros(1)  # (kinds, watched): the mean over the draws
        self.unsolved: Array = np.zeros(1, int)  # by state: in how many draws

    def add(self, year: Year, shares: Array) -> None:
        self.worst[self._added], self.violation_h[self._added] = year.worst, year.violation_h
        self._added += 1
        self.lowest_curve = np.fmin(self.lowest_curve, year.curve)
        self.highest_curve = np.fmax(self.highest_curve, year.curve)
        self.mean_curve += year.curve / self.count
        miss = np.fmax(year.worst - self._hourly.worst, 0)
        self.miss_by_kind = self.miss_by_kind + shares * miss / self.count
        self.unsolved = self.unsolved + ~year.solved
