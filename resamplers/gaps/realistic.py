"""One seeded draw with the series' own texture."""

import numpy as np

from ..task import Array
from .auto import Auto
from .filler import Record
from .runs import Runs


class Realistic(Auto):
    name = "realistic"

    def fill(self, record: Record, gaps: Runs) -> Array:
        back = 1 + (record.noise.normal(record.first, 1, 7)[0, 0]).argmax()
        other = np.roll(record.values, back * record.days.slots)
        fill = record.join(gaps, other[gaps.at], gaps.ends(other))
        return np.where(np.isnan(fill), super().fill(record, gaps), fill)
