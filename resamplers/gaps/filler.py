"""What a gap method is, and what it is given."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..core.errors import InputError
from ..core.model import FILL_GAPS, Model
from ..core.noise import Noise
from ..core.task import Array
from .days import DayGrid
from .runs import Runs

HOUR_S = 3600.0
DAY_S = 24 * HOUR_S
JOIN_S = 2 * HOUR_S  # how long a mismatch at a gap's end takes to fade


@dataclass(frozen=True)
class GappySeries:
    """Some series on one gapless clock, each scaled to lie within ±1.

    They come together only for speed: no series' result may depend on the others.
    """

    rows: Array  # in the table that they come from
    names: list[Hashable]
    values: Array  # (series, steps); NaN where missing
    scale: Array  # (series, 1): what the values were divided by
    night: Array  # (series, steps): the level at which a series rests; NaN by day
    days: DayGrid
    step_s: float
    first: int  # where the first value lies on the clock, in steps since 1970
    guides: Array  # (guides, steps); NaN where missing
    is_guide: Array  # (series, guides): where a guide is the series itself
    noise: Noise
    seed: int

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, chosen: Array) -> GappySeries:
        """The series where `chosen` is True."""
        if chosen.all():
            return self
        return replace(
            self,
            rows=self.rows[chosen],
            names=[self.names[row] for row in np.flatnonzero(chosen)],
            values=self.values[chosen],
            scale=self.scale[chosen],
            night=self.night[chosen],
            is_guide=self.is_guide[chosen],
            noise=self.noise.select(chosen),
        )

    def one_by_one(self, gaps: Runs) -> Iterator[tuple[GappySeries, Runs]]:
        """Each series alone, with its share of `gaps`."""
        for row in range(len(self)):
            chosen = np.arange(len(self)) == row
            yield self.select(chosen), gaps.of_series(chosen)

    def steps(self, seconds: float) -> int:
        """The number of steps in a duration, and at least one."""
        return max(round(seconds / self.step_s), 1)

    def join(self, gaps: Runs, guess: Array, guess_at_ends: Array) -> Array:
        """Bend `guess` so that it would meet the known value on each side of its gap."""
        offsets = gaps.ends(self.values) - guess_at_ends
        return guess + gaps.bridge(offsets, max(JOIN_S / self.step_s, 2))

    def with_nights(self) -> Array:
        """The values, with the night's level in the gaps that lie in a night."""
        return np.where(np.isnan(self.values), self.night, self.values)


class Filler(Model):
    """A method that fills gaps. The contract (nights, range, bounds) is applied around it."""

    job = FILL_GAPS

    def fill(self, series: GappySeries, gaps: Runs) -> Array:
        """A value for each of `gaps.at`. Every series has a gap, and two different known values."""
        raise NotImplementedError

    @classmethod
    def learn(cls, all_series: list[GappySeries], **options: Any) -> Self:
        """One model from the known stretches of `all_series`, which hold one series each."""
        raise InputError(f"{cls.name!r} needs no fit(). Give it to fill_gaps by name.")
