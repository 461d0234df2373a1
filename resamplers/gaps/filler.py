"""What a gap method is, and what it is given."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..core.errors import InputError
from ..core.model import FILL_GAPS, Model
from ..core.noise import Noise
from ..core.task import Array
from .days import DayGrid
from .runs import Runs

JOIN_S = 7200.0  # how long a mismatch at a gap's end takes to fade


@dataclass(frozen=True)
class GappySeries:
    """One series on a gapless clock, scaled to lie within ±1."""

    name: Hashable
    values: Array  # NaN where missing
    night: Array  # the level at which the series rests; NaN by day
    days: DayGrid
    step_s: float
    first: int  # where values[0] lies on the clock, in steps since 1970
    guides: Array  # (guides, steps); NaN where missing
    noise: Noise
    seed: int

    def steps(self, seconds: float) -> int:
        return max(round(seconds / self.step_s), 1)

    def join(self, gaps: Runs, guess: Array, guess_at_ends: Array) -> Array:
        """Bend `guess` so that it would meet the known value on each side of its gap."""
        offsets = gaps.ends(self.values) - guess_at_ends
        return guess + gaps.bridge(offsets, max(JOIN_S / self.step_s, 2))

    def with_nights(self) -> Array:
        return np.where(np.isnan(self.values), self.night, self.values)


class Filler(Model):
    """A method that fills gaps. The contract (nights, range, bounds) is applied around it."""

    job = FILL_GAPS

    def fill(self, series: GappySeries, gaps: Runs) -> Array:
        """A value for each of `gaps.at`."""
        raise NotImplementedError

    @classmethod
    def learn(cls, all_series: list[GappySeries], **options: Any) -> Self:
        raise InputError(f"{cls.name!r} needs no fit(). Give it to fill_gaps by name.")
